// Puts all that a DB's catalog and partition files hold under new keys. A file keeps its row, id
// and size, and gets a new name, so no version changes. Each step commits, and a run that is killed
// leaves work that the next one finds: files whose table key is under an earlier database key.
// One thread at a time, under the exclusive maintenance lock.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/memory_budget.h"
#include "storage/storage.h"

namespace drumlin {

class Rekey {
 public:
  // Commits a new database key, unless it takes up a run that was interrupted.
  explicit Rekey(Storage& storage);

  bool resumed() const { return resumed_; }
  bool has_files_left() const { return next_ < files_.size(); }
  uint64_t files_rewritten() const { return next_; }
  uint64_t bytes_rewritten() const { return done_bytes_; }

  // Rewrites some files in the calling thread's oneTBB arena, and retires the old ones.
  // `on_progress` gets the bytes done and their total, one call at a time, and may throw.
  void RewriteBatch(MemoryBudget& memory,
                    const std::function<void(uint64_t, uint64_t)>& on_progress);

  // Once no file is left. It drops the old table keys.
  void Finish();

 private:
  struct File {
    int64_t id = 0;
    int64_t owner_table_id = 0;
    uint64_t bytes = 0;
  };

  std::span<const File> NextBatch() const;

  Storage& storage_;
  bool resumed_ = false;
  std::vector<File> files_;
  size_t next_ = 0;
  uint64_t total_bytes_ = 0;
  uint64_t done_bytes_ = 0;
};

}  // namespace drumlin
