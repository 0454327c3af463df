#include "cuda/runtime/runtime.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <limits>

#include "cuda/runtime/context.h"

namespace drumlin::gpu {
namespace {

constexpr int kTimings = 3;
// Several times a GPU's L2 cache.
constexpr size_t kBandwidthBytes = 256 << 20;
// Until a kernel has been timed, it is taken to reach this share of the memory's rate.
constexpr double kGuessedKernelShare = 0.25;

double BestSeconds(Stream& stream, const std::function<void()>& work) {
  double best = std::numeric_limits<double>::infinity();
  for (int i = 0; i < kTimings; ++i) {
    work();  // Keeps the device busy while the host queues the timed one.
    const EventPtr start = stream.Record();
    work();
    const EventPtr end = stream.Record();
    end->Wait();
    best = std::min(best, end->SecondsSince(*start));
  }
  return std::max(best, 1e-9);
}

class DriverDevice final : public Device {
 public:
  DriverDevice(std::shared_ptr<Driver> driver, const DeviceOptions& options, PassStarter start)
      : context_(std::make_shared<Context>(std::move(driver), options)), start_(std::move(start)) {
    context_->Guard([&] { Calibrate(); });
  }

  std::string name() const override { return context_->traits.hardware.name; }
  uint64_t memory_bytes() const override { return context_->memory->limit_bytes(); }
  Hardware hardware() const override { return context_->traits.hardware; }
  bool is_lost() const override { return context_->is_lost(); }

  Rates rates() const override {
    return {context_->copy_rate.rate(), context_->kernel_rate.rate(), seconds_per_batch_};
  }

  Bandwidth MeasureBandwidth() override {
    return context_->Guard([&] { return TimeCopies(kBandwidthBytes); });
  }

  std::shared_ptr<Cache> NewCache(uint64_t limit_bytes) override {
    return std::make_shared<ChunkCache>(context_->caches, limit_bytes);
  }

  std::unique_ptr<Pass> Start(const Program& program, std::shared_ptr<Cache> cache) override {
    const auto own = std::dynamic_pointer_cast<ChunkCache>(cache);
    if (cache && !(own && own->BelongsTo(*context_->caches))) {
      throw std::invalid_argument("the cache is another device's");
    }
    context_->memory->ForgetRefusals();
    return start_(program, context_->Guard([&] { return NewWorkspace(context_, own); }));
  }

 private:
  // Its memory comes straight from the driver for a moment, so it works under any limit.
  Bandwidth TimeCopies(size_t bytes) const {
    Driver& driver = *context_->driver;
    const Block pinned = driver.AllocatePinned(bytes);
    const Block first = driver.Allocate(bytes);
    const Block second = driver.Allocate(bytes);
    if (!pinned || !first || !second) {
      throw Failure(Failure::Kind::kOutOfMemory, "too little memory is free to time the device");
    }
    std::memset(pinned.get(), 1, bytes);
    const std::unique_ptr<Stream> stream = driver.NewStream();
    const auto rate = [&](const Block& to, const Block& from) {
      return bytes / BestSeconds(*stream, [&] { stream->Copy(to.get(), from.get(), bytes); });
    };
    return {.copy = rate(first, pinned),
            .memory = 2 * rate(second, first),
            .nominal_memory = context_->traits.nominal_memory_rate};
  }

  // The least that a batch takes: a copy, a kernel that waits for it, and the host for that.
  double TimeEmptyBatch() const {
    const Block block = context_->driver->Allocate(kDeviceAlignment);
    if (!block) throw context_->OutOfMemory(kDeviceAlignment);
    std::unique_ptr<Lane> lane = context_->TakeLane();
    const PaddedCopy zeros{.to = block.get(), .bytes = kDeviceAlignment};
    std::chrono::duration<double> best = std::chrono::hours(1);
    for (int i = 0; i < kTimings; ++i) {
      const auto start = std::chrono::steady_clock::now();
      lane->chunks.Send({&zeros, 1}, context_->crew, {});
      lane->kernels->After(lane->JoinCopies());
      lane->kernels->Fill(block.get(), 0, kDeviceAlignment);
      lane->kernels->Record()->Wait();
      best =
          std::min<std::chrono::duration<double>>(best, std::chrono::steady_clock::now() - start);
    }
    context_->ReturnLane(std::move(lane));
    return best.count();
  }

  void Calibrate() {
    const Bandwidth bandwidth = TimeCopies(context_->traits.transfer_bytes);
    context_->copy_rate.Add(bandwidth.copy, 1);
    // So small a copy stays in a GPU's L2 cache.
    const double memory =
        bandwidth.nominal_memory > 0 ? bandwidth.nominal_memory : bandwidth.memory;
    context_->kernel_rate.Add(memory * kGuessedKernelShare, 1);
    seconds_per_batch_ = TimeEmptyBatch();
  }

  const std::shared_ptr<Context> context_;
  const PassStarter start_;
  double seconds_per_batch_ = 0;
};

}  // namespace

std::shared_ptr<Device> NewDevice(std::shared_ptr<Driver> driver, const DeviceOptions& options,
                                  PassStarter start) {
  return std::make_shared<DriverDevice>(std::move(driver), options, std::move(start));
}

}  // namespace drumlin::gpu
