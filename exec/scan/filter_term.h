// One term of a scan's filter, shared by all its threads.
#pragma once

#include <atomic>
#include <deque>

#include "exec/profile.h"
#include "planner/pruning.h"

namespace drumlin {

struct FilterCounters {
  void AddTo(FilterProfile& profile) const {
    profile.blocks_pruned = blocks_pruned;
    profile.rows_in = rows_in;
    profile.rows_out = rows_out;
  }

  std::atomic<uint64_t> blocks_pruned = 0;
  std::atomic<uint64_t> rows_in = 0;
  std::atomic<uint64_t> rows_out = 0;
};

struct FilterTerm {
  ExpressionPtr predicate;
  // What blocks are filtered by: the same on the scan's rows, and at times cheaper.
  ExpressionPtr runs_as;
  std::vector<size_t> columns;
  // It can fail, so it must see no row that a term written before it drops.
  bool keeps_its_place = false;
  bool from_join = false;
  std::vector<Match> verdicts;  // For each partition of the table.
  FilterCounters counters;
};

// The conjuncts of `filter`. Those on one column are joined, so that a range is one pass over it.
std::deque<FilterTerm> SplitFilter(const ExpressionPtr& filter);

}  // namespace drumlin
