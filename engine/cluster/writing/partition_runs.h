// Runs of a table's partitions, each of which one task reads. Stateless.
#pragma once

#include <span>
#include <vector>

#include "engine/cluster/cluster_use.h"
#include "storage/table_snapshot.h"

namespace drumlin {

struct PartitionRun {
  std::span<const size_t> partitions;
  uint64_t first_row = 0;  // Among the rows of all the runs.
  uint64_t rows = 0;
};

// Each has at most `most_rows`, or one partition. They point into `partitions`.
std::vector<PartitionRun> CutIntoRuns(const TableSnapshot& table,
                                      std::span<const size_t> partitions, uint64_t most_rows);
// A few for each worker.
std::vector<PartitionRun> CutForWorkers(ClusterUse& cluster, const TableSnapshot& table,
                                        std::span<const size_t> partitions);

}  // namespace drumlin
