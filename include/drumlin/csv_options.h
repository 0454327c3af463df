// How CSV and other text files are read. Plain values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace drumlin {

enum class TextEncoding : uint8_t { kDetect, kUtf8, kUtf16Le, kUtf16Be, kWindows1252 };

// Of dates that end with the year, such as 03/04/2026.
enum class DateOrder : uint8_t { kDetect, kDayFirst, kMonthFirst };

enum class DecimalMark : uint8_t { kDetect, kPoint, kComma };

// What is left open is detected in each file. Where a file is ambiguous, the error names the
// command-line flag that stands beside the option here.
struct CsvOptions {
  std::optional<char> delimiter;  // --delimiter CHAR
  bool header = true;             // --no-header
  // --skip-rows N: lines to pass over before the header.
  std::optional<uint64_t> skip_rows;
  // --null TEXT, repeatable: unquoted fields that are NULL in any column, as empty ones are.
  std::vector<std::string> null_texts;
  // --encoding utf-8|utf-16le|utf-16be|windows-1252
  TextEncoding encoding = TextEncoding::kDetect;
  DateOrder date_order = DateOrder::kDetect;        // --date-order dmy|mdy
  DecimalMark decimal_mark = DecimalMark::kDetect;  // --decimal-mark point|comma
  bool all_text = false;                            // --all-text: infer no type but VARCHAR.
  // --keep-empty-rows: a row of delimiters alone is a row of NULLs, and is not passed over.
  bool keep_empty_rows = false;
};

// The same three options for a workload or a list of arrivals.
struct TextOptions {
  TextEncoding encoding = TextEncoding::kDetect;
  DateOrder date_order = DateOrder::kDetect;
  DecimalMark decimal_mark = DecimalMark::kDetect;
};

}  // namespace drumlin
