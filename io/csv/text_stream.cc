#include "io/csv/text_stream.h"

#include <algorithm>
#include <array>

#include "core/utf8.h"
#include "io/csv/dialect.h"

namespace drumlin {
namespace {

constexpr size_t kReadBytes = size_t{64} << 10;

// Windows-1252 is Latin-1 but for the bytes 0x80 to 0x9F. A space stands for an unused one.
int Windows1252CodePoint(uint8_t byte) {
  constexpr std::u16string_view kFrom80 = u"€ ‚ƒ„…†‡ˆ‰Š‹Œ Ž  ‘’“”•–—˜™š›œ žŸ";
  static_assert(kFrom80.size() == 0x20);
  if (byte < 0x80 || byte >= 0xA0) return byte;
  return kFrom80[byte - 0x80] == ' ' ? -1 : kFrom80[byte - 0x80];
}

class TranscodedBytes final : public ByteStream {
 public:
  explicit TranscodedBytes(const TextFile& file)
      : bytes_(OpenByteStream(file, file.compression)), encoding_(file.encoding) {}

  size_t Read(std::span<char> out) override {
    size_t filled = 0;
    while (filled < out.size() && (taken_ < text_.size() || Refill())) {
      const size_t count = text_.copy(out.data() + filled, out.size() - filled, taken_);
      taken_ += count;
      filled += count;
    }
    return filled;
  }

  double fraction_read() const override { return bytes_->fraction_read(); }

 private:
  // False at the end.
  bool Refill() {
    if (!damage().empty()) return false;
    text_.clear();
    taken_ = 0;
    stored_.resize(kReadBytes);
    stored_.resize(bytes_->Read(stored_));
    if (encoding_ == TextEncoding::kWindows1252) {
      ConvertWindows1252();
    } else {
      ConvertUtf16();
    }
    if (stored_.size() < kReadBytes && damage().empty()) {
      const bool is_cut = high_surrogate_ != 0 ||
                          (encoding_ != TextEncoding::kWindows1252 && stored_.size() % 2 != 0);
      set_damage(bytes_->damage().empty() && is_cut ? "the UTF-16 text ends inside a character"
                                                    : bytes_->damage());
    }
    return !text_.empty();
  }

  void ConvertWindows1252() {
    for (const char byte : stored_) {
      const int code = Windows1252CodePoint(byte);
      if (code < 0) return set_damage("the text is not valid Windows-1252");
      AppendCodePoint(code, text_);
    }
  }

  void ConvertUtf16() {
    const size_t high = encoding_ == TextEncoding::kUtf16Le ? 1 : 0;
    for (size_t at = 0; at + 1 < stored_.size(); at += 2) {
      int code = static_cast<uint8_t>(stored_[at + high]) << 8 |
                 static_cast<uint8_t>(stored_[at + 1 - high]);
      const bool is_low_surrogate = (code & 0xFC00) == 0xDC00;
      if (is_low_surrogate != (high_surrogate_ != 0)) {
        return set_damage("the text is not valid UTF-16");
      }
      if (is_low_surrogate) code = 0x10000 + ((high_surrogate_ & 0x3FF) << 10 | (code & 0x3FF));
      high_surrogate_ = !is_low_surrogate && (code & 0xFC00) == 0xD800 ? code : 0;
      if (high_surrogate_ == 0) AppendCodePoint(code, text_);
    }
  }

  std::unique_ptr<ByteStream> bytes_;
  TextEncoding encoding_;
  std::string stored_;
  std::string text_;
  size_t taken_ = 0;        // Of text_.
  int high_surrogate_ = 0;  // The first half of a pair, while it waits for the second.
};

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

}  // namespace

TextEncoding SniffEncoding(const TextFile& file) {
  std::array<char, 4> bytes{};
  const std::string_view start(bytes.data(), OpenByteStream(file, file.compression)->Read(bytes));
  if (start.starts_with(kUtf8ByteOrderMark)) return TextEncoding::kUtf8;
  if (start.starts_with("\xFF\xFE")) return TextEncoding::kUtf16Le;
  if (start.starts_with("\xFE\xFF")) return TextEncoding::kUtf16Be;
  if (start.size() < bytes.size() || std::ranges::count(start, 0) != 2)
    return TextEncoding::kDetect;
  if (start[1] == 0 && start[3] == 0) return TextEncoding::kUtf16Le;
  return start[0] == 0 && start[2] == 0 ? TextEncoding::kUtf16Be : TextEncoding::kDetect;
}

bool LooksLikeWindows1252(const TextFile& file) {
  const std::unique_ptr<ByteStream> stream = OpenByteStream(file, file.compression);
  std::string bytes(kReadBytes, 0);
  uint8_t previous = 0;
  int run = 0;
  while (const size_t count = stream->Read(bytes)) {
    for (const uint8_t byte : std::string_view(bytes).substr(0, count)) {
      run = byte < 0x80 ? 0 : run + 1;
      if (!IsWesternText(previous, byte, run)) return false;
      previous = byte;
    }
  }
  return IsWesternText(previous, '\n', 0);
}

std::unique_ptr<ByteStream> OpenTextStream(const TextFile& file) {
  if (file.encoding == TextEncoding::kUtf8 || file.encoding == TextEncoding::kDetect) {
    return OpenByteStream(file, file.compression);
  }
  return std::make_unique<TranscodedBytes>(file);
}

}  // namespace drumlin
