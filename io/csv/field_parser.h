// Reads fields of text as values of one type, where that changes no value. One thread.
#pragma once

#include <string>
#include <string_view>

#include "core/column.h"
#include "drumlin/csv_options.h"
#include "io/csv/written_time.h"

namespace drumlin {

// How one column writes its numbers and dates.
struct Notation {
  char decimal_mark = '.';
  bool allows_groups = false;
  DateOrder date_order = DateOrder::kDetect;  // Then 03/04/2026 is refused.
  Years years = Years::kFourDigits;
};

// NA, N/A, NULL and the like: NULL among numbers or dates, but text among text.
bool IsBlankOrNullMarker(std::string_view text);

// "true" or "false", in any case.
bool IsBooleanWord(std::string_view text);

class FieldParser {
 public:
  FieldParser(Type type, Notation notation) : type_(type), notation_(notation) {}

  // Sets `row` of `column`, or gives false if `text` is no value of the type. BINARY is in
  // hexadecimal.
  bool Parse(std::string_view text, Column& column, size_t row);

 private:
  bool ParseNumber(std::string_view text, Column& column, size_t row);
  bool ParseStored(std::string_view text, Column& column, size_t row) const;

  Type type_;
  Notation notation_;
  std::string scratch_;
};

}  // namespace drumlin
