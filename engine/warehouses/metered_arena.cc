#include "engine/warehouses/metered_arena.h"

#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_scheduler_observer.h>
#include <pthread.h>

#include <ctime>
#include <map>
#include <mutex>

#include "engine/warehouses/thread_arena.h"

namespace drumlin {
namespace {

double SecondsOn(clockid_t clock) {
  timespec time = {};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

clockid_t ClockOfThisThread() {
  clockid_t clock = CLOCK_THREAD_CPUTIME_ID;
  pthread_getcpuclockid(pthread_self(), &clock);
  return clock;
}

// Workers linger after the last task, so those still inside are read where they are.
class WorkerMeter final : public tbb::task_scheduler_observer {
 public:
  explicit WorkerMeter(tbb::task_arena& arena) : task_scheduler_observer(arena) { observe(true); }
  WorkerMeter(const WorkerMeter&) = delete;
  WorkerMeter& operator=(const WorkerMeter&) = delete;
  ~WorkerMeter() override { observe(false); }

  void on_scheduler_entry(bool is_worker) override {
    if (!is_worker) return;
    const std::scoped_lock lock(mutex_);
    entered_at_[ClockOfThisThread()] = SecondsOn(CLOCK_THREAD_CPUTIME_ID);
  }

  void on_scheduler_exit(bool /*is_worker*/) override {
    const std::scoped_lock lock(mutex_);
    if (const auto entry = entered_at_.extract(ClockOfThisThread())) {
      finished_seconds_ += SecondsOn(CLOCK_THREAD_CPUTIME_ID) - entry.mapped();
    }
  }

  // Of the workers but the calling thread.
  double Seconds() const {
    const std::scoped_lock lock(mutex_);
    double seconds = finished_seconds_;
    for (const auto& [clock, entered_at] : entered_at_) {
      if (clock != ClockOfThisThread()) seconds += SecondsOn(clock) - entered_at;
    }
    return seconds;
  }

 private:
  mutable std::mutex mutex_;
  std::map<clockid_t, double> entered_at_;
  double finished_seconds_ = 0;
};

}  // namespace

class MeteredArena::State {
 public:
  State(size_t threads, Priority priority)
      : arena(static_cast<int>(threads), /*reserved_for_masters=*/1,
              priority == Priority::kLow ? tbb::task_arena::priority::low
                                         : tbb::task_arena::priority::normal) {}

  tbb::task_arena arena;
  WorkerMeter workers{arena};
};

MeteredArena::MeteredArena(size_t threads, Priority priority)
    : threads_(threads), state_(std::make_unique<State>(threads, priority)) {}

MeteredArena::~MeteredArena() = default;

void MeteredArena::Run(const std::function<void()>& work) { RunIn(state_->arena, work); }

double MeteredArena::CpuSeconds() const {
  return SecondsOn(CLOCK_THREAD_CPUTIME_ID) + state_->workers.Seconds();
}

}  // namespace drumlin
