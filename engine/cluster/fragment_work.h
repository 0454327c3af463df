// The body of a kFragment task: a chain, and what is to become of its rows. Stateless.
//
// If the chain begins with a scan, the task's inputs are the right sides of its joins, from the
// bottom up. Otherwise they are the partial groups that it merges.
#pragma once

#include <vector>

#include "engine/cluster/chain.h"
#include "engine/cluster/partial_parts.h"
#include "engine/cluster/task.h"
#include "planner/plan_builder.h"

namespace drumlin {

// The numbers are sent to workers.
enum class Ending : uint8_t {
  kRows = 0,      // One part: see row_parts.h.
  kPartials = 1,  // The last step is an aggregation, whose groups are spread over the parts.
};

struct FragmentWork {
  uint64_t tag = 0;  // Comes back before the task's ChainCounts.
  bool pruning = true;
  std::vector<const Plan*> chain;
  std::vector<ExpressionPtr> offered;  // To the last step, as filters.

  Ending ending = Ending::kRows;
  HashOn hash_on = HashOn::kGroupKeys;
  ColumnList columns;               // Those of the rows that are wanted.
  uint64_t max_rows = UINT64_MAX;   // The task may stop once it has as many.
  uint64_t max_bytes = UINT64_MAX;  // With more, it hands its partitions back.
};

// `partitions` are those that the scan reads, if there is one.
Buffer EncodeFragment(const FragmentWork& work, std::span<const size_t> partitions);

struct DecodedFragment {
  FragmentWork work;
  PlanPtr top;  // Owns the chain.
};
// Throws kCorruption.
DecodedFragment DecodeFragment(const TaskContext& task);

}  // namespace drumlin
