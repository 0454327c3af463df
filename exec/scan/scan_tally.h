// The partitions and chunks of one table that have been used, each counted once however many
// threads or queries used it. Safe from any thread.
#pragma once

#include <mutex>
#include <unordered_map>

#include "exec/profile.h"
#include "storage/table_snapshot.h"

namespace drumlin {

class ScanTally {
 public:
  explicit ScanTally(const TableSnapshot& table) : columns_(table.schema().size()) {}

  void NoteChunk(size_t partition, size_t column, const ChunkRead& read);
  void NotePartition(size_t partition, bool from_statistics);

  // Each sets its counts of `profile`.
  void PutBytes(ScanProfile& profile) const;
  void PutPartitions(ScanProfile& profile) const;

 private:
  const size_t columns_;

  mutable std::mutex mutex_;
  // Whether each chunk came from the cache, and each partition from statistics, every time.
  std::unordered_map<uint64_t, bool> chunks_;
  std::unordered_map<size_t, bool> partitions_;
  uint64_t bytes_ = 0;
  uint64_t bytes_from_cache_ = 0;
};

}  // namespace drumlin
