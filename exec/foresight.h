// What an operator can say of its rows before it gives any, so that the one above can choose how
// to work.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "planner/pruning.h"

namespace drumlin {

struct RowBound {
  // Stands in for the size of an input that has no statistics.
  static constexpr uint64_t kGuess = 1 << 14;

  uint64_t rows = kGuess;
  bool is_sure = false;      // That there are no more.
  bool is_filtered = false;  // So that there may be far fewer.
};

// A column whose every value is an entry of one of a few lists, such as the dictionaries of its
// chunks. Block::ReadEntries gives each row's list and place.
struct ValueLists {
  size_t count = 0;
  std::vector<size_t> used;  // The lists that rows can come from.
  // About how many entries a list has, without reading it.
  std::function<uint64_t(size_t list)> estimate;
  // The entries, unless `admit` refuses their number. From any thread.
  std::function<std::optional<Column>(size_t list, const std::function<bool(size_t)>& admit)> read;
  // About how many rows a scan's filters keep. Empty where the lists are not a scan's.
  std::function<double()> guess_rows;
};

// The range of an expression over `schema`, given that of each column that it reads.
ValueRange RangeFromColumns(const ExpressionPtr& expression, const Schema& schema,
                            const std::function<ValueRange(size_t)>& range_of_column);

}  // namespace drumlin
