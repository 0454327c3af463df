#include "exec/offload/placement_log.h"

#include <algorithm>

namespace drumlin {

void PlacementLog::Add(Placement batch) {
  // The CPU does not work in batches.
  const bool is_listed = batch.device != kCpuLabel && entries_.size() < kListedBatches;
  if (!is_listed && Join(batch)) return;
  if (entries_.size() >= kMaxEntries) {
    batch.reason = "other reasons";
    if (Join(batch)) return;
  }
  entries_.push_back(std::move(batch));
}

bool PlacementLog::Join(const Placement& batch) {
  const auto like = std::find_if(entries_.rbegin(), entries_.rend(), [&](const Placement& entry) {
    return entry.device == batch.device && entry.reason == batch.reason;
  });
  if (like == entries_.rend()) return false;
  like->partitions += batch.partitions;
  like->bytes += batch.bytes;
  like->bytes_copied += batch.bytes_copied;
  return true;
}

}  // namespace drumlin
