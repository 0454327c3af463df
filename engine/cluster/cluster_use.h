// One statement's use of its cluster: which workers there are, which of them each partition
// belongs to, and what each has done. It asks the cluster nothing until it must.
// Safe from any thread.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "drumlin/cluster.h"
#include "drumlin/profile.h"
#include "storage/file_id.h"

namespace drumlin {

class StatementRun;
struct Channel;
struct TaskReceipt;

class ClusterUse {
 public:
  // `run` outlives it.
  ClusterUse(std::shared_ptr<Cluster> cluster, StatementRun& run);
  ~ClusterUse();

  StatementRun& run() const { return run_; }

  // As they were at the statement's first call. Never empty: a cluster that has yet to start a
  // worker gives one without an address, so that tasks wait for any.
  const std::vector<ClusterWorker>& workers();
  // The place in workers() of the one whose caches should hold the file.
  size_t HomeOf(const FileId& file);

  // Of the tasks that have been taken so far.
  std::vector<WorkerProfile> WorkerProfiles() const;
  uint64_t spilled_bytes() const;
  // For a statement that begins again.
  void ForgetWork();

 private:
  friend class Job;
  friend class JobBuilder;

  const Channel& channel();
  // Adds the idle ones to the profiles.
  void ListWorkers();
  void Count(const TaskReceipt& receipt);

  const std::shared_ptr<Cluster> cluster_;
  StatementRun& run_;

  std::mutex setup_mutex_;
  std::vector<ClusterWorker> workers_;
  std::vector<uint64_t> seeds_;  // By worker.
  std::unique_ptr<const Channel> channel_;

  mutable std::mutex work_mutex_;
  std::map<std::string, WorkerProfile> work_;
  uint64_t spilled_bytes_ = 0;
};

}  // namespace drumlin
