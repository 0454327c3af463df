// Gathers what every value of a CSV column shows about its type and notation.
// Each object is for one thread; those of separate blocks merge in the file's order.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "io/csv/rows.h"
#include "io/csv/text_shape.h"

namespace drumlin {

// A value to show in a message.
struct Witness {
  std::string text;
  uint64_t line = 0;
};

// The numbers of a column under one decimal mark.
struct NumberReading {
  TextShape shape;
  bool is_possible = true;
  bool has_groups = false;
};

struct ColumnEvidence {
  static constexpr size_t kPoint = 0;
  static constexpr size_t kComma = 1;
  // With this many words a column is plainly text, and a block looks at no more of its values.
  static constexpr uint64_t kManyTextValues = 16;

  void Merge(const ColumnEvidence& later);

  // Where the table has the column, its type. Then only the notation is in question.
  std::optional<Type> target;

  bool has_value = false;
  uint64_t typed_values = 0;
  uint64_t text_values = 0;
  TextShape shape;  // But for the digits of numbers that depend on the decimal mark.
  std::array<NumberReading, 2> readings;
  bool needs_day_first = false;
  bool needs_month_first = false;
  // The first of each.
  std::optional<Witness> either_mark;   // 1.234
  std::optional<Witness> either_order;  // 03/04/2026
  std::optional<Witness> null_marker;   // NA
  std::optional<Witness> text;
};

struct FileEvidence {
  void Observe(CsvBlock& block, const CsvLayout& layout);
  void Merge(const FileEvidence& later);

  std::vector<ColumnEvidence> columns;
  uint64_t rows = 0;
  uint64_t text_bytes = 0;
  uint64_t empty_rows = 0;  // Of delimiters alone.
  bool has_backslash_n = false;
};

// Whether `text` is a number, date or time in any notation.
bool LooksTyped(std::string_view text);

}  // namespace drumlin
