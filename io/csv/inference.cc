#include "io/csv/inference.h"

#include <algorithm>

#include "core/ascii.h"
#include "io/csv/field_parser.h"
#include "io/csv/written_number.h"
#include "io/csv/written_time.h"

namespace drumlin {
namespace {

// A whole number this long with a plus sign is a telephone number.
constexpr int kTelephoneDigits = 7;

// Looks at one field at a time. Its methods say whether the field was of their kind.
class Observer {
 public:
  Observer(const CsvRows& rows, const CsvLayout& layout) : rows_(rows), layout_(layout) {}

  void Observe(size_t index, ColumnEvidence& column) {
    index_ = index;
    const CsvField& field = rows_.fields()[index];
    const std::string_view text = TrimAsciiBlanks(field.text);
    const bool may_be_missing = !field.is_quoted || layout_.quotes_everything || column.target ||
                                (field.text.empty() && IsRowOfNulls());
    if (!text.empty() &&
        (TakeNumber(text, column) || TakeBoolean(text, column) || TakeTime(text, column))) {
      ++column.typed_values;
    } else if (may_be_missing && rows_.IsMissingValue(field)) {
      column.shape.has_null_marker = true;
      Remember(column.null_marker);
    } else {
      ++column.text_values;
      Remember(column.text);
      column.shape.kinds |= TextShape::kText;
    }
  }

 private:
  // As an export writes one: with a single "", so that it is not taken for an empty row.
  bool IsRowOfNulls() const {
    const auto is_written = [](const CsvField& field) {
      return field.is_quoted || !field.text.empty();
    };
    return rows_.fields().size() > 1 && std::ranges::count_if(rows_.fields(), is_written) == 1;
  }

  static bool TakeBoolean(std::string_view text, ColumnEvidence& column) {
    if (!IsBooleanWord(text)) return false;
    column.shape.kinds |= TextShape::kBoolean;
    return true;
  }

  bool TakeNumber(std::string_view text, ColumnEvidence& column) {
    const std::optional<WrittenNumber> point = WrittenNumber::Scan(text, '.');
    if (point && !point->has_mark && !point->has_groups) {
      if (text.front() == '+' && point->whole_digits >= kTelephoneDigits) return false;
      column.shape.Merge(point->Shape());
      return true;
    }
    const std::optional<WrittenNumber> comma = WrittenNumber::Scan(text, ',');
    if (!point && !comma) return false;
    column.shape.kinds |= TextShape::kNumber;
    Add(point, column.readings[ColumnEvidence::kPoint]);
    Add(comma, column.readings[ColumnEvidence::kComma]);
    if (point && comma) Remember(column.either_mark);
    return true;
  }

  static void Add(const std::optional<WrittenNumber>& number, NumberReading& reading) {
    reading.is_possible &= number.has_value();
    if (!number) return;
    reading.shape.Merge(number->Shape());
    reading.has_groups |= number->has_groups;
  }

  bool TakeTime(std::string_view text, ColumnEvidence& column) {
    // Spares the many NAs of a numeric column three attempts each.
    if (std::ranges::none_of(text, IsAsciiDigit)) return false;
    const DateOrder order = layout_.options.date_order;
    if (TakeIsoTime(ToIsoTime(text, order, scratch_, YearsUnder(order)), column)) return true;
    if (order != DateOrder::kDetect) return false;
    const std::string_view day_first = ToIsoTime(text, DateOrder::kDayFirst, scratch_);
    const std::string_view month_first = ToIsoTime(text, DateOrder::kMonthFirst, other_scratch_);
    const bool is_day_first = TakeIsoTime(day_first, column);
    const bool is_month_first = TakeIsoTime(month_first, column);
    column.needs_day_first |= is_day_first && !is_month_first;
    column.needs_month_first |= is_month_first && !is_day_first;
    if (is_day_first && is_month_first && day_first != month_first) Remember(column.either_order);
    return is_day_first || is_month_first;
  }

  static bool TakeIsoTime(std::string_view text, ColumnEvidence& column) {
    const TextShape shape = ShapeOfIsoTime(text);
    if (shape.kinds == TextShape::kText) return false;
    column.shape.Merge(shape);
    return true;
  }

  void Remember(std::optional<Witness>& witness) const {
    if (!witness) witness = {std::string(rows_.fields()[index_].text), rows_.LineOf(index_)};
  }

  const CsvRows& rows_;
  const CsvLayout& layout_;
  size_t index_ = 0;
  std::string scratch_;
  std::string other_scratch_;
};

}  // namespace

void ColumnEvidence::Merge(const ColumnEvidence& later) {
  has_value |= later.has_value;
  typed_values += later.typed_values;
  text_values += later.text_values;
  shape.Merge(later.shape);
  for (const size_t mark : {kPoint, kComma}) {
    readings[mark].shape.Merge(later.readings[mark].shape);
    readings[mark].is_possible &= later.readings[mark].is_possible;
    readings[mark].has_groups |= later.readings[mark].has_groups;
  }
  needs_day_first |= later.needs_day_first;
  needs_month_first |= later.needs_month_first;
  if (!either_mark) either_mark = later.either_mark;
  if (!either_order) either_order = later.either_order;
  if (!null_marker) null_marker = later.null_marker;
  if (!text) text = later.text;
}

void FileEvidence::Observe(CsvBlock& block, const CsvLayout& layout) {
  text_bytes += block.bytes.size();
  CsvRows records(block, layout);
  Observer observer(records, layout);
  for (; records.Next(); ++rows) {
    for (size_t i = 0; i < columns.size(); ++i) {
      const CsvField& field = records.fields()[i];
      ColumnEvidence& column = columns[i];
      if (records.IsNull(field)) {
        has_backslash_n |= field.text == "\\N";
        continue;
      }
      column.has_value |= !field.text.empty();
      const bool is_text = column.target ? column.target->IsString()
                                         : column.text_values >= ColumnEvidence::kManyTextValues;
      if (!is_text) observer.Observe(i, column);
    }
  }
  empty_rows += records.empty_rows();
}

void FileEvidence::Merge(const FileEvidence& later) {
  for (size_t i = 0; i < columns.size(); ++i) columns[i].Merge(later.columns[i]);
  rows += later.rows;
  text_bytes += later.text_bytes;
  empty_rows += later.empty_rows;
  has_backslash_n |= later.has_backslash_n;
}

bool LooksTyped(std::string_view text) {
  text = TrimAsciiBlanks(text);
  if (std::ranges::none_of(text, IsAsciiDigit)) return false;
  if (WrittenNumber::Scan(text, '.') || WrittenNumber::Scan(text, ',')) return true;
  return IsTimeInSomeOrder(text, Years::kFourDigits);
}

}  // namespace drumlin
