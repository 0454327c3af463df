#include "engine/cluster/writing/partition_runs.h"

#include <algorithm>

#include "storage/table_rows.h"

namespace drumlin {
namespace {

constexpr uint64_t kRunsPerWorker = 4;
// Some seconds of work, however narrow the rows.
constexpr uint64_t kMostRunRows = uint64_t{64} << 20;

}  // namespace

std::vector<PartitionRun> CutIntoRuns(const TableSnapshot& table,
                                      std::span<const size_t> partitions, uint64_t most_rows) {
  std::vector<PartitionRun> runs;
  uint64_t first_row = 0;
  for (size_t i = 0; i < partitions.size(); ++i) {
    const uint64_t rows = table.zones().row_counts[partitions[i]];
    if (runs.empty() || runs.back().rows + rows > most_rows) {
      runs.push_back({partitions.subspan(i, 0), first_row});
    }
    PartitionRun& run = runs.back();
    run.partitions = {run.partitions.data(), run.partitions.size() + 1};
    run.rows += rows;
    first_row += rows;
  }
  return runs;
}

std::vector<PartitionRun> CutForWorkers(ClusterUse& cluster, const TableSnapshot& table,
                                        std::span<const size_t> partitions) {
  const uint64_t even = RowCount(table, partitions) / cluster.workers().size() / kRunsPerWorker;
  return CutIntoRuns(table, partitions, std::min(even + 1, kMostRunRows));
}

}  // namespace drumlin
