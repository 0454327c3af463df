#include "io/csv/decision.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/ascii.h"
#include "io/csv/written_time.h"
#include "io/place.h"

namespace drumlin {
namespace {

constexpr size_t kPoint = ColumnEvidence::kPoint;
constexpr size_t kComma = ColumnEvidence::kComma;

bool HoldsNumbers(const ColumnEvidence& column) {
  return column.target ? column.target->IsNumber() : column.shape.kinds == TextShape::kNumber;
}

bool HoldsDates(const ColumnEvidence& column) {
  if (!column.target && column.shape.IsText()) return false;
  const Type type = column.target.value_or(column.shape.ToType());
  return type.id == TypeId::kDate || type.IsTimestamp();
}

class Judge {
 public:
  // One program wrote all the columns, so those that show a notation speak for those that don't.
  Judge(const FileEvidence& evidence, const CsvLayout& layout, std::vector<std::string>& notices)
      : evidence_(evidence), layout_(layout), notices_(notices) {
    for (const ColumnEvidence& column : evidence.columns) {
      if (HoldsDates(column) && column.needs_day_first != column.needs_month_first) {
        (column.needs_day_first ? shows_day_first_ : shows_month_first_) = true;
      }
      for (const size_t mark : {kPoint, kComma}) {
        const NumberReading& reading = column.readings[mark];
        shows_mark_[mark] |= HoldsNumbers(column) && reading.is_possible &&
                             reading.shape.has_fraction && !column.readings[1 - mark].is_possible;
      }
    }
    // Between commas, "1,5" is as likely a list.
    shows_mark_[kComma] &= layout.dialect.delimiter != ',';
  }

  CsvColumn Decide(size_t field) {
    const ColumnEvidence& column = evidence_.columns[field];
    CsvColumn decided{field, column.shape};
    if (HoldsNumbers(column)) DecideNumbers(column, decided);
    if (HoldsDates(column)) DecideDates(column, decided);
    if (column.null_marker && !column.target.value_or(decided.shape.ToType()).IsString()) {
      Note(field, "has " + QuoteValue(column.null_marker->text) + ", which loads as NULL");
    }
    if (HasShortYears(column)) {
      Note(field, "loads as text, as the year of " + QuoteValue(column.text->text) +
                      " has two digits; to read it as dates, give --date-order dmy or "
                      "--date-order mdy");
    } else if (!column.target && column.text &&
               column.text_values <
                   std::min(column.typed_values, ColumnEvidence::kManyTextValues)) {
      Note(field, fmt::format("loads as text because of {} on line {}",
                              QuoteValue(column.text->text), column.text->line));
    }
    return decided;
  }

 private:
  bool HasShortYears(const ColumnEvidence& column) const {
    return !column.target && column.text && layout_.options.date_order == DateOrder::kDetect &&
           !LooksTyped(column.text->text) &&
           IsTimeInSomeOrder(TrimAsciiBlanks(column.text->text), Years::kAlsoTwoDigits);
  }

  void DecideNumbers(const ColumnEvidence& column, CsvColumn& decided) {
    const size_t mark = ChooseMark(column, decided.field);
    const NumberReading& reading = column.readings[mark];
    decided.notation.decimal_mark = mark == kComma ? ',' : '.';
    decided.notation.allows_groups = true;
    decided.shape.Merge(reading.shape);
    const bool is_unusual = mark == kComma || reading.has_groups;
    // 10.200.100.101 is no number unless something says so.
    const bool is_shown =
        shows_mark_[mark] || column.target || layout_.options.decimal_mark != DecimalMark::kDetect;
    if (!reading.is_possible) {
      decided.shape.kinds |= TextShape::kText;
    } else if (is_unusual && !is_shown) {
      decided.shape.kinds |= TextShape::kText;
      Note(decided.field, "loads as text; to read it as numbers, give --decimal-mark");
    } else if (is_unusual && layout_.options.decimal_mark == DecimalMark::kDetect) {
      Note(decided.field, mark == kComma ? "is read with a decimal comma"
                                         : "is read with commas between thousands");
    }
  }

