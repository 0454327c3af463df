#include "cuda/runtime/context.h"

#include <algorithm>

namespace drumlin::gpu {
namespace {

constexpr size_t kRateSamples = 5;
// Each keeps its buffers pinned, which the rest of the machine cannot use.
constexpr size_t kMaxIdleLanes = 4;

}  // namespace

void RateMeter::Add(double bytes, double seconds) {
  // Events are no finer than this.
  constexpr double kLeastSeconds = 1e-6;
  const std::lock_guard lock(mutex_);
  samples_.push_back(bytes / std::max(seconds, kLeastSeconds));
  if (samples_.size() > kRateSamples) samples_.pop_front();
}

double RateMeter::rate() const {
  const std::lock_guard lock(mutex_);
  if (samples_.empty()) return 0;
  std::vector<double> sorted(samples_.begin(), samples_.end());
  std::ranges::sort(sorted);
  return sorted[sorted.size() / 2];
}

Context::Context(std::shared_ptr<Driver> opened, const DeviceOptions& options)
    : driver(std::move(opened)),
      traits(driver->traits()),
      before_step(options.before_step),
      memory(std::make_shared<Memory>(driver, options.memory_limit_bytes > 0
                                                  ? options.memory_limit_bytes
                                                  : traits.usable_bytes)),
      crew(traits.copy_threads) {}

Block Context::TryAllocate(size_t bytes, const Neighbours& neighbours) {
  if (bytes > memory->limit_bytes()) return nullptr;
  Block block = memory->TryAllocate(bytes, neighbours);
  while (!block && caches->EvictOne()) block = memory->TryAllocate(bytes, neighbours);
  return block;
}

Failure Context::OutOfMemory(uint64_t wanted_bytes) const {
  return {Failure::Kind::kOutOfMemory,
          "out of device memory: no room for " + std::to_string(wanted_bytes) +
              " more bytes under a limit of " + std::to_string(memory->limit_bytes())};
}

std::unique_ptr<Lane> Context::TakeLane() {
  std::unique_lock lock(mutex_);
  if (idle_lanes_.empty()) {
    lock.unlock();
    return std::make_unique<Lane>(*driver);
  }
  std::unique_ptr<Lane> lane = std::move(idle_lanes_.back());
  idle_lanes_.pop_back();
  return lane;
}

void Context::ReturnLane(std::unique_ptr<Lane> lane) noexcept {
  // Each on its own, since another pass may yet wait for a copy behind a failed kernel.
  for (Stream* stream : {lane->copies[0].get(), lane->copies[1].get(), lane->kernels.get()}) {
    try {
      stream->Wait();
    } catch (const std::exception& error) {
      Lose(error.what());
    }
  }
  // A batch under way at the loss may have added chunks since.
  if (is_lost_) return caches->Clear();
  const std::lock_guard lock(mutex_);
  if (idle_lanes_.size() < kMaxIdleLanes) idle_lanes_.push_back(std::move(lane));
}

void Context::ThrowIfLost() {
  if (!is_lost_) return;
  const std::lock_guard lock(mutex_);
  throw Failure(Failure::Kind::kDevice, "the device is lost: " + loss_, true);
}

void Context::Rethrow() {
  try {
    throw;
  } catch (const Failure& failure) {
    if (failure.is_sticky()) Lose(failure.what());
    throw;
  } catch (const std::exception& error) {
    throw Failure(Failure::Kind::kDevice, std::string("the device failed: ") + error.what());
  }
}

void Context::Lose(const char* reason) {
  {
    const std::lock_guard lock(mutex_);
    if (!is_lost_) loss_ = reason;
    is_lost_ = true;
  }
  caches->Clear();
}

}  // namespace drumlin::gpu
