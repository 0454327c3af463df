// Deletes the files that nothing needs any more. Safe from any thread, and beside other processes.
//
//   1. Commit each table's purge horizon. From then on no new reader gets a version before it.
//   2. Read the reader leases, which show the readers that came in time.
//   3. Commit the removal of the catalog's rows that neither needs.
//   4. Delete their files: at once, or on a remote store after a snapshot of the catalog.
//
// A run that is killed after any step leaves work that the next one finds: rows behind a horizon,
// or orphans.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "storage/db_folder.h"
#include "storage/posix_file.h"
#include "storage/storage.h"

namespace drumlin {

// While it lives, no run of maintenance is at work on the DB but the holder's. Runs hold it
// exclusively; a check of all files shares it.
class MaintenanceLock {
 public:
  // `interrupt` is called while it waits, and may throw.
  MaintenanceLock(const Storage& storage, LockMode mode, const std::function<void()>& interrupt);
  MaintenanceLock(const DbFolder& folder, LockMode mode, const std::function<void()>& interrupt);

 private:
  std::optional<PosixFile> folder_;
};

// What a run did. The public MaintenanceReport has the same fields, and explains them.
struct MaintenanceFindings {
  uint64_t files_deleted = 0;
  uint64_t bytes_deleted = 0;
  uint64_t orphans_deleted = 0;
  uint64_t files_in_use = 0;
  uint64_t bytes_in_use = 0;
  uint64_t tables_purged = 0;
  std::vector<std::string> foreign_files;
};

// The DB must exist. `on_progress` gets the work done and its total, which is 0 while it is
// unknown, and may throw to stop the run. A catalog that is damaged throws before any change.
// `save_catalog`, if given, is called once, under the lock: after the catalog has let go of all
// the files that the run deletes, and before the first of them is deleted.
MaintenanceFindings MaintainDb(Storage& storage,
                               const std::function<void(uint64_t, uint64_t)>& on_progress,
                               const std::function<void(bool will_delete)>& save_catalog = {});

}  // namespace drumlin
