// Maintenance of a DB with a remote store, where the catalog's snapshot comes before any deletion:
// a restore then finds every file that the newest snapshot lists. One thread at a time.
#pragma once

#include <memory>
#include <optional>

#include "engine/remote/fence.h"
#include "storage/maintenance/maintenance.h"

namespace drumlin {

class RemoteMaintenance {
 public:
  // Null for a local DB. Throws kIo unless the folder owns its store and is not behind it.
  static std::unique_ptr<RemoteMaintenance> Begin(Storage& storage);

  RemoteMaintenance(Storage& storage, const StorePrefix& prefix);

  // For MaintainDb. Uploads a snapshot unless the newest is the same and nothing will be deleted.
  // Gives the version that it uploaded.
  std::optional<int64_t> SaveCatalog(bool will_delete);
  // Uploads a snapshot, removes all others, and gives their number.
  size_t ReplaceAllSnapshots();

 private:
  const DbFolder& folder_;
  const std::shared_ptr<Fence> fence_;
  const std::shared_ptr<Store> snapshots_;
};

// Throws kIo where the newest snapshot is of a later version than the catalog, which is then an old
// copy and would take the files of later commits for orphans. Those of generations before
// `least_generation` do not count.
void RequireCatalogIsCurrent(CatalogFile& catalog, const StorePrefix& prefix,
                             uint64_t least_generation);

}  // namespace drumlin
