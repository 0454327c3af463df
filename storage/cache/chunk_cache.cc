#include "storage/cache/chunk_cache.h"

#include <algorithm>

namespace drumlin {
namespace {

// List and index nodes and buffer padding, which outweigh a one-row chunk itself.
constexpr size_t kEntryOverheadBytes = 384;
// Bounds the work of one eviction when a statement holds thousands of chunks. The next goes on.
constexpr size_t kMaxSpared = 256;

}  // namespace

ChunkRead ChunkCache::Get(const Key& key, const std::function<ChunkRead()>& read) {
  std::unique_lock lock(mutex_);
  const auto found = index_.find(key);
  if (found == index_.end()) return Miss(key, read, std::move(lock));
  entries_.splice(entries_.begin(), entries_, found->second);
  return found->second->read;
}

std::shared_ptr<const Chunk> ChunkCache::Peek(const Key& key) const {
  const std::lock_guard lock(mutex_);
  const auto found = index_.find(key);
  return found != index_.end() ? found->second->read.chunk : nullptr;
}

ChunkRead ChunkCache::Miss(const Key& key, const std::function<ChunkRead()>& read,
                           std::unique_lock<std::mutex> lock) {
  if (const auto other = being_read_.find(key); other != being_read_.end()) {
    const std::shared_future<ChunkRead> result = other->second;
    lock.unlock();
    return result.get();
  }
  std::packaged_task<ChunkRead()> task(std::cref(read));
  const std::shared_future<ChunkRead> result = task.get_future().share();
  being_read_.emplace(key, result);
  lock.unlock();
  task();

  Entries evicted;
  lock.lock();
  being_read_.erase(key);
  evicted = Insert(key, result.get());
  lock.unlock();
  return result.get();
}

ChunkCache::Entries ChunkCache::Insert(const Key& key, const ChunkRead& read) {
  const size_t bytes = read.chunk->allocated_bytes() + kEntryOverheadBytes;
  if (bytes > limit_bytes_) return {};
  // Allocated apart, so that a failure leaves the list and its index in step.
  Entries added = {{key, {read.chunk, read.stored_bytes, /*from_cache=*/true}, bytes}};
  index_.emplace(key, added.begin());
  entries_.splice(entries_.begin(), added);
  held_bytes_ += bytes;
  return Trim();
}

ChunkCache::Entries ChunkCache::Trim() noexcept {
  Entries evicted;
  for (size_t spared = 0; IsOverBound() && spared < std::min(entries_.size(), kMaxSpared);) {
    if (entries_.back().read.chunk.use_count() > 1) {
      entries_.splice(entries_.begin(), entries_, std::prev(entries_.end()));
      ++spared;
      continue;
    }
    held_bytes_ -= entries_.back().bytes;
    index_.erase(entries_.back().key);
    evicted.splice(evicted.end(), entries_, std::prev(entries_.end()));
  }
  return evicted;
}

void ChunkCache::GiveWay(size_t bytes) noexcept {
  given_bytes_ += bytes;
  if (!IsOverBound()) return;
  Entries evicted;
  const std::lock_guard lock(mutex_);
  evicted = Trim();
}

void ChunkCache::Clear() {
  Entries evicted;
  const std::lock_guard lock(mutex_);
  index_.clear();
  evicted.swap(entries_);
  held_bytes_ = 0;
}

}  // namespace drumlin
