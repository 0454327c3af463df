// The threads, the memory and the device that a process, and each warehouse in it, may use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "engine/warehouses/process_device.h"
#include "storage/catalog/warehouses.h"

namespace drumlin {

// Operators keep state for each thread, so a wild number would exhaust memory before doing work.
inline constexpr size_t kMaxThreads = 1024;
// Below this, not even one batch of rows fits.
inline constexpr uint64_t kMinMemoryLimitBytes = uint64_t{1} << 20;

struct Capacity {
  size_t threads = 0;
  uint64_t memory_bytes = 0;
  uint64_t disk_cache_bytes = 0;
};

// What an open database may give any one warehouse. Immutable: safe to share between threads.
class ProcessCapacity {
 public:
  // Throws kUsage for threads or memory that are out of range.
  explicit ProcessCapacity(const DatabaseOptions& options);
  ~ProcessCapacity();

  Capacity Grant(const WarehouseResources& asked) const;
  const ProcessDevice& device() const { return device_; }

 private:
  class ExtraThreads;

  std::unique_ptr<ExtraThreads> extra_threads_;
  size_t threads_;
  uint64_t memory_bytes_;
  ProcessDevice device_;
};

}  // namespace drumlin
