// The chunks most recently used, up to a number of bytes. Files never change, so nothing in it goes
// stale. Safe from any thread.
#pragma once

#include <atomic>
#include <cstring>
#include <functional>
#include <future>
#include <list>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "storage/file_id.h"
#include "storage/table_snapshot.h"

namespace drumlin {

class ChunkCache {
 public:
  struct Key {
    FileId file;
    uint32_t column_id = 0;
    Type type;  // As it is read, which may be wider than it is stored.

    friend bool operator==(const Key&, const Key&) = default;
  };

  explicit ChunkCache(size_t limit_bytes) : limit_bytes_(limit_bytes) {}

  // On a miss, calls `read` with no lock held. Threads that miss the same key meanwhile wait for
  // that call, and share its result or its error. Errors are not kept.
  ChunkRead Get(const Key& key, const std::function<ChunkRead()>& read);

  // Null on a miss. A hit does not count as a use, so one pass over a table displaces nothing.
  std::shared_ptr<const Chunk> Peek(const Key& key) const;

  // As DataCache's.
  void GiveWay(size_t bytes) noexcept;
  void TakeBack(size_t bytes) noexcept { given_bytes_ -= bytes; }

  void Clear();
  size_t held_bytes() const { return held_bytes_; }

 private:
  struct Entry {
    Key key;
    ChunkRead read;
    size_t bytes = 0;
  };
  using Entries = std::list<Entry>;

  struct KeyHash {
    // A file's id is random already.
    size_t operator()(const Key& key) const noexcept {
      size_t bits = 0;
      std::memcpy(&bits, key.file.bytes.data(), sizeof bits);
      return bits + key.column_id;
    }
  };

  ChunkRead Miss(const Key& key, const std::function<ChunkRead()>& read,
                 std::unique_lock<std::mutex> lock);
  // These return what they evict, for the caller to free once the lock is released.
  Entries Insert(const Key& key, const ChunkRead& read);
  Entries Trim() noexcept;
  bool IsOverBound() const { return held_bytes_ > 0 && held_bytes_ + given_bytes_ > limit_bytes_; }

  const size_t limit_bytes_;
  mutable std::mutex mutex_;
  std::atomic<size_t> held_bytes_ = 0;  // Changed only under the lock.
  std::atomic<size_t> given_bytes_ = 0;
  Entries entries_;  // Most recently used first.
  std::unordered_map<Key, Entries::iterator, KeyHash> index_;
  std::unordered_map<Key, std::shared_future<ChunkRead>, KeyHash> being_read_;
};

}  // namespace drumlin
