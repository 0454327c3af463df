// Where a scan's partitions ran, in a bounded number of entries. One thread at a time.
#pragma once

#include "exec/scan/scan_placer.h"

namespace drumlin {

class PlacementLog {
 public:
  // So many entries stand for one batch each. Later batches join the last that is like them.
  static constexpr size_t kListedBatches = 32;
  // Beyond this, new reasons share one entry for each device.
  static constexpr size_t kMaxEntries = 48;

  void Add(Placement batch);
  const std::vector<Placement>& entries() const { return entries_; }

 private:
  bool Join(const Placement& batch);

  std::vector<Placement> entries_;
};

}  // namespace drumlin
