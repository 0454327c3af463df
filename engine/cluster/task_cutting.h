// Cuts the partitions of a scan into tasks, each for the worker whose caches should hold them.
// Stateless.
#pragma once

#include <span>
#include <vector>

#include "engine/cluster/cluster_use.h"
#include "storage/stored_table.h"

namespace drumlin {

struct TaskShare {
  size_t worker = 0;               // In ClusterUse::workers().
  std::vector<size_t> partitions;  // In the order that they were given in.
};

// Bounds on one task, which give way to whole partitions.
struct TaskRows {
  uint64_t least = 0;
  uint64_t most = UINT64_MAX;  // Counts for more than `least`.
};

// In the order of their first partitions.
std::vector<TaskShare> CutIntoTasks(ClusterUse& cluster, const StoredTable& table,
                                    std::span<const size_t> partitions, TaskRows rows);

}  // namespace drumlin
