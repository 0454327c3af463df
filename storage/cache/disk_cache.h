// The stored bytes of a remote store's chunks, one file each, in a local folder. A file's time of
// modification is that of its last use. Nothing is synced, as the catalog's checksum vouches for
// whatever is read, and no trouble with the disk is an error: the chunk is then not kept.
// Safe from any thread, and beside other processes.
#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <string>

#include "storage/cache/chunk_location.h"
#include "storage/posix_file.h"

namespace drumlin {

class DiskCache {
 public:
  // With an empty `folder` it does nothing. A file counts as a whole number of 4 KiB blocks.
  DiskCache(std::string folder, uint64_t limit_bytes)
      : folder_(std::move(folder)), limit_bytes_(limit_bytes) {}

  // Without reading it, so Get may still miss.
  bool Has(const ChunkLocation& chunk) const;
  // Empty unless its file is there and sound.
  std::optional<Buffer> Get(const ChunkLocation& chunk) const;
  // Evicts the least recently used, if it must. It mends a damaged file.
  void Put(const ChunkLocation& chunk, std::span<const uint8_t> stored);

  // False if some chunk is left.
  bool Clear();
  uint64_t held_bytes() const;

 private:
  bool IsOn() const { return !folder_.empty() && limit_bytes_ > 0; }
  std::string PathOf(const ChunkLocation& chunk) const;
  std::string UsagePath() const { return folder_ + "/usage"; }
  // The file that counts the others, locked. Empty if another process will not let go of it.
  std::optional<PosixFile> LockUsage();
  // Counts a file of that size and makes it, for the caller to fill. False if there is no room.
  bool Allot(const std::string& path, uint64_t bytes);

  const std::string folder_;
  const uint64_t limit_bytes_;
  // Threads queue here, and not by polling the file's lock.
  std::mutex mutex_;
  std::chrono::steady_clock::time_point next_wait_;
};

}  // namespace drumlin
