#include "engine/remote/remote_maintenance.h"

#include "core/error.h"
#include "drumlin/plain_text.h"
#include "engine/remote/catalog_snapshots.h"
#include "storage/catalog/catalog_file.h"
#include "storage/catalog/timeline.h"
#include "storage/replication/role.h"

namespace drumlin {

std::unique_ptr<RemoteMaintenance> RemoteMaintenance::Begin(Storage& storage) {
  const std::optional<StorePrefix> prefix = StorePrefix::Of(storage.catalog().folder());
  return prefix ? std::make_unique<RemoteMaintenance>(storage, *prefix) : nullptr;
}

RemoteMaintenance::RemoteMaintenance(Storage& storage, const StorePrefix& prefix)
    : folder_(storage.catalog().folder()),
      fence_(std::make_shared<Fence>(folder_, prefix)),
      snapshots_(BehindFence(prefix.snapshots, fence_)) {
  RequireCatalogIsCurrent(storage.catalog(), prefix, fence_->RequireOwner());
}

std::optional<int64_t> RemoteMaintenance::SaveCatalog(bool will_delete) {
  const CatalogImage image = CatalogImage::Of(folder_.catalog(), folder_.snapshot_scratch());
  if (!will_delete && image.IsNewestIn(*snapshots_)) return std::nullopt;
  image.Upload(*snapshots_, fence_->RequireOwner());
  RemoveOldSnapshots(*snapshots_);
  return image.version;
}

size_t RemoteMaintenance::ReplaceAllSnapshots() {
  CatalogImage::Of(folder_.catalog(), folder_.snapshot_scratch())
      .Upload(*snapshots_, fence_->RequireOwner());
  return RemoveOldSnapshots(*snapshots_, 1);
}

void RequireCatalogIsCurrent(CatalogFile& catalog, const StorePrefix& prefix,
                             uint64_t least_generation) {
  // In this order, as another run may commit and upload meanwhile.
  const std::vector<SnapshotName> names = ListSnapshots(*prefix.snapshots);
  if (names.empty() || names[0].generation < least_generation) return;
  const std::optional<CatalogFile::Transaction> transaction = catalog.BeginRead();
  const int64_t version = transaction ? LastCommit(transaction->sql()).version : 0;
  if (version >= names[0].version) return;
  // A refresh that discarded commits may have ended before it could upload its snapshot.
  if (transaction && LastDiscardedVersion(transaction->sql()) >= names[0].version) return;
  Fail(ErrorKind::kIo,
       "{0} is an old copy: it is at version {1}, and {2} has a snapshot of version {3}. Run "
       "`drumlin init NEW_FOLDER --store {4} --restore`",
       catalog.folder().path(), version, prefix.url, names[0].version, ShellWord(prefix.url));
}

}  // namespace drumlin
