// Counts one holder's share of a budget, and never refuses it, because a hash table cannot stop
// halfway through a block. The holder must look between blocks and make room. Safe from any thread.
#pragma once

#include <mutex>

#include "core/memory_budget.h"

namespace drumlin {

// Its limit is what was free when it was made, which is what tables size themselves by.
class MemoryMeter final : public MemoryBudget {
 public:
  explicit MemoryMeter(MemoryBudget& whole) : MemoryBudget(whole.free_bytes()), whole_(whole) {}

  void Reserve(size_t bytes, std::string_view purpose) override {
    const std::scoped_lock lock(mutex_);
    const size_t wanted = held_bytes_ + bytes;
    if (whole_.TryReserve(wanted - granted_bytes_, purpose)) granted_bytes_ = wanted;
    held_bytes_ = wanted;
  }

  void Release(size_t bytes) noexcept override {
    if (bytes == 0) return;
    const std::scoped_lock lock(mutex_);
    held_bytes_ -= bytes;
    if (granted_bytes_ <= held_bytes_) return;
    whole_.Release(granted_bytes_ - held_bytes_);
    granted_bytes_ = held_bytes_;
  }

  size_t held_bytes() const { return held_bytes_; }

 private:
  MemoryBudget& whole_;
  std::mutex mutex_;
  std::atomic<size_t> held_bytes_ = 0;
  size_t granted_bytes_ = 0;
};

}  // namespace drumlin
