#include "engine/warehouses/capacity.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>

#include <algorithm>

#include "core/error.h"
#include "engine/machine_memory.h"
#include "storage/cache/data_cache.h"

namespace drumlin {
namespace {

// The rest is for the host program, the page cache and allocations too small to be counted.
constexpr double kDefaultMemoryShare = 0.75;
// As a general-purpose cloud machine has for each core.
constexpr uint64_t kSizeBytesPerThread = uint64_t{2} << 30;
// Keeps a damaged catalog's number from overflowing a shift.
constexpr uint64_t kMaxDoublings = 16;

constexpr auto kParallelism = tbb::global_control::max_allowed_parallelism;

uint64_t ChooseMemoryLimit(uint64_t requested_bytes) {
  if (requested_bytes == 0) {
    return static_cast<uint64_t>(static_cast<double>(UsableMemoryBytes()) * kDefaultMemoryShare);
  }
  if (requested_bytes < kMinMemoryLimitBytes) {
    Fail(ErrorKind::kUsage, "a memory limit of {} bytes is too low; the least is 1 MiB",
         requested_bytes);
  }
  return requested_bytes;
}

}  // namespace

// While it lives, oneTBB may start more threads than there are cores.
class ProcessCapacity::ExtraThreads {
 public:
  explicit ExtraThreads(size_t threads) : control_(kParallelism, threads) {}

 private:
  tbb::global_control control_;
};

ProcessCapacity::ProcessCapacity(const DatabaseOptions& options)
    : memory_bytes_(ChooseMemoryLimit(options.memory_limit_bytes)),
      device_(options.device, options.device_memory_limit_bytes) {
  const size_t threads = options.threads;
  if (threads > kMaxThreads) {
    Fail(ErrorKind::kUsage, "{} threads are too many; the most is {}", threads, kMaxThreads);
  }
  const auto cores = static_cast<size_t>(tbb::info::default_concurrency());
  if (threads > cores) extra_threads_ = std::make_unique<ExtraThreads>(threads);
  // oneTBB prints a warning for an arena above the process's bound, which the host may have set.
  threads_ =
      std::min(threads == 0 ? cores : threads, tbb::global_control::active_value(kParallelism));
}

ProcessCapacity::~ProcessCapacity() = default;

Capacity ProcessCapacity::Grant(const WarehouseResources& asked) const {
  uint64_t threads = threads_;
  uint64_t memory_bytes = memory_bytes_;
  if (asked.size) {
    threads = uint64_t{1} << std::min(*asked.size, kMaxDoublings);
    memory_bytes = threads * kSizeBytesPerThread;
  }
  return {.threads = std::clamp<size_t>(asked.threads.value_or(threads), 1, threads_),
          .memory_bytes = std::clamp(asked.memory_limit_bytes.value_or(memory_bytes),
                                     kMinMemoryLimitBytes, memory_bytes_),
          .disk_cache_bytes = asked.disk_cache_bytes.value_or(kDefaultDiskCacheBytes)};
}

}  // namespace drumlin
