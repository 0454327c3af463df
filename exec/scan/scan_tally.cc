#include "exec/scan/scan_tally.h"

#include <algorithm>
#include <utility>

namespace drumlin {

void ScanTally::NoteChunk(size_t partition, size_t column, const ChunkRead& read) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = chunks_.try_emplace(partition * columns_ + column, true);
  if (is_new) {
    bytes_ += read.stored_bytes;
    bytes_from_cache_ += read.stored_bytes;
  }
  // Of two threads that want a chunk together, the one that did not read it may come here first.
  if (!read.from_cache && std::exchange(entry->second, false)) {
    bytes_from_cache_ -= read.stored_bytes;
  }
}

void ScanTally::NotePartition(size_t partition, bool from_statistics) {
  const std::scoped_lock lock(mutex_);
  partitions_.try_emplace(partition, true).first->second &= from_statistics;
}

void ScanTally::PutBytes(ScanProfile& profile) const {
  const std::scoped_lock lock(mutex_);
  profile.bytes_scanned = bytes_;
  profile.bytes_from_cache = bytes_from_cache_;
}

void ScanTally::PutPartitions(ScanProfile& profile) const {
  const std::scoped_lock lock(mutex_);
  profile.partitions_scanned = partitions_.size();
  profile.partitions_from_statistics =
      std::ranges::count_if(partitions_, [](const auto& entry) { return entry.second; });
}

}  // namespace drumlin
