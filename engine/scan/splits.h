// Cuts the partitions that a scan must read into stretches of about equal work. Stateless.
#pragma once

#include <span>
#include <vector>

#include "exec/scan/table_slice.h"
#include "planner/plan.h"

namespace drumlin {

struct SplitRequest {
  std::span<const size_t> partitions;  // Those that survive pruning, in the table's order.
  size_t most_splits = 1;
  uint64_t least_rows = kBlockRows;  // Fewer splits are made than would be smaller than this.
  bool pruning = true;
};

// At least one. Together they cover the table, in order, and each has rows if any partition does.
// `plan` has one scan, of `table`.
std::vector<TableSlice> MakeSplits(const Plan& plan, const TableSnapshot& table,
                                   const SplitRequest& request);

}  // namespace drumlin
