// Gets the stored bytes of a remote store's chunks, through the disk cache. Chunks that are asked
// for ahead are merged into few requests, which run on threads of their own, as they mostly wait.
// Safe from any thread.
#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <list>
#include <map>

#include "storage/cache/chunk_cache.h"
#include "storage/cache/disk_cache.h"
#include "storage/catalog/fork_guard.h"
#include "storage/store.h"

namespace drumlin {

class Fetcher {
 public:
  struct Stored {
    Buffer bytes;  // Damaged only if the store's are.
    bool from_disk = false;
  };

  // `memory` gives way to what is fetched and not yet read. Chunks that are needed only soon are
  // refused where that would pass `ahead_bytes`.
  Fetcher(ChunkCache& memory, DiskCache& disk, size_t ahead_bytes)
      : memory_(memory), disk_(disk), ahead_bytes_(ahead_bytes) {}
  ~Fetcher();

  // As TableSnapshot::Prefetch, for chunks of one file. The result keeps `owner` alive, which must
  // keep this Fetcher and `store` alive.
  Prefetched Start(const Store& store, std::vector<ChunkLocation> chunks, Need need,
                   std::shared_ptr<const void> owner);

  // From the request that has it, or else the disk, or else a request of its own.
  Stored Read(const Store& store, const ChunkLocation& chunk);

 private:
  struct Request;
  struct Requests;
  using Key = std::pair<decltype(FileId::bytes), uint32_t>;

  static Key KeyOf(const ChunkLocation& chunk) { return {chunk.file.bytes, chunk.column_id}; }
  // Empty if no request has it, or if it came damaged.
  std::optional<Buffer> Take(const ChunkLocation& chunk);
  // The rest are called with the lock held, and Run lets go of it meanwhile.
  std::shared_ptr<Request> Find(const ChunkLocation& chunk) const;
  void Enqueue(Request& request, Need need);
  void Run(Request& request, std::unique_lock<std::mutex>& lock);
  void Forget(Request& request);

  ChunkCache& memory_;
  DiskCache& disk_;
  const size_t ahead_bytes_;
  const OwningProcess process_;

  std::mutex mutex_;
  std::condition_variable finished_;
  std::map<Key, Request*> requests_;
  std::deque<Request*> queue_;
  size_t held_bytes_ = 0;
  size_t working_threads_ = 0;
  // Each ends once the queue is empty.
  std::unique_ptr<std::list<std::future<void>>> threads_ =
      std::make_unique<std::list<std::future<void>>>();
};

}  // namespace drumlin
