#include "engine/cluster/job.h"

#include <utility>

#include "engine/cluster/envelope.h"
#include "engine/statement_run.h"

namespace drumlin {
namespace {

// How long a cancellation may go unnoticed.
constexpr int kPollMilliseconds = 50;

}  // namespace

TaskResult Job::Take(size_t task) {
  while (true) {
    cluster_->run().ThrowIfCancelled();
    if (std::optional<TaskResult> result = TryTake(task, kPollMilliseconds)) {
      return *std::move(result);
    }
  }
}

std::optional<TaskResult> Job::TryTake(size_t task, int timeout_ms) {
  std::optional<std::vector<std::string>> parts = job_->Take(task, timeout_ms);
  if (!parts) return std::nullopt;
  RequireWellFormed(parts->size() == part_counts_[task], "it gave the wrong number of parts");
  TaskResult result;
  for (std::string& part : *parts) {
    OpenedPart opened = OpenPart(cluster_->channel().key, std::exchange(part, {}));
    for (TaskReceipt& receipt : opened.receipts) {
      if (!counted_.insert(receipt.number).second) continue;
      cluster_->Count(receipt);
      result.counts.push_back(std::move(receipt.counts));
    }
    result.parts.push_back(std::move(opened.payload));
  }
  return result;
}

size_t JobBuilder::Add(TaskSpec spec, std::span<const uint8_t> body) {
  const TaskHeader header{spec.kind, tasks_.size(), spec.parts, spec.preferred_worker};
  tasks_.push_back({.label = std::move(spec.label),
                    .work = WrapTask(cluster_.channel(), header, body),
                    .inputs = std::move(spec.inputs),
                    .parts = spec.parts,
                    .preferred_worker = std::move(spec.preferred_worker),
                    .wanted = spec.wanted});
  return header.number;
}

Job JobBuilder::Submit() {
  cluster_.run().ThrowIfCancelled();
  cluster_.ListWorkers();
  std::vector<size_t> part_counts;
  part_counts.reserve(tasks_.size());
  for (const ClusterTask& task : tasks_) part_counts.push_back(task.parts);
  return {cluster_, cluster_.cluster_->Submit(std::move(tasks_)), std::move(part_counts)};
}

}  // namespace drumlin
