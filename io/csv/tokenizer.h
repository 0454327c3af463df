// Cuts CSV text into blocks of whole records, and a block into fields. Each object is for one
// thread at a time, and blocks are independent of each other.
//
// Arrow's CSV reader is not used. It loses the LF of a quoted CRLF at the edge of a block, fixes
// types from the first block when it streams, and knows no physical line to report.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/buffer.h"
#include "io/byte_stream.h"
#include "io/csv/dialect.h"

namespace drumlin {

struct CsvBlock {
  std::string_view text() const { return {bytes.As<char>(), bytes.size()}; }

  Buffer bytes;
  uint64_t first_line = 1;
  uint64_t line_ends = 0;
  // If not empty, why the text stops short at the end of this block, perhaps inside a record.
  std::string damage;
};

class CsvBlockReader {
 public:
  // Fits the L2 cache, and is a few milliseconds of work.
  static constexpr size_t kBlockBytes = size_t{1} << 20;

  // Passes over a byte-order mark, and then `skip_lines` lines without regard to quotes.
  CsvBlockReader(std::unique_ptr<ByteStream> text, Dialect dialect, uint64_t skip_lines,
                 size_t block_bytes = kBlockBytes);

  // For text that begins within its file. It comes before Next.
  void CountLinesFrom(uint64_t line) { next_line_ = line; }

  // Empty at the end. A block outgrows `block_bytes` only to hold a long record.
  std::optional<CsvBlock> Next();

  double fraction_read() const { return text_->fraction_read(); }

 private:
  std::string_view pending() const { return {pending_.As<char>(), pending_.size()}; }
  void ReadMore();
  void Drop(size_t bytes);

  std::unique_ptr<ByteStream> text_;
  Dialect dialect_;
  size_t block_bytes_;
  Buffer pending_;
  uint64_t next_line_ = 1;
  bool is_text_read_ = false;
  bool is_finished_ = false;
};

struct CsvField {
  std::string_view text;  // Without its quotes. It lies in the block.
  bool is_quoted = false;
};

struct CsvFault {
  const char* at;  // In the block.
  size_t field;    // From 0.
  std::string problem;
};

class CsvTokenizer {
 public:
  // Rewrites quoted fields in place, so a block can be tokenized once.
  CsvTokenizer(CsvBlock& block, Dialect dialect);

  // False at the end of the block, or at a fault. An empty line is one empty field.
  bool Next(std::vector<CsvField>& fields);

  // Broken quoting, text that is not UTF-8, or the block's damage.
  const std::optional<CsvFault>& fault() const { return fault_; }

  // Of a byte of the block. It counts the lines between this call's byte and the last's.
  uint64_t LineOf(const char* at) const;

 private:
  bool TakeQuoted(std::vector<CsvField>& fields);
  bool CheckText(const std::vector<CsvField>& fields);
  bool Stop(const char* at, size_t field, std::string problem);

  const CsvBlock& block_;
  Dialect dialect_;
  char* at_;
  char* end_;
  bool is_valid_text_;
  mutable const char* counted_to_;
  mutable uint64_t counted_line_;
  std::optional<CsvFault> fault_;
};

// The message of a fault holds this if the text is not UTF-8.
inline constexpr std::string_view kInvalidUtf8 = "the text is not valid UTF-8";

}  // namespace drumlin
