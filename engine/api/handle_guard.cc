#include "engine/api/handle_guard.h"

#include <oneapi/tbb/global_control.h>
#include <pthread.h>

#include <atomic>
#include <mutex>
#include <new>
#include <utility>

#include "core/error.h"
#include "engine/warehouses/thread_arena.h"

namespace drumlin {
namespace {

// None of these has a destructor, as a database may close while the process exits.
constinit std::atomic<bool> is_forked_child = false;
constinit std::mutex mutex;  // For those below. It is held across fork().
constinit size_t open_databases = 0;
constinit bool may_have_threads = false;
constinit tbb::task_arena* forking_arena = nullptr;

void BeforeFork() {
  mutex.lock();
  // At exit, oneTBB ends the arena of the calling thread under locks that its workers often hold.
  // A reference that the child never drops keeps it from trying.
  if (may_have_threads && !IsForkedChild()) {
    forking_arena = new (std::nothrow) tbb::task_arena(tbb::attach());
  }
}

void AfterForkInParent() {
  delete std::exchange(forking_arena, nullptr);
  mutex.unlock();
}

void AfterForkInChild() {
  if (may_have_threads) is_forked_child = true;
  forking_arena = nullptr;
  mutex.unlock();
}

void WatchForForks() {
  static const int kFailure = pthread_atfork(BeforeFork, AfterForkInParent, AfterForkInChild);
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
    ThreadArena().terminate();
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
