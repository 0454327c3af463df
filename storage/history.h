// Commits, and points in a DB's past. Plain values: safe to share.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace drumlin {

struct CommitRecord {
  int64_t version = 0;       // From one counter for the whole DB, starting at 1.
  int64_t time_micros = 0;   // Later than that of every earlier version, whatever the clock does.
  std::string statement_id;  // The first of its statements', or empty.
};

// The DB once every commit up to `version` was made.
struct Moment {
  int64_t version = 0;
  // What is held against a table's retention. Without it, the moment is valid for as long as the
  // table's rows of that version are: until its next change leaves the retention.
  std::optional<int64_t> time_micros;
};

// How far back a read may go.
enum class Reach : uint8_t {
  kRetention,  // Time Travel.
  kUnpurged,   // All that maintenance has left: for streams, and recovery from the fail-safe.
};

// A table after one commit that changed it.
struct TableVersionSummary {
  CommitRecord commit;
  uint64_t rows = 0;
  uint64_t partitions = 0;
  uint64_t stored_bytes = 0;
  bool changed_rows = false;  // As for TableSummary::rows_version.
  bool layout_only = false;   // It moved rows between partitions, and changed none.
  bool is_absent = false;     // No refresh brought its files, so it cannot be read.
};

}  // namespace drumlin
