// Lets the threads that encode go on while their partitions travel to a remote store, in bounded
// memory. Run is safe from any thread.
#pragma once

#include <deque>
#include <functional>
#include <future>
#include <mutex>

#include "core/memory_budget.h"

namespace drumlin {

class BackgroundUploads {
 public:
  // Those under way hold up to `max_bytes`, out of `budget` if there is one. Destruction waits for
  // them.
  BackgroundUploads(size_t max_bytes, MemoryBudget* budget)
      : max_bytes_(max_bytes), budget_(budget) {}

  // `upload` holds `bytes` until it is destroyed. It runs on a thread of its own or, where there is
  // no room, on the caller's. This may throw what an earlier one threw.
  void Run(size_t bytes, std::function<void()> upload);
  // Waits for all, and throws what one threw.
  void Finish();

 private:
  struct Upload {
    size_t bytes = 0;
    std::unique_ptr<Reservation> reservation;
    std::future<void> done;
  };

  void FinishOldest();

  const size_t max_bytes_;
  MemoryBudget* const budget_;
  std::mutex mutex_;
  size_t bytes_ = 0;
  std::deque<Upload> uploads_;
};

}  // namespace drumlin
