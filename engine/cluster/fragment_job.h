// Builds the graph of tasks for some of a fragment's work. One thread at a time.
#pragma once

#include <map>

#include "engine/cluster/fragment_run.h"
#include "engine/cluster/task_cutting.h"

namespace drumlin {

struct AddedTask {
  size_t number = 0;
  size_t worker = 0;               // That it is meant for, or near.
  std::vector<size_t> partitions;  // That it scans itself.
  uint64_t rows = 0;               // Of tables, that are known to be read once it is done.
};
using AddedTasks = std::vector<AddedTask>;

class FragmentJob {
 public:
  explicit FragmentJob(const FragmentSetting& setting)
      : cluster_(setting.cluster), split_(setting.split), builder_(cluster_) {}

  // For a branch with a table. `work` is the branch's, or differs in its bounds.
  AddedTask AddScan(const Branch& branch, const FragmentWork& work, TaskShare share, size_t parts);
  // Cuts partitions of it into tasks of at most that many rows.
  std::vector<TaskShare> Cut(const Branch& branch, std::span<const size_t> partitions,
                             uint64_t most_rows) const;

  // For a branch that begins with an exchange: its feeders, and a task for each share of the hash.
  // Each share is meant to have no more than `most_groups`.
  AddedTasks AddExchange(const Branch& branch, size_t parts, uint64_t most_groups = UINT64_MAX);

  // All that it takes to bring the partial groups of `feeders` down to a few parts for the client.
  AddedTasks AddMerging(const Plan& aggregation, const std::vector<Branch*>& feeders);

  Job Submit(const AddedTasks& wanted);

 private:
  size_t BroadcastOf(const Branch& branch, const Plan& join);
  AddedTasks AddFeeders(const GroupRoute& route, const std::vector<Branch*>& feeders, size_t parts);
  AddedTasks AddShuffle(const FragmentWork& work, const std::vector<Branch*>& feeders, size_t parts,
                        uint64_t most_entries = UINT64_MAX);
  AddedTasks AddTreeLevel(const FragmentWork& work, AddedTasks below);

  ClusterUse& cluster_;
  const Split& split_;
  JobBuilder builder_;
  std::map<const Plan*, size_t> broadcasts_;  // By join.
};

}  // namespace drumlin
