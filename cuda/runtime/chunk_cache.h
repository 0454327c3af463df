// The chunks that stay on a device. A batch shares the chunks that it reads until its kernels are
// done, so leaving a cache never frees one under a kernel. Safe from any thread.
#pragma once

#include <list>
#include <mutex>
#include <unordered_map>

#include "cuda/runtime/driver.h"

namespace drumlin::gpu {

struct DeviceChunk {
  Block block;
  size_t bytes = 0;  // With its padding.
  std::optional<ChunkId> id;
  EventPtr ready;  // The end of its copy, which may be on another pass's stream.
};
using DeviceChunkPtr = std::shared_ptr<DeviceChunk>;

struct ChunkIdHash {
  size_t operator()(const ChunkId& id) const;
};

class ChunkCache;

// All the caches of one device, which share its memory.
class CacheSet {
 public:
  // Frees the least recently used chunk that no batch holds. False if there is none.
  bool EvictOne();
  void Clear();

 private:
  friend class ChunkCache;

  std::mutex mutex_;  // Also guards each cache.
  std::vector<ChunkCache*> caches_;
  uint64_t clock_ = 0;
};

class ChunkCache final : public Cache {
 public:
  ChunkCache(std::shared_ptr<CacheSet> set, uint64_t limit_bytes);
  ChunkCache(const ChunkCache&) = delete;
  ~ChunkCache() override;

  bool Holds(const ChunkId& id) const override;
  uint64_t held_bytes() const override;
  void Clear() override;

  bool BelongsTo(const CacheSet& set) const { return set_.get() == &set; }
  // One for each chunk of each partition in turn, null where it is absent. Counts as a use.
  std::vector<DeviceChunkPtr> Find(const Batch& batch);
  // Passes over those with no id, and those that it has.
  void Insert(std::span<const DeviceChunkPtr> chunks);

 private:
  friend class CacheSet;

  struct Entry {
    DeviceChunkPtr chunk;
    uint64_t used_at = 0;
  };
  using Entries = std::list<Entry>;

  void Erase(Entries::iterator entry);
  void ShrinkTo(uint64_t bytes);

  const std::shared_ptr<CacheSet> set_;
  const uint64_t limit_bytes_;
  uint64_t held_bytes_ = 0;
  Entries entries_;  // The least recently used first.
  std::unordered_map<ChunkId, Entries::iterator, ChunkIdHash> by_id_;
};

}  // namespace drumlin::gpu
