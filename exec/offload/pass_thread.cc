#include "exec/offload/pass_thread.h"

#include "core/cancellation.h"

namespace drumlin {

PassThread::PassThread(GuardedPass& pass, const std::atomic<bool>* cancelled)
    : pass_(pass), cancelled_(cancelled), thread_([this] { Run(); }) {}

PassThread::~PassThread() { Close(true); }

void PassThread::Push(DeviceBatch batch) {
  const std::scoped_lock lock(mutex_);
  ++pending_;
  waiting_.push_back(std::move(batch));
  changed_.notify_one();
}

void PassThread::Finish() {
  Close(false);
  if (error_) std::rethrow_exception(error_);
}

void PassThread::Close(bool drops_waiting) {
  {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    if (drops_waiting) waiting_.clear();
    changed_.notify_one();
  }
  if (thread_.joinable()) thread_.join();
}

void PassThread::Run() {
  try {
    while (true) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [this] { return is_closed_ || !waiting_.empty(); });
      if (waiting_.empty()) return;
      DeviceBatch batch = std::move(waiting_.front());
      waiting_.pop_front();
      lock.unlock();
      ThrowIfCancelled(cancelled_);
      pass_.Add(std::move(batch));
      --pending_;
    }
  } catch (...) {
    error_ = std::current_exception();
  }
}

}  // namespace drumlin
