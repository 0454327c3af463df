#include "cuda/runtime/chunk_cache.h"

#include <algorithm>

namespace drumlin::gpu {

size_t ChunkIdHash::operator()(const ChunkId& id) const {
  uint64_t hash = 0;
  for (const uint64_t word : id) hash = (hash ^ (hash >> 32) ^ word) * 0x9E3779B97F4A7C15;
  return hash;
}

bool CacheSet::EvictOne() {
  const std::lock_guard lock(mutex_);
  ChunkCache* owner = nullptr;
  ChunkCache::Entries::iterator oldest;
  for (ChunkCache* cache : caches_) {
    // A new holder needs the lock, so a count of one stays one.
    const auto idle = std::ranges::find_if(
        cache->entries_, [](const auto& entry) { return entry.chunk.use_count() == 1; });
    if (idle != cache->entries_.end() && (owner == nullptr || idle->used_at < oldest->used_at)) {
      owner = cache;
      oldest = idle;
    }
  }
  if (owner != nullptr) owner->Erase(oldest);
  return owner != nullptr;
}

void CacheSet::Clear() {
  const std::lock_guard lock(mutex_);
  for (ChunkCache* cache : caches_) cache->ShrinkTo(0);
}

ChunkCache::ChunkCache(std::shared_ptr<CacheSet> set, uint64_t limit_bytes)
    : set_(std::move(set)), limit_bytes_(limit_bytes) {
  const std::lock_guard lock(set_->mutex_);
  set_->caches_.push_back(this);
}

ChunkCache::~ChunkCache() {
  const std::lock_guard lock(set_->mutex_);
  ShrinkTo(0);
  std::erase(set_->caches_, this);
}

bool ChunkCache::Holds(const ChunkId& id) const {
  const std::lock_guard lock(set_->mutex_);
  return by_id_.contains(id);
}

uint64_t ChunkCache::held_bytes() const {
  const std::lock_guard lock(set_->mutex_);
  return held_bytes_;
}

void ChunkCache::Clear() {
  const std::lock_guard lock(set_->mutex_);
  ShrinkTo(0);
}

std::vector<DeviceChunkPtr> ChunkCache::Find(const Batch& batch) {
  std::vector<DeviceChunkPtr> found;
  const std::lock_guard lock(set_->mutex_);
  for (const Partition& partition : batch) {
    for (const HostChunk& chunk : partition.chunks) {
      const auto place = chunk.id ? by_id_.find(*chunk.id) : by_id_.end();
      if (place == by_id_.end()) {
        found.emplace_back();
        continue;
      }
      place->second->used_at = ++set_->clock_;
      entries_.splice(entries_.end(), entries_, place->second);
      found.push_back(place->second->chunk);
    }
  }
  return found;
}

void ChunkCache::Insert(std::span<const DeviceChunkPtr> chunks) {
  const std::lock_guard lock(set_->mutex_);
  for (const DeviceChunkPtr& chunk : chunks) {
    if (!chunk->id || chunk->bytes > limit_bytes_ || by_id_.contains(*chunk->id)) continue;
    ShrinkTo(limit_bytes_ - chunk->bytes);
    const auto entry = entries_.insert(entries_.end(), {chunk, ++set_->clock_});
    held_bytes_ += chunk->bytes;
    by_id_.emplace(*chunk->id, entry);
  }
}

void ChunkCache::Erase(Entries::iterator entry) {
  held_bytes_ -= entry->chunk->bytes;
  by_id_.erase(*entry->chunk->id);
  entries_.erase(entry);
}

void ChunkCache::ShrinkTo(uint64_t bytes) {
  while (held_bytes_ > bytes) Erase(entries_.begin());
}

}  // namespace drumlin::gpu
