#include "io/csv/tokenizer.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/limits.h"
#include "core/text.h"
#include "io/place.h"

namespace drumlin {
namespace {

constexpr size_t kNone = std::string_view::npos;

bool IsLineEnd(char c) { return c == '\n' || c == '\r'; }

// CRLF is one.
uint64_t CountLineEnds(std::string_view text) {
  uint64_t count = 0;
  for (size_t at = text.find('\n'); at != kNone; at = text.find('\n', at + 1)) ++count;
  for (size_t at = text.find('\r'); at != kNone; at = text.find('\r', at + 1)) {
    if (text.substr(at + 1, 1) != "\n") ++count;
  }
  return count;
}

// The offset of the quote that closes the field opened at `open`, or kNone.
size_t FindClosingQuote(std::string_view text, size_t open) {
  size_t at = text.find('"', open + 1);
  while (at != kNone && text.substr(at + 1, 1) == "\"") at = text.find('"', at + 2);
  return at;
}

bool StartsField(std::string_view text, size_t at, Dialect dialect) {
  while (dialect.skips_spaces && at > 0 && text[at - 1] == ' ') --at;
  return at == 0 || text[at - 1] == dialect.delimiter || IsLineEnd(text[at - 1]);
}

// The size of the whole records that start `text`, when more text may follow. It hops from quote
// to quote, so this serial step is far quicker than tokenizing.
size_t WholeRecordBytes(std::string_view text, Dialect dialect) {
  // A last CR may be half of a CRLF.
  if (text.ends_with('\r')) text.remove_suffix(1);
  size_t whole = 0;
  for (size_t at = 0;;) {
    const size_t quote = std::min(text.find('"', at), text.size());
    for (size_t end = quote; end > at; --end) {
      if (!IsLineEnd(text[end - 1])) continue;
      whole = end;
      break;
    }
    if (quote == text.size()) return whole;
    at = StartsField(text, quote, dialect) ? FindClosingQuote(text, quote) : quote;
    if (at++ == kNone) return whole;
  }
}

// The first delimiter or line end, eight bytes at a time. One must follow.
char* FindFieldEnd(char* at, char delimiter) {
  constexpr uint64_t kOnes = 0x0101'0101'0101'0101;
  static_assert(std::endian::native == std::endian::little);
  for (;; at += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, at, sizeof word);
    // The lowest high bit that is set marks the first byte that equals `c`.
    const auto matches = [&](char c) {
      const uint64_t difference = word ^ (kOnes * static_cast<uint8_t>(c));
      return (difference - kOnes) & ~difference;
    };
    const uint64_t found = (matches(delimiter) | matches('\n') | matches('\r')) & (kOnes << 7);
    if (found != 0) return at + std::countr_zero(found) / 8;
  }
}

}  // namespace

CsvBlockReader::CsvBlockReader(std::unique_ptr<ByteStream> text, Dialect dialect,
                               uint64_t skip_lines, size_t block_bytes)
    : text_(std::move(text)), dialect_(dialect), block_bytes_(block_bytes) {
  while (!is_text_read_ && pending_.size() < kUtf8ByteOrderMark.size()) ReadMore();
  size_t skipped = pending().starts_with(kUtf8ByteOrderMark) ? kUtf8ByteOrderMark.size() : 0;
  while (next_line_ <= skip_lines) {
    const size_t end = pending().find_first_of("\r\n", skipped);
    if (!is_text_read_ && (end == kNone || end + 1 == pending_.size())) {
      Drop(std::min(end, pending_.size()));
      skipped = 0;
      ReadMore();
    } else if (end == kNone) {
      skipped = pending_.size();
      break;
    } else {
      skipped = end + (pending().substr(end, 2) == "\r\n" ? 2 : 1);
      ++next_line_;
    }
  }
  Drop(skipped);
}

void CsvBlockReader::Drop(size_t bytes) {
  std::memmove(pending_.data(), pending_.data() + bytes, pending_.size() - bytes);
  pending_.Resize(pending_.size() - bytes);
}

void CsvBlockReader::ReadMore() {
  // Doubling keeps the scans of one long record linear in all.
  const size_t held = pending_.size();
  const size_t wanted = std::max(block_bytes_, 2 * held) - held;
  pending_.Resize(held + wanted);
  const size_t count = text_->Read({pending_.As<char>() + held, wanted});
  pending_.Resize(held + count);
  is_text_read_ = count < wanted;
}

