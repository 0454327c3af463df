// Makes one DB a read-only copy of another. Safe beside any other work on either, in any process.
//
//   1. Copy the source's catalog, which fixes the refresh point, and lease the files that it needs.
//   2. Commit the names of those that the target lacks, so that its maintenance spares them.
//   3. Copy and verify them, and sync them.
//   4. In one transaction of the target: check its epoch again, and merge the catalog.
//
// A run that ends before step 4 leaves the target's tables as they were, and files for the next.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/memory_budget.h"
#include "storage/replication/comparison.h"
#include "storage/replication/refresh_log.h"

namespace drumlin {

struct RefreshOptions {
  std::string group;  // Empty: the one that names the target, if any.
  bool dry_run = false;
  MemoryBudget* memory = nullptr;  // Required.
  // Each is required, and may throw to stop the run.
  // Gets the bytes done and their total, which is 0 while it is unknown.
  std::function<void(uint64_t, uint64_t)> on_progress;
  // Gets the target's commits that the source lacks, if there are any, before they are discarded.
  // It is called before the copying, and again within the transaction.
  std::function<void(const std::vector<UnmatchedCommit>&)> on_diverged;
  // Called after the commit, while the target's maintenance is still kept out.
  std::function<void()> after_commit;
};

// The public RefreshReport has most of these fields, and explains them.
struct RefreshFindings {
  RefreshRecord record;
  int64_t epoch = 0;
  uint64_t commits = 0;
  uint64_t tables = 0;
  uint64_t files_resumed = 0;
  uint64_t files_present = 0;
  bool failed_back = false;
  bool is_committed = false;
  std::vector<QualifiedName> streams_left_behind;
};

// The source must exist. `findings` brings the record's start, and says how far a run that throws
// has come.
void RefreshTarget(Storage& source, Storage& target, const RefreshOptions& options,
                   RefreshFindings& findings);

}  // namespace drumlin
