// The options and outcomes of reclustering, of freeing a database's expired files, and of
// recovering a table. Plain values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "drumlin/replication.h"  // IWYU pragma: export

namespace drumlin {

struct ReclusterSettings {
  // The most stored bytes to rewrite. Empty: as many as it takes.
  std::optional<uint64_t> budget_bytes;
};

// The rewriting of one table's partitions, which changes no row.
struct ReclusterReport {
  std::string table;
  std::string key;  // Empty where a table without one had its small partitions merged.
  uint64_t rows_rewritten = 0;
  uint64_t bytes_rewritten = 0;  // The stored size of the partitions that were replaced.
  uint64_t partitions_removed = 0;
  uint64_t partitions_added = 0;
  double depth_before = 0;
  double depth_after = 0;
  double cpu_seconds = 0;
  double credits_used = 0;
  // Work is left, for want of budget or because a writer held the table or changed the same rows.
  bool stopped_by_budget = false;
  bool stopped_by_writer = false;
};

struct MaintenanceReport {
  // Partition files, and their size. They include the orphans.
  uint64_t files_deleted = 0;
  uint64_t bytes_deleted = 0;
  // Files that a crashed write left behind, which no table ever held.
  uint64_t orphans_deleted = 0;
  // Expired files that a running query, an open result or a transaction may still read. A later
  // run deletes them.
  uint64_t files_in_use = 0;
  uint64_t bytes_in_use = 0;
  // Dropped tables, and temporary ones whose session has ended, that are now gone for good.
  uint64_t tables_purged = 0;
  // Entries of the result cache that had expired. They are not among the files above.
  uint64_t cached_results_deleted = 0;
  // The version of the catalog snapshot that went to the remote store. Empty where there is no such
  // store, or its newest snapshot was up to date.
  std::optional<int64_t> snapshot_version;
  // Names in data/ that Drumlin did not write, and so left alone.
  std::vector<std::string> foreign_files;
  // One for each table in which something was rewritten.
  std::vector<ReclusterReport> rewrites;
  // One for each group whose schedule was due.
  std::vector<RefreshReport> refreshes;
};

struct RecoveryReport {
  std::string statement_id;
  std::string table;  // The new one.
  // The version of the source that it holds, and when that was committed, as a TIMESTAMP_TZ's text.
  int64_t version = 0;
  std::string committed_on;
  uint64_t rows = 0;
  uint64_t partitions = 0;
  uint64_t stored_bytes = 0;  // Shared with the source, not copied.
};

}  // namespace drumlin
