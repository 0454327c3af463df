// What a query read, skipped and produced.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "planner/plan.h"

namespace drumlin {

// One top-level term of a scan's filter, or the running bound of a top-k.
struct FilterProfile {
  std::string text;
  // Partitions that it rules out. One that two terms rule out counts for both.
  uint64_t partitions_pruned = 0;
  // Blocks of scanned partitions that it ruled out from their bounds, before another term did.
  uint64_t blocks_pruned = 0;
  uint64_t rows_in = 0;
  uint64_t rows_out = 0;
};

// Partitions of a scan that were placed together, on a device or on the CPU.
struct Placement {
  std::string device;
  std::string reason;
  uint64_t partitions = 0;
  uint64_t bytes = 0;  // Encoded, of the columns that are read.
  uint64_t bytes_copied = 0;
};

struct ScanProfile {
  const Plan* plan = nullptr;
  std::string table;
  uint64_t partitions_total = 0;
  uint64_t partitions_scanned = 0;          // Not ruled out, and reached before any LIMIT was met.
  uint64_t partitions_from_statistics = 0;  // Those of them that were answered unread.
  uint64_t bytes_scanned = 0;               // The stored size of every chunk that was used.
  uint64_t bytes_from_cache = 0;
  std::vector<FilterProfile> filters;
  std::vector<Placement> batches;  // Empty unless the query may use a device.
};

struct StepProfile {
  const Plan* plan = nullptr;
  uint64_t rows = 0;   // That it gave.
  std::string method;  // Such as "dense array of 6 slots"; often empty.
};

struct QueryProfile {
  std::vector<ScanProfile> scans;
  std::vector<StepProfile> steps;
};

}  // namespace drumlin
