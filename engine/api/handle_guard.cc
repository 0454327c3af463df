#include "engine/api/handle_guard.h"

#include <oneapi/tbb/global_control.h>
#include <pthread.h>

#include <atomic>
#include <mutex>
#include <new>

#include "core/error.h"
#include "engine/warehouses/thread_arena.h"

namespace drumlin {
namespace {

// None of these has a destructor, as a database may close while the process exits.
constinit std::atomic<bool> is_forked_child = false;
constinit std::mutex mutex;  // For the two below. It is held across fork().
constinit size_t open_databases = 0;
constinit bool may_have_threads = false;

void WatchForForks() {
  static const int kFailure = pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); },
                                             [] {
                                               if (may_have_threads) is_forked_child = true;
                                               mutex.unlock();
                                             });
  if (kFailure != 0) throw std::bad_alloc();
}

}  // namespace

bool IsForkedChild() noexcept { return is_forked_child.load(std::memory_order_relaxed); }

void ThrowIfForkedChild() {
  if (!IsForkedChild()) [[likely]] {
    return;
  }
  Fail(ErrorKind::kUsage,
       "Drumlin cannot be used after fork(), as the parent process had opened a database: start "
       "this process with spawn or exec, and open the database here");
}

bool PrepareForFork() noexcept {
  if (IsForkedChild()) return false;
  const std::scoped_lock lock(mutex);
  if (may_have_threads && open_databases == 0) {
    OwnArena().terminate();
    tbb::task_scheduler_handle scheduler{tbb::attach()};
    may_have_threads = !tbb::finalize(scheduler, std::nothrow);
  }
  return !may_have_threads;
}

void FailMovedFrom(const char* class_name) {
  Fail(ErrorKind::kUsage, "this {} has been moved from", class_name);
}

OpenDatabaseMark::OpenDatabaseMark() {
  ThrowIfForkedChild();
  WatchForForks();
  const std::scoped_lock lock(mutex);
  ++open_databases;
  may_have_threads = true;
}

OpenDatabaseMark::~OpenDatabaseMark() {
  const std::scoped_lock lock(mutex);
  --open_databases;
}

}  // namespace drumlin
