// The options and outcomes of refreshing a read-only secondary, and of promoting one. Plain values.
// Each time is a TIMESTAMP_TZ's text.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace drumlin {

struct RefreshSettings {
  // Lets the refresh undo the target's commits that the source lacks, for good.
  bool discard_diverged = false;
  // Reports what would be copied and discarded, and changes nothing.
  bool dry_run = false;
};

// A commit that the target has and the source lacks.
struct DivergedCommit {
  int64_t version = 0;
  std::string committed_on;
  std::string statement_id;  // Empty if no statement made it.
  std::string statement;     // Its text, while the target's query history has that.
  std::vector<std::string> tables;
};

struct RefreshReport {
  std::string source;
  std::string target;
  std::string group;  // Empty where none names the target.
  int64_t epoch = 0;
  // The refresh point: the source's last commit when it was read, and the time of that reading.
  int64_t version = 0;
  std::string primary_snapshot_time;
  uint64_t commits = 0;  // Those that the target lacked.
  uint64_t tables = 0;
  // Partition files: copied now, taken over from an interrupted refresh, and there already.
  uint64_t files_copied = 0;
  uint64_t bytes_copied = 0;
  uint64_t files_resumed = 0;
  uint64_t files_present = 0;
  bool failed_back = false;  // The target was a primary until now.
  // Those that were discarded, oldest first.
  std::vector<DivergedCommit> diverged;
  bool snapshot_uploaded = false;  // Of the target's catalog, to its remote store.
  // Why a scheduled refresh failed. Any other throws.
  std::string error;
};

struct PromotionReport {
  std::string folder;
  std::string former_primary;
  int64_t epoch = 0;
  // The last refresh point. Whatever the former primary committed after it is not here.
  int64_t version = 0;
  std::string primary_snapshot_time;
  double lag_seconds = 0;
};

}  // namespace drumlin
