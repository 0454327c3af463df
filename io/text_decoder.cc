#include "io/text_decoder.h"

#include <algorithm>
#include <utility>

#include "core/ascii.h"
#include "core/text.h"
#include "core/utf8.h"
#include "io/csv/dialect.h"

namespace drumlin {
namespace {

// Windows-1252 is Latin-1 but for the bytes 0x80 to 0x9F. A space stands for an unused one.
int Windows1252CodePoint(uint8_t byte) {
  constexpr std::u16string_view kFrom80 = u"€ ‚ƒ„…†‡ˆ‰Š‹Œ Ž  ‘’“”•–—˜™š›œ žŸ";
  static_assert(kFrom80.size() == 0x20);
  if (byte < 0x80 || byte >= 0xA0) return byte;
  return kFrom80[byte - 0x80] == ' ' ? -1 : kFrom80[byte - 0x80];
}

// `run` counts the bytes above ASCII that end with `byte`.
bool IsWesternText(uint8_t previous, uint8_t byte, int run) {
  // "ção" and "größe" have two in a row; other alphabets have whole words.
  constexpr int kLongestRun = 3;
  const bool continues_utf8 = previous >= 0xC2 && IsUtf8Continuation(static_cast<char>(byte));
  // Ã and Â start the commonest UTF-8 characters, and end no word.
  const bool cuts_utf8 = (previous == 0xC2 || previous == 0xC3) && byte < 'A';
  // þ and ÿ are far rarer in text than 0xFE and 0xFF are in damage.
  return run <= kLongestRun && !continues_utf8 && !cuts_utf8 && byte != 0 && byte < 0xFE &&
         Windows1252CodePoint(byte) >= 0;
}

// Two plain characters start neither a mark nor UTF-16, so a short statement need not wait.
bool TellsEncoding(std::string_view start) {
  return start.size() >= kTellingBytes ||
         (start.size() >= 2 && IsAllAscii(start) && start.find('\0') == std::string_view::npos);
}

}  // namespace

TextEncoding EncodingOfStart(std::string_view start) {
  start = start.substr(0, kTellingBytes);
  if (start.starts_with(kUtf8ByteOrderMark)) return TextEncoding::kUtf8;
  if (start.starts_with("\xFF\xFE")) return TextEncoding::kUtf16Le;
  if (start.starts_with("\xFE\xFF")) return TextEncoding::kUtf16Be;
  if (start.size() < kTellingBytes || std::ranges::count(start, 0) != 2) {
    return TextEncoding::kDetect;
  }
  if (start[1] == 0 && start[3] == 0) return TextEncoding::kUtf16Le;
  return start[0] == 0 && start[2] == 0 ? TextEncoding::kUtf16Be : TextEncoding::kDetect;
}

bool WesternTextTest::Add(std::string_view bytes) {
  for (const uint8_t byte : bytes) {
    run_ = byte < 0x80 ? 0 : run_ + 1;
    if (!IsWesternText(std::exchange(previous_, byte), byte, run_)) return false;
  }
  return true;
}

void TextDecoder::Decode(std::string_view bytes, bool is_last, std::string& text) {
  if (!damage_.empty()) return;
  pending_ += bytes;
  if (!has_started_ && !is_last && !TellsEncoding(pending_)) return;
  const bool is_first = !std::exchange(has_started_, true);
  if (is_first && encoding_ == TextEncoding::kDetect) encoding_ = EncodingOfStart(pending_);
  const size_t ready = encoding_ == TextEncoding::kDetect ? Detect(is_last) : pending_.size();
  const size_t start = text.size();
  pending_.erase(0, Convert(std::string_view(pending_).substr(0, ready), text));
  if (is_first && std::string_view(text).substr(start).starts_with(kUtf8ByteOrderMark)) {
    text.erase(start, kUtf8ByteOrderMark.size());
  }
  if (is_last && !pending_.empty() && damage_.empty()) {
    damage_ = "the UTF-16 text ends inside a character";
  }
}

size_t TextDecoder::Detect(bool is_last) {
  std::string_view whole = pending_;
  // Its last character may go on in the next piece.
  while (!is_last && !whole.empty() && (whole.back() & 0x80) != 0) whole.remove_suffix(1);
  if (IsAllAscii(whole)) return whole.size();
  WesternTextTest test;
  const bool is_western = !IsValidUtf8(whole) && test.Add(whole) && test.AddEnd();
  encoding_ = is_western ? TextEncoding::kWindows1252 : TextEncoding::kUtf8;
  return pending_.size();
}

size_t TextDecoder::Convert(std::string_view bytes, std::string& text) {
  if (encoding_ == TextEncoding::kUtf16Le || encoding_ == TextEncoding::kUtf16Be) {
    return ConvertUtf16(bytes, text);
  }
  if (encoding_ != TextEncoding::kWindows1252) {
    text += bytes;
    return bytes.size();
  }
  for (const char byte : bytes) {
    const int code = Windows1252CodePoint(byte);
    if (code < 0) {
      damage_ = "the text is not valid Windows-1252";
      break;
    }
    AppendCodePoint(code, text);
  }
  return bytes.size();
}

size_t TextDecoder::ConvertUtf16(std::string_view bytes, std::string& text) {
  constexpr size_t kUnitBytes = 2;
  const size_t high = encoding_ == TextEncoding::kUtf16Le ? 1 : 0;
  const auto unit = [&](size_t at) {
    return static_cast<uint8_t>(bytes[at + high]) << 8 | static_cast<uint8_t>(bytes[at + 1 - high]);
  };
  size_t at = 0;
  for (; at + kUnitBytes <= bytes.size(); at += kUnitBytes) {
    int code = unit(at);
    if ((code & 0xFC00) == 0xD800) {
      if (at + 2 * kUnitBytes > bytes.size()) break;
      if (const int low = unit(at + kUnitBytes); (low & 0xFC00) == 0xDC00) {
        code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
        at += kUnitBytes;
      }
    }
    // Half of a pair is no character.
    if (!AppendCodePoint(code, text)) {
      damage_ = "the text is not valid UTF-16";
      break;
    }
  }
  return at;
}

}  // namespace drumlin
