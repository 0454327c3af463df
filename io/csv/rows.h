// The rows of one block of a CSV file, each with as many fields as the header. One thread.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/csv/layout.h"
#include "io/csv/tokenizer.h"

namespace drumlin {

class CsvRows {
 public:
  CsvRows(CsvBlock& block, const CsvLayout& layout)
      : layout_(layout), tokenizer_(block, layout.dialect) {}

  // False at the end. Passes over blank lines, except where they are the NULLs of a lone column,
  // and rows of delimiters alone, unless the options keep them. Throws kData for a ragged or broken
  // row.
  bool Next();

  std::span<const CsvField> fields() const { return fields_; }
  // The rows of delimiters alone that it has passed over.
  uint64_t empty_rows() const { return empty_rows_; }

  // Whether the field is NULL whatever its column's type.
  bool IsNull(const CsvField& field) const {
    if (field.text.empty() && !field.is_quoted) return true;
    return (field.text == "\\N" || !layout_.options.null_texts.empty()) && IsNullText(field);
  }

  // Whether the field is NULL if its column is not text.
  bool IsMissingValue(const CsvField& field) const;

  uint64_t LineOf(size_t field) const { return tokenizer_.LineOf(fields_[field].text.data()); }
  [[noreturn]] void Refuse(size_t field, std::string_view problem) const;

 private:
  bool IsEmptyRow(bool quotes_mark_text) const;
  bool IsNullText(const CsvField& field) const;
  [[noreturn]] void RefuseRagged() const;

  const CsvLayout& layout_;
  CsvTokenizer tokenizer_;
  std::vector<CsvField> fields_;
  uint64_t empty_rows_ = 0;
};

// Throws kData: `orders.csv, line 7, column 2 ("id"): PROBLEM`. `field` counts from 0.
[[noreturn]] void RefuseField(const CsvLayout& layout, uint64_t line, size_t field,
                              std::string_view problem);

}  // namespace drumlin
