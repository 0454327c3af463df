#if DRUMLIN_HAS_HOST_DEVICE

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <mutex>

#include "cuda/runtime/driver.h"

namespace drumlin::gpu {
namespace {

// Small, so that tests of modest size wrap round the ring of buffers.
constexpr size_t kTransferBytes = 256 << 10;

class Queue {
 public:
  // Gives how many steps have ever been added.
  uint64_t Add(std::function<void()> step) {
    const std::lock_guard lock(steps_mutex_);
    steps_.push_back(std::move(step));
    return ++added_;
  }

  bool HasRun(uint64_t steps) const { return run_ >= steps; }

  void RunUntil(uint64_t steps) {
    if (HasRun(steps)) return;
    const std::lock_guard lock(run_mutex_);
    while (!HasRun(steps)) RunNext();
  }

  // The stream's clock, which stands still between steps. Only a step may read it.
  double busy_seconds() const { return busy_.count(); }

 private:
  std::function<void()> TakeNext() {
    const std::lock_guard lock(steps_mutex_);
    std::function<void()> step = std::move(steps_.front());
    steps_.pop_front();
    return step;
  }

  void RunNext() {
    const auto start = std::chrono::steady_clock::now();
    try {
      TakeNext()();
    } catch (const std::exception& error) {
      ++run_;
      throw Failure(Failure::Kind::kDevice, std::string("a kernel failed: ") + error.what(), true);
    }
    busy_ += std::chrono::steady_clock::now() - start;
    ++run_;
  }

  std::mutex steps_mutex_;
  std::deque<std::function<void()>> steps_;
  uint64_t added_ = 0;

  std::mutex run_mutex_;
  std::atomic<uint64_t> run_ = 0;
  std::chrono::duration<double> busy_{};
};

class HostEvent final : public Event {
 public:
  explicit HostEvent(const std::shared_ptr<Queue>& queue)
      : queue_(queue), steps_(queue->Add([clock = queue.get(), seconds = seconds_] {
          *seconds = clock->busy_seconds();
        })) {}

  bool IsDone() override { return queue_->HasRun(steps_); }
  void Wait() override { queue_->RunUntil(steps_); }
  double SecondsSince(const Event& earlier) const override {
    return *seconds_ - *static_cast<const HostEvent&>(earlier).seconds_;
  }

 private:
  std::shared_ptr<double> seconds_ = std::make_shared<double>();
  std::shared_ptr<Queue> queue_;
  uint64_t steps_;
};

// Keeps a thread that waits for a kernel from taking up its caller's other tasks, which may need
// the stream that it holds.
void RunIsolated(const std::function<void(NativeStream)>& kernels) {
  tbb::this_task_arena::isolate([&] { kernels(nullptr); });
}

class HostStream final : public Stream {
 public:
  EventPtr Record() override { return std::make_shared<HostEvent>(queue_); }
  void After(const EventPtr& event) override {
    queue_->Add([event] { event->Wait(); });
  }
  void Copy(void* to, const void* from, size_t bytes) override {
    queue_->Add([=] { std::memcpy(to, from, bytes); });
  }
  void Fill(void* to, uint8_t byte, size_t bytes) override {
    queue_->Add([=] { std::memset(to, byte, bytes); });
  }
  void Launch(std::function<void(NativeStream)> launch) override {
    queue_->Add([launch = std::move(launch)] { RunIsolated(launch); });
  }
  void Call(const std::function<void(NativeStream)>& algorithms) override {
    RunIsolated(algorithms);
  }
  void Wait() override { Record()->Wait(); }

 private:
  std::shared_ptr<Queue> queue_ = std::make_shared<Queue>();
};

class HostDriver final : public Driver {
 public:
  DriverTraits traits() const override {
    const uint64_t memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return {
        .hardware = {.name = "host (Thrust on oneTBB)",
                     .multiprocessors = static_cast<uint32_t>(tbb::info::default_concurrency())},
        .usable_bytes = memory_bytes / 4,
        .transfer_bytes = kTransferBytes,
        .copy_threads = 2};
  }

  Block Allocate(size_t bytes) override {
    void* data = nullptr;
    if (posix_memalign(&data, kDeviceAlignment, bytes) != 0) return nullptr;
    return {static_cast<uint8_t*>(data), [](uint8_t* block) { std::free(block); }};
  }
  Block AllocatePinned(size_t bytes) override { return Allocate(bytes); }
  std::unique_ptr<Stream> NewStream() override { return std::make_unique<HostStream>(); }
  void Poison(void* data, size_t bytes) override { std::memset(data, kPoison, bytes); }
};

}  // namespace

std::shared_ptr<Driver> OpenHostDriver() { return std::make_shared<HostDriver>(); }

}  // namespace drumlin::gpu

#endif