std::optional<CsvBlock> CsvBlockReader::Next() {
  if (is_finished_) return {};
  CsvBlock block{.first_line = next_line_};
  size_t size = 0;
  while (!is_text_read_ && (size = WholeRecordBytes(pending(), dialect_)) == 0) {
    // This also bounds the memory that an unclosed quote can take.
    if (pending_.size() >= kMaxRowBytes) {
      block.damage = "the row is longer than the limit of " + BytesLimitText(kMaxRowBytes) +
                     "; is a quote left open?";
      break;
    }
    ReadMore();
  }
  if (size == 0) {
    size = pending_.size();
    if (is_text_read_) block.damage = text_->damage();
    is_finished_ = true;
  }
  block.bytes = std::exchange(pending_, Buffer::CopyOf(pending_.bytes().subspan(size)));
  block.bytes.Resize(size);
  block.line_ends = CountLineEnds(block.text());
  next_line_ += block.line_ends;
  return block;
}

CsvTokenizer::CsvTokenizer(CsvBlock& block, Dialect dialect)
    : block_(block),
      dialect_(dialect),
      at_(block.bytes.As<char>()),
      end_(at_ + block.bytes.size()),
      is_valid_text_(IsValidUtf8(block.text())),
      counted_to_(at_),
      counted_line_(block.first_line) {
  // In the buffer's padding, so that no scan needs to test for the end.
  if (at_ != nullptr) std::memset(end_, '\n', sizeof(uint64_t));
}

bool CsvTokenizer::Next(std::vector<CsvField>& fields) {
  fields.clear();
  if (fault_) return false;
  if (at_ >= end_) return !block_.damage.empty() && Stop(end_, 0, block_.damage);
  do {
    while (dialect_.skips_spaces && *at_ == ' ') ++at_;
    if (*at_ != '"') {
      const char* start = std::exchange(at_, FindFieldEnd(at_, dialect_.delimiter));
      fields.push_back({{start, at_}});
    } else if (!TakeQuoted(fields)) {
      return false;
    }
  } while (*at_++ == dialect_.delimiter);
  if (at_ > end_ && !block_.damage.empty()) return Stop(end_, fields.size() - 1, block_.damage);
  if (at_[-1] == '\r' && *at_ == '\n') ++at_;
  return is_valid_text_ || CheckText(fields);
}

bool CsvTokenizer::TakeQuoted(std::vector<CsvField>& fields) {
  char* const start = at_ + 1;
  const size_t size = FindClosingQuote({at_, end_}, 0);
  if (size == kNone) {
    return Stop(
        at_, fields.size(),
        block_.damage.empty() ? "the quote that opens here is never closed" : block_.damage);
  }
  char* const close = at_ + size;
  char* text_end = std::find(start, close, '"');
  for (const char* from = text_end; from < close; from += *from == '"' ? 2 : 1) *text_end++ = *from;
  // What is left over must not count as lines.
  std::fill(text_end, close, '"');
  for (at_ = close + 1; *at_ == ' ' && dialect_.delimiter != ' ';) ++at_;
  if (*at_ != dialect_.delimiter && !IsLineEnd(*at_)) {
    return Stop(start, fields.size(),
                "the quoted field that starts here has text after its closing quote, " +
                    QuoteValue({at_, FindFieldEnd(at_, dialect_.delimiter)}) +
                    "; a quote is left open, or one inside the field is not doubled");
  }
  fields.push_back({{start, text_end}, true});
  return true;
}

bool CsvTokenizer::CheckText(const std::vector<CsvField>& fields) {
  for (size_t i = 0; i < fields.size(); ++i) {
    // Line by line, to name the right one.
    for (std::string_view rest = fields[i].text; !rest.empty();) {
      const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
      rest.remove_prefix(line.size());
      if (IsValidUtf8(line)) continue;
      return Stop(line.data(), i,
                  std::string(kInvalidUtf8) + ": " + QuoteValue(line) +
                      "; if the file has another encoding, name it with --encoding");
    }
  }
  return true;
}

bool CsvTokenizer::Stop(const char* at, size_t field, std::string problem) {
  fault_ = {at, field, std::move(problem)};
  return false;
}

uint64_t CsvTokenizer::LineOf(const char* at) const {
  if (at < counted_to_) return counted_line_ - CountLineEnds({at, counted_to_});
  return counted_line_ += CountLineEnds({std::exchange(counted_to_, at), at});
}

}  // namespace drumlin
