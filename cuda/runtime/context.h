// What the passes of one device share. Safe from any thread.
#pragma once

#include <deque>

#include "cuda/runtime/chunk_cache.h"
#include "cuda/runtime/lane.h"
#include "cuda/runtime/memory.h"

namespace drumlin::gpu {

// The median of the latest samples, so that one stall, as when a kernel is first loaded, does not
// turn work away from the device.
class RateMeter {
 public:
  void Add(double bytes, double seconds);
  double rate() const;

 private:
  mutable std::mutex mutex_;
  std::deque<double> samples_;
};

class Context {
 public:
  Context(std::shared_ptr<Driver> opened, const DeviceOptions& options);

  // Evicts cached chunks until it fits. Null if it does not.
  Block TryAllocate(size_t bytes, const Neighbours& neighbours = {});
  Failure OutOfMemory(uint64_t wanted_bytes) const;

  std::unique_ptr<Lane> TakeLane();
  // Waits for its work first. A failure loses the device, as its memory may still be in use.
  void ReturnLane(std::unique_ptr<Lane> lane) noexcept;

  // Calls `work` unless the device is lost. All errors leave as Failures.
  template <typename Work>
  auto Guard(const Work& work) {
    ThrowIfLost();
    try {
      return work();
    } catch (const std::exception&) {
      Rethrow();
    }
  }
  bool is_lost() const { return is_lost_; }

  const std::shared_ptr<Driver> driver;
  const DriverTraits traits;
  const StepHook before_step;
  const std::shared_ptr<Memory> memory;
  const std::shared_ptr<CacheSet> caches = std::make_shared<CacheSet>();
  CopyCrew crew;
  RateMeter copy_rate;
  RateMeter kernel_rate;

 private:
  void ThrowIfLost();
  [[noreturn]] void Rethrow();
  void Lose(const char* reason);

  std::mutex mutex_;
  std::vector<std::unique_ptr<Lane>> idle_lanes_;
  std::atomic<bool> is_lost_ = false;
  std::string loss_;
};

// `cache` may be null.
std::unique_ptr<Workspace> NewWorkspace(std::shared_ptr<Context> context,
                                        std::shared_ptr<ChunkCache> cache);

}  // namespace drumlin::gpu
