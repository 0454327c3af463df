#include "io/csv/rows.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/ascii.h"
#include "core/error.h"
#include "io/csv/field_parser.h"

namespace drumlin {

bool CsvRows::Next() {
  while (tokenizer_.Next(fields_)) {
    if (fields_.size() == layout_.names.size()) {
      const bool is_kept = fields_.size() == 1 || layout_.options.keep_empty_rows;
      if (is_kept || !IsEmptyRow(!layout_.quotes_everything)) return true;
    } else if (!IsEmptyRow(/*quotes_mark_text=*/false)) {
      RefuseRagged();
    }
    empty_rows_ += fields_.size() > 1 ? 1 : 0;
  }
  if (const std::optional<CsvFault>& fault = tokenizer_.fault()) {
    RefuseField(layout_, tokenizer_.LineOf(fault->at), fault->field, fault->problem);
  }
  return false;
}

bool CsvRows::IsEmptyRow(bool quotes_mark_text) const {
  return std::ranges::all_of(fields_, [&](const CsvField& field) {
    return TrimAsciiBlanks(field.text).empty() && !(field.is_quoted && quotes_mark_text);
  });
}

bool CsvRows::IsNullText(const CsvField& field) const {
  const CsvOptions& options = layout_.options;
  if (field.is_quoted && !layout_.quotes_everything) return false;
  if (options.null_texts.empty()) return !options.all_text && !field.is_quoted;
  return std::ranges::find(options.null_texts, field.text) != options.null_texts.end();
}

bool CsvRows::IsMissingValue(const CsvField& field) const {
  return layout_.options.null_texts.empty() ? IsBlankOrNullMarker(field.text)
                                            : TrimAsciiBlanks(field.text).empty();
}

void CsvRows::Refuse(size_t field, std::string_view problem) const {
  RefuseField(layout_, LineOf(field), field, problem);
}

void CsvRows::RefuseRagged() const {
  const size_t expected = layout_.names.size();
  const uint64_t line = LineOf(0);
  const bool is_first = line == layout_.lines_before_rows + 1;
  RefuseField(layout_, line, std::min(fields_.size(), expected),
              fmt::format("the row has {} field{}, but the {} has {}{}", fields_.size(),
                          fields_.size() == 1 ? "" : "s",
                          layout_.options.header ? "header" : "first row", expected,
                          is_first ? "; for a title above the header use --skip-rows, and for "
                                     "another delimiter use --delimiter"
                                   : ""));
}

void RefuseField(const CsvLayout& layout, uint64_t line, size_t field, std::string_view problem) {
  const bool has_name = field < layout.names.size() && !layout.names[field].empty();
  Fail(ErrorKind::kData, "{}, line {}, column {}{}: {}", layout.file.path, line, field + 1,
       has_name ? " (\"" + layout.names[field] + "\")" : "", problem);
}

}  // namespace drumlin
