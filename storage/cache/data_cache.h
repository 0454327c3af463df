// The column chunks that one warehouse keeps: in memory, and on local disk if the store is remote.
// Files never change, so nothing in it goes stale. Safe from any thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace drumlin {

class ChunkCache;
class DiskCache;
class Fetcher;

inline constexpr uint64_t kDefaultDiskCacheBytes = uint64_t{16} << 30;

struct DataCacheOptions {
  // What it holds at most while it has given way to nobody.
  size_t memory_bytes = size_t{1} << 30;
  // Made by the first chunk of a remote store, and shared by all processes that name it. If it is
  // empty, or the bound is 0, nothing is kept on disk.
  std::string disk_folder;
  uint64_t disk_bytes = kDefaultDiskCacheBytes;
};

// The `disk_folder` of a warehouse, whose name may have any case and any characters.
std::string DiskCacheFolder(const std::string& db_folder, std::string_view warehouse);

class DataCache {
 public:
  // Touches no file, and starts no thread.
  explicit DataCache(const DataCacheOptions& options);
  ~DataCache();

  // Lowers the bound in memory by `bytes`, which a statement is about to use, and evicts down to
  // it. A chunk that a scan still holds would free nothing, so it stays counted and others go.
  // It takes a lock only if it must evict.
  void GiveWay(size_t bytes) noexcept;
  // Raises the bound again, by bytes that were given.
  void TakeBack(size_t bytes) noexcept;

  // Chunks in use live on. The disk keeps its chunks for the next process.
  void ClearMemory();
  // Memory and disk. False if the disk would not give up some chunk.
  bool Clear();

  size_t memory_bytes() const;
  // Of all processes. It reads a small file.
  uint64_t disk_bytes() const;

  // The layers, for the snapshots that read through them.
  ChunkCache& chunks() const { return *chunks_; }
  DiskCache& disk() const { return *disk_; }
  Fetcher& fetcher() const { return *fetcher_; }

 private:
  const std::unique_ptr<ChunkCache> chunks_;
  const std::unique_ptr<DiskCache> disk_;
  const std::unique_ptr<Fetcher> fetcher_;
};

}  // namespace drumlin
