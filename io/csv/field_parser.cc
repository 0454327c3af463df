#include "io/csv/field_parser.h"

#include <algorithm>
#include <charconv>

#include "core/ascii.h"
#include "core/text.h"
#include "io/column_writes.h"
#include "io/csv/written_number.h"
#include "io/csv/written_time.h"

namespace drumlin {
namespace {

bool ParseHex(std::string_view text, Column& column, size_t row) {
  if (text.size() % 2 != 0) return false;
  char* bytes = column.arena().Allocate(text.size() / 2);
  for (size_t at = 0; at < text.size(); at += 2) {
    uint8_t byte = 0;
    const char* end = text.data() + at + 2;
    if (std::from_chars(end - 2, end, byte, 16).ptr != end) return false;
    bytes[at / 2] = static_cast<char>(byte);
  }
  column.values<std::string_view>()[row] = {bytes, text.size() / 2};
  return true;
}

}  // namespace

bool IsBlankOrNullMarker(std::string_view text) {
  constexpr std::string_view kMarkers[] = {"NA", "N/A", "#N/A", "<NA>", "NULL", "None", "\\N"};
  text = TrimAsciiBlanks(text);
  if (text.empty()) return true;
  return !IsAsciiDigit(text.front()) && std::ranges::any_of(kMarkers, [&](std::string_view marker) {
    return EqualsIgnoringAsciiCase(text, marker);
  });
}

bool IsBooleanWord(std::string_view text) {
  return EqualsIgnoringAsciiCase(text, "true") || EqualsIgnoringAsciiCase(text, "false");
}

bool FieldParser::Parse(std::string_view text, Column& column, size_t row) {
  if (type_.id == TypeId::kVarchar) {
    column.Set(row, text);
    return true;
  }
  text = TrimAsciiBlanks(text);
  if (type_.IsNumber()) return ParseNumber(text, column, row);
  if (type_.id == TypeId::kBinary) return ParseHex(text, column, row);
  if (type_.id != TypeId::kBoolean) {
    text = ToIsoTime(text, notation_.date_order, scratch_, notation_.years);
  }
  return ParseStored(text, column, row);
}

bool FieldParser::ParseNumber(std::string_view text, Column& column, size_t row) {
  const std::optional<WrittenNumber> number = WrittenNumber::Scan(text, notation_.decimal_mark);
  if (!number || (number->has_groups && !notation_.allows_groups)) return false;
  if (type_.IsExactNumber()) return ParseStored(number->Plain(scratch_), column, row);
  const std::optional<double> value = ParseFloating(number->Plain(scratch_), type_);
  column.Set(row, value.value_or(0));
  return value && number->FidelityAs(type_) != Fidelity::kChanged;
}

bool FieldParser::ParseStored(std::string_view text, Column& column, size_t row) const {
  const std::optional<Int128> stored = ParseExact(text, type_, ExtraDigits::kRefuse);
  SetStoredInteger(column, row, stored.value_or(0));
  return stored.has_value();
}

}  // namespace drumlin
