// Hands batches to a pass from a thread of its own, so that none of the query's threads waits for
// the device. Safe from any thread.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "exec/offload/guarded_pass.h"

namespace drumlin {

class PassThread {
 public:
  // Nobody else may add to `pass`, or collect it, until Finish.
  PassThread(GuardedPass& pass, const std::atomic<bool>* cancelled);
  // Drops the batches that still wait.
  ~PassThread();

  void Push(DeviceBatch batch);
  // Those that the pass has not yet accepted.
  size_t pending() const { return pending_; }
  // Waits until it has accepted all, and throws what it threw.
  void Finish();

 private:
  void Run();
  void Close(bool drops_waiting);

  GuardedPass& pass_;
  const std::atomic<bool>* cancelled_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<DeviceBatch> waiting_;
  std::atomic<size_t> pending_ = 0;
  bool is_closed_ = false;
  std::exception_ptr error_;
  std::thread thread_;  // Last, as it uses all the rest.
};

}  // namespace drumlin
