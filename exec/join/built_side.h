// Rows of a join's right input, with their index: all of them, or a part where the join spills.
#pragma once

#include <atomic>

#include "exec/join/join_index.h"
#include "exec/join/keyed_rows.h"
#include "kernels/lookup_table.h"

namespace drumlin {

// What all threads of a join share. Immutable but for `matched`.
struct BuiltSide {
  // Its strings may point into `columns`.
  JoinIndex index;
  // The right's columns. Where a left row may have no match, each ends with a NULL for it.
  std::vector<LookupTable> columns;
  // For each right row, if those without a match are given out.
  std::vector<std::atomic<bool>> matched;
  // For the rule of IN. Both are of the whole right input, even if this is a part of it.
  bool has_rows = false;
  bool has_null_key = false;
};

// As though `rows` were the whole right input. `free_entries` is as for JoinIndex.
BuiltSide BuildSide(const JoinPlan& plan, const KeyedLayout& layout, Batch rows,
                    size_t free_entries);

}  // namespace drumlin
