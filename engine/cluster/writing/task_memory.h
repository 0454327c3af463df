// One task's share of its worker's memory. A writer or a sorter plans with all that its budget has
// free, and a worker may run as many tasks at once as it has threads. Safe from any thread.
#pragma once

#include <mutex>

#include "engine/cluster/task.h"

namespace drumlin {

// Its limit only guides such plans: what they cannot do without is refused at the worker's.
class TaskMemory final : public MemoryBudget {
 public:
  explicit TaskMemory(const TaskContext& task)
      : MemoryBudget(task.memory.limit_bytes() / task.threads), worker_(task.memory) {}

  void Reserve(size_t bytes, std::string_view purpose) override {
    worker_.Reserve(bytes, purpose);
    const std::scoped_lock lock(mutex_);
    const size_t within = std::min(bytes, free_bytes());
    MemoryBudget::Reserve(within, purpose);
    excess_bytes_ += bytes - within;
  }

  void Release(size_t bytes) noexcept override {
    worker_.Release(bytes);
    const std::scoped_lock lock(mutex_);
    const size_t excess = std::min(bytes, excess_bytes_);
    excess_bytes_ -= excess;
    MemoryBudget::Release(bytes - excess);
  }

 private:
  MemoryBudget& worker_;
  std::mutex mutex_;
  size_t excess_bytes_ = 0;
};

}  // namespace drumlin