  size_t ChooseMark(const ColumnEvidence& column, size_t field) const {
    const DecimalMark given = layout_.options.decimal_mark;
    if (given != DecimalMark::kDetect) return given == DecimalMark::kComma ? kComma : kPoint;
    if (!column.readings[kComma].is_possible) return kPoint;
    if (!column.readings[kPoint].is_possible) return kComma;
    if (!column.either_mark) return kPoint;
    if (shows_mark_[kPoint] != shows_mark_[kComma]) return shows_mark_[kComma] ? kComma : kPoint;
    // Semicolons come from countries that write 1.234 for a thousand and more.
    const char delimiter = layout_.dialect.delimiter;
    const bool has_commas = column.readings[kPoint].has_groups;
    if (has_commas ? delimiter == ',' && !column.target
                   : delimiter != ';' && !shows_mark_[kComma]) {
      return kPoint;
    }
    RefuseField(layout_, column.either_mark->line, field,
                QuoteValue(column.either_mark->text) +
                    " may have a decimal mark or a mark between thousands; settle it with "
                    "--decimal-mark point or --decimal-mark comma");
  }

  void DecideDates(const ColumnEvidence& column, CsvColumn& decided) {
    DateOrder& order = decided.notation.date_order = layout_.options.date_order;
    decided.notation.years = YearsUnder(order);
    if (order != DateOrder::kDetect) return;
    if (column.needs_day_first && column.needs_month_first) {
      decided.shape.kinds |= TextShape::kText;
      if (!column.target) Note(decided.field, "mixes dates of two orders, and loads as text");
      return;
    }
    const bool shows_own = column.needs_day_first || column.needs_month_first;
    if (column.either_order && !shows_own && shows_day_first_ == shows_month_first_) {
      RefuseField(layout_, column.either_order->line, decided.field,
                  QuoteValue(column.either_order->text) +
                      " may have the day or the month first; settle it with --date-order dmy or "
                      "--date-order mdy");
    }
    const bool month_first =
        shows_own ? column.needs_month_first : column.either_order && shows_month_first_;
    order = month_first ? DateOrder::kMonthFirst : DateOrder::kDayFirst;
    if (column.either_order) {
      Note(decided.field,
           month_first ? "is read with the month first" : "is read with the day first");
    }
  }

  void Note(size_t field, std::string_view what) {
    const std::string& name = layout_.names[field];
    notices_.push_back(name.empty() ? fmt::format("column {} {}", field + 1, what)
                                    : fmt::format("column \"{}\" {}", name, what));
  }

  const FileEvidence& evidence_;
  const CsvLayout& layout_;
  std::vector<std::string>& notices_;
  std::array<bool, 2> shows_mark_{};
  bool shows_day_first_ = false;
  bool shows_month_first_ = false;
};

}  // namespace

std::vector<CsvColumn> DecideColumns(const FileEvidence& evidence, const CsvLayout& layout,
                                     std::vector<std::string>& notices) {
  Judge judge(evidence, layout, notices);
  std::vector<CsvColumn> columns;
  for (size_t field = 0; field < layout.names.size(); ++field) {
    if (!layout.options.header || !layout.names[field].empty() ||
        evidence.columns[field].has_value) {
      columns.push_back(judge.Decide(field));
    } else {
      notices.push_back(
          fmt::format("column {} has no name and no value, and is left out", field + 1));
    }
  }
  if (evidence.has_backslash_n && layout.options.null_texts.empty()) {
    notices.emplace_back("\\N loads as NULL (see --null)");
  }
  if (evidence.empty_rows > 0) {
    notices.push_back(fmt::format("{} passed over (see --keep-empty-rows)",
                                  evidence.empty_rows == 1
                                      ? "1 empty row is"
                                      : fmt::format("{} empty rows are", evidence.empty_rows)));
  }
  return columns;
}

}  // namespace drumlin
