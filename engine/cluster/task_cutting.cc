#include "engine/cluster/task_cutting.h"

#include <algorithm>

namespace drumlin {
namespace {

// Only a task that has not begun can be stolen, so a worker has several even of a small scan.
constexpr uint64_t kFewestTasks = 4;
constexpr uint64_t kLeastRows = 4096;
// Costly expressions make a long scan of few rows, which twice as many tasks share out more evenly.
constexpr uint64_t kCostlyRows = uint64_t{128} << 10;
// A task costs the scheduler and its worker a few milliseconds, and a thread scans this many rows
// in some tens of them.
constexpr uint64_t kUsualRows = uint64_t{4} << 20;
// With this many, the last one leaves the other workers idle for a small share of the time.
constexpr uint64_t kEnoughTasks = 32;
// Some seconds' work at most, which is what a lost task wastes.
constexpr uint64_t kMostRows = uint64_t{64} << 20;

uint64_t DivideUp(uint64_t a, uint64_t b) { return a / b + (a % b != 0 ? 1 : 0); }

uint64_t CountTasks(uint64_t rows, size_t threads, TaskRows bounds) {
  const uint64_t fewest =
      std::clamp(rows / (kCostlyRows * threads), kFewestTasks, 2 * kFewestTasks);
  uint64_t tasks = std::clamp(rows / (kUsualRows * threads), fewest, kEnoughTasks);
  tasks = std::min(tasks, rows / std::max(kLeastRows, bounds.least));
  const uint64_t most = std::clamp<uint64_t>(bounds.most, 1, kMostRows * threads);
  return std::max(tasks, DivideUp(rows, most));
}

}  // namespace

std::vector<TaskShare> CutIntoTasks(ClusterUse& cluster, const StoredTable& table,
                                    std::span<const size_t> partitions, TaskRows rows) {
  struct Load {
    uint64_t rows = 0;
    uint64_t tasks = 0;
    uint64_t rows_placed = 0;
    uint64_t current = UINT64_MAX;  // Among its tasks.
    size_t share = 0;
  };
  const std::vector<ClusterWorker>& workers = cluster.workers();
  const std::vector<uint64_t>& row_counts = table.zones().row_counts;
  std::vector<Load> loads(workers.size());
  std::vector<size_t> homes;
  for (const size_t partition : partitions) {
    homes.push_back(cluster.HomeOf(table.Partition(partition).file));
    loads[homes.back()].rows += row_counts[partition];
  }
  for (size_t i = 0; i < loads.size(); ++i) {
    loads[i].tasks = CountTasks(loads[i].rows, workers[i].threads, rows);
  }
  std::vector<TaskShare> shares;
  for (size_t i = 0; i < partitions.size(); ++i) {
    Load& load = loads[homes[i]];
    const uint64_t middle = load.rows_placed + row_counts[partitions[i]] / 2;
    const auto task = static_cast<uint64_t>(UInt128{middle} * load.tasks / load.rows);
    load.rows_placed += row_counts[partitions[i]];
    if (std::exchange(load.current, task) != task) {
      load.share = shares.size();
      shares.push_back({.worker = homes[i]});
    }
    shares[load.share].partitions.push_back(partitions[i]);
  }
  return shares;
}

}  // namespace drumlin
