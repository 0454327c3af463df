// A graph of tasks, as the client builds it and waits for it. One thread at a time.
//
//   JobBuilder builder(*run.cluster());
//   const size_t task = builder.Add({.kind = kind, .label = "load", .wanted = true}, body.bytes());
//   Job job = builder.Submit();
//   const std::vector<Buffer> parts = job.Take(task).parts;
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "drumlin/cluster.h"
#include "engine/cluster/cluster_use.h"
#include "engine/cluster/task.h"

namespace drumlin {

// As in ClusterTask.
struct TaskSpec {
  TaskKind kind = TaskKind::kFragment;
  std::string label;
  std::vector<ClusterTask::Input> inputs;
  size_t parts = 1;
  std::string preferred_worker;
  bool wanted = false;
};

struct TaskResult {
  std::vector<Buffer> parts;
  // Of the task and of all that it needed, but for those that an earlier Take has given.
  std::vector<TaskCounts> counts;
};

// Destroying it calls off what has not finished. A task that is running may go on for a while.
class Job {
 public:
  // Waits for a wanted task, once, and adds its work to the statement's profile. Throws the task's
  // Error, or kCancelled soon after the statement is cancelled.
  TaskResult Take(size_t task);
  // The same, but nothing if it is not ready within the time. It heeds no cancellation.
  std::optional<TaskResult> TryTake(size_t task, int timeout_ms);

 private:
  friend class JobBuilder;
  Job(ClusterUse& cluster, std::unique_ptr<ClusterJob> job, std::vector<size_t> part_counts)
      : cluster_(&cluster), job_(std::move(job)), part_counts_(std::move(part_counts)) {}

  ClusterUse* cluster_;
  std::unique_ptr<ClusterJob> job_;
  std::vector<size_t> part_counts_;
  std::unordered_set<uint64_t> counted_;
};

class JobBuilder {
 public:
  // `cluster` outlives the builder and its job.
  explicit JobBuilder(ClusterUse& cluster) : cluster_(cluster) {}

  // Gives the task's number, which counts up from 0.
  size_t Add(TaskSpec spec, std::span<const uint8_t> body);

  // As if its spec had said so.
  void Want(size_t task) { tasks_[task].wanted = true; }

  // Once.
  Job Submit();

 private:
  ClusterUse& cluster_;
  std::vector<ClusterTask> tasks_;
};

}  // namespace drumlin
