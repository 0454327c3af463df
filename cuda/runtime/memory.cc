#include "cuda/runtime/memory.h"

#include <algorithm>

namespace drumlin::gpu {
namespace {

// Enough for most queries, and little enough to leave the GPU to other processes.
constexpr uint64_t kFirstSlabBytes = 256 << 20;

}  // namespace

Memory::Memory(std::shared_ptr<Driver> driver, uint64_t limit_bytes)
    : driver_(std::move(driver)), limit_bytes_(limit_bytes / kDeviceAlignment * kDeviceAlignment) {}

Block Memory::TryAllocate(size_t bytes, const Neighbours& neighbours) {
  if (bytes > limit_bytes_) return nullptr;
  bytes = Aligned(std::max<size_t>(bytes, 1));
  uint8_t* data = Take(bytes, neighbours);
  if (data == nullptr) return nullptr;
  driver_->Poison(data, bytes);
  return {data, [self = shared_from_this(), bytes](uint8_t* block) { self->Free(block, bytes); }};
}

void Memory::ForgetRefusals() {
  const std::lock_guard lock(mutex_);
  refused_bytes_ = SIZE_MAX;
}

uint8_t* Memory::Take(size_t bytes, const Neighbours& neighbours) {
  const std::lock_guard lock(mutex_);
  auto range = FindRange(bytes, neighbours);
  if (range == by_address_.end()) {
    if (!Grow(bytes)) return nullptr;
    range = FindRange(bytes, neighbours);
  }
  const auto [data, size] = *range;
  RemoveRange(range);
  if (size > bytes) AddRange(data + bytes, size - bytes);
  return data;
}

Memory::Ranges::iterator Memory::FindRange(size_t bytes, const Neighbours& neighbours) {
  const auto adjacent = by_address_.find(neighbours.previous_end);
  if (adjacent != by_address_.end() && adjacent->second >= bytes) return adjacent;
  for (const size_t wanted : {bytes + neighbours.following_bytes, bytes}) {
    const auto tightest = by_size_.lower_bound({wanted, nullptr});
    if (tightest != by_size_.end()) return by_address_.find(tightest->second);
  }
  return by_address_.end();
}

bool Memory::Grow(size_t bytes) {
  uint64_t empty_bytes = 0;
  for (const auto& [data, slab] : slabs_) empty_bytes += IsEmpty(slab) ? slab.bytes : 0;
  if (reserved_bytes_ - empty_bytes + bytes > limit_bytes_) return false;
  // Each is too small for this block, and their room can go into one that is not.
  ReleaseEmptySlabs();

  size_t size = std::min(std::max<uint64_t>({bytes, reserved_bytes_, kFirstSlabBytes}),
                         limit_bytes_ - reserved_bytes_);
  while (bytes < refused_bytes_) {
    if (size < refused_bytes_) {
      if (const Block block = driver_->Allocate(size)) {
        slabs_[block.get()] = {block, size};
        reserved_bytes_ += size;
        AddRange(block.get(), size);
        return true;
      }
      refused_bytes_ = size;
    }
    size = std::max(bytes, size / 2 / kDeviceAlignment * kDeviceAlignment);
  }
  return false;
}

bool Memory::IsEmpty(const Slab& slab) const {
  return by_size_.contains({slab.bytes, slab.block.get()});
}

void Memory::ReleaseEmptySlabs() {
  for (auto slab = slabs_.begin(); slab != slabs_.end();) {
    if (!IsEmpty(slab->second)) {
      ++slab;
      continue;
    }
    RemoveRange(by_address_.find(slab->first));
    reserved_bytes_ -= slab->second.bytes;
    refused_bytes_ = SIZE_MAX;
    slab = slabs_.erase(slab);
  }
}

void Memory::Free(uint8_t* data, size_t bytes) {
  driver_->Poison(data, bytes);
  const std::lock_guard lock(mutex_);
  const auto next = by_address_.find(data + bytes);
  if (next != by_address_.end() && !slabs_.contains(next->first)) {
    bytes += next->second;
    RemoveRange(next);
  }
  auto previous = by_address_.lower_bound(data);
  if (previous != by_address_.begin() && !slabs_.contains(data)) {
    --previous;
    if (previous->first + previous->second == data) {
      data = previous->first;
      bytes += previous->second;
      RemoveRange(previous);
    }
  }
  AddRange(data, bytes);
}

void Memory::AddRange(uint8_t* data, size_t bytes) {
  by_address_.emplace(data, bytes);
  by_size_.emplace(bytes, data);
}

void Memory::RemoveRange(Ranges::iterator range) {
  by_size_.erase({range->second, range->first});
  by_address_.erase(range);
}

}  // namespace drumlin::gpu
