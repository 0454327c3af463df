// What one statement read and skipped, and how long it took. Plain values.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace drumlin {

// One top-level term of a scan's filter, or the running bound of an ORDER BY with a LIMIT.
struct PredicateProfile {
  std::string text;
  // Partitions that it rules out. One that two predicates rule out counts for both.
  uint64_t partitions_pruned = 0;
  // Blocks of scanned partitions that it ruled out from their bounds, before another did.
  uint64_t blocks_pruned = 0;
  // The rows that it was evaluated on, and those of them that it kept.
  uint64_t rows_in = 0;
  uint64_t rows_out = 0;
};

struct ScanCounts {
  uint64_t partitions_total = 0;
  uint64_t partitions_scanned = 0;          // Those that pruning did not rule out.
  uint64_t partitions_from_statistics = 0;  // Those of them that were answered unread.
  uint64_t bytes_scanned = 0;               // As stored, whether or not a cache held them.
  uint64_t bytes_from_cache = 0;
};

// Partitions of a scan that were placed together, on a device or on the CPU.
struct BatchProfile {
  std::string device;  // "cpu", "cuda" or "cuda-host".
  std::string reason;  // In words that may change.
  uint64_t partitions = 0;
  uint64_t bytes = 0;         // As stored, of the columns that are read.
  uint64_t bytes_copied = 0;  // To the device, still encoded but without LZ4 or zstd.
};

struct TableProfile : ScanCounts {
  std::string table;
  std::vector<PredicateProfile> predicates;
  std::vector<BatchProfile> batches;  // Empty unless the statement may use a device.
};

// What one worker of a cluster did. A task that was run twice counts once.
struct WorkerProfile {
  std::string address;
  uint64_t bytes_scanned = 0;
  uint64_t bytes_from_cache = 0;
  uint64_t tasks = 0;
  // Those of its tasks that were meant for another worker, and the bytes that they scanned.
  uint64_t tasks_stolen = 0;
  uint64_t bytes_stolen = 0;
};

// The counts are sums over `scans`.
struct StatementProfile : ScanCounts {
  double percentage_scanned_from_cache = 0;  // From 0 to 100.
  // What did not fit in memory, as written.
  uint64_t bytes_spilled_to_local_storage = 0;
  uint64_t bytes_spilled_to_remote_storage = 0;
  bool result_reused = false;
  double elapsed_ms = 0;  // From the start of parsing to the last row.
  std::string warehouse;  // Empty if the session's had been dropped.
  std::string device;
  std::string simd_target;
  std::vector<TableProfile> scans;
  bool on_cluster = false;  // Whether the connection had one, even if no task was needed.
  // By address. Once the statement has a task, the idle ones are listed too.
  std::vector<WorkerProfile> workers;
};

}  // namespace drumlin
