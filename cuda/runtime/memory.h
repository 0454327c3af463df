// Device memory under a limit. The driver's allocations are slow and stop the device, so it takes a
// few slabs, each as large as all before it, and cuts blocks from those. Safe from any thread.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "cuda/runtime/driver.h"

namespace drumlin::gpu {

constexpr size_t Aligned(size_t bytes) {
  return (bytes + kDeviceAlignment - 1) / kDeviceAlignment * kDeviceAlignment;
}

// Wishes that put blocks side by side, so that one transfer can fill them.
struct Neighbours {
  const uint8_t* previous_end = nullptr;
  size_t following_bytes = 0;
};

class Memory : public std::enable_shared_from_this<Memory> {
 public:
  Memory(std::shared_ptr<Driver> driver, uint64_t limit_bytes);

  uint64_t limit_bytes() const { return limit_bytes_; }

  // Null if it does not fit. A dropped block is free at once, so no queued work may still use it.
  Block TryAllocate(size_t bytes, const Neighbours& neighbours = {});

  // A size that the driver has refused is not asked for again until this call.
  void ForgetRefusals();

 private:
  using Ranges = std::map<uint8_t*, size_t, std::less<>>;

  struct Slab {
    Block block;
    size_t bytes = 0;
  };

  uint8_t* Take(size_t bytes, const Neighbours& neighbours);
  Ranges::iterator FindRange(size_t bytes, const Neighbours& neighbours);
  bool Grow(size_t bytes);
  bool IsEmpty(const Slab& slab) const;
  void ReleaseEmptySlabs();
  void Free(uint8_t* data, size_t bytes);
  void AddRange(uint8_t* data, size_t bytes);
  void RemoveRange(Ranges::iterator range);

  const std::shared_ptr<Driver> driver_;
  const uint64_t limit_bytes_;

  std::mutex mutex_;
  std::map<uint8_t*, Slab> slabs_;
  uint64_t reserved_bytes_ = 0;
  size_t refused_bytes_ = SIZE_MAX;
  // The free ranges, twice. None spans two slabs, and no two of one slab touch.
  Ranges by_address_;
  std::set<std::pair<size_t, uint8_t*>> by_size_;
};

}  // namespace drumlin::gpu
