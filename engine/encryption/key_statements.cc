#include "engine/encryption/key_statements.h"

#include <oneapi/tbb/parallel_for_each.h>

#include "core/error.h"
#include "engine/encryption/old_key_copies.h"
#include "engine/remote/remote_maintenance.h"
#include "engine/results/result_cache.h"
#include "engine/system/recluster_log.h"
#include "storage/cache/dropped_caches.h"
#include "storage/catalog/key_changes.h"
#include "storage/maintenance/rekey.h"
#include "storage/maintenance/retired_files.h"

namespace drumlin {
namespace {

// Refuses, before anything has changed, what could not be finished.
MaintenanceLock LockForKeys(StatementRun& run) {
  Storage& storage = run.storage();
  run.engine().RequireDatabase();
  storage.catalog().PrepareForWriting();
  if (!storage.catalog().keys().is_encrypted()) {
    Fail(ErrorKind::kIo, "{} is not encrypted, so it has no keys to change", storage.folder());
  }
  MaintenanceLock lock(storage, LockMode::kExclusive, [&run] { run.ThrowIfCancelled(); });
  RemoteMaintenance::Begin(storage);
  return lock;
}

// Gives the fingerprint of the key before.
std::string CommitRootKey(StatementRun& run, const std::shared_ptr<const RootKey>& root) {
  CatalogFile& catalog = run.storage().catalog();
  CatalogFile::Transaction transaction = catalog.BeginWrite();
  const std::shared_ptr<const RootKey> old = catalog.keys().RequireRootInForce(transaction.sql());
  if (old->key != root->key) ChangeRootKey(transaction.sql(), *root);
  transaction.Commit();
  run.MarkCommitted();
  catalog.keys().set_root(root);
  return old->key.Fingerprint();
}

void DeleteRetiredFiles(StatementRun& run, RekeyReport& report) {
  const RetiredFiles retired(run.storage().catalog());
  run.Execute([&] {
    tbb::parallel_for_each(retired.unused(), [&](const RetiredFile& file) {
      run.ThrowIfCancelled();
      run.storage().store().Remove(file.name.PartitionName());
    });
  });
  retired.Forget();
  report.files_in_use = retired.files_in_use();
  report.bytes_in_use = retired.bytes_in_use();
}

void RekeySideFiles(Engine& engine) {
  CatalogFile& catalog = engine.storage().catalog();
  catalog.BeginRead();  // From here on, this process seals under the new key.
  engine.history().Reseal();
  ResealReclusterLog(catalog);
  engine.results().store.Clear();
  ClearDiskCaches(catalog.folder());
}

}  // namespace

KeyRotationReport RotateRootKey(StatementRun& run, const std::string& new_key_file) {
  const std::shared_ptr<const RootKey> root = ReadKeyFile(new_key_file);
  if (root == nullptr) Fail(ErrorKind::kUsage, "the new key file's name is empty");
  const MaintenanceLock lock = LockForKeys(run);
  KeyRotationReport report{.old_fingerprint = CommitRootKey(run, root),
                           .fingerprint = root->key.Fingerprint()};
  try {
    report.snapshots_deleted = RemoveOldKeyCopies(run.storage());
  } catch (const Error& error) {
    Fail(error.kind(),
         "{} now has the key in {}, but the old key still opens copies of its catalog, so keep "
         "both and rotate again: {}",
         run.storage().folder(), root->path, error.what());
  }
  return report;
}

RekeyReport RekeyDatabase(StatementRun& run) {
  if (run.session().transaction.is_open()) {
    Fail(ErrorKind::kUsage, "a rekey cannot be part of a transaction; COMMIT or ROLLBACK first");
  }
  const MaintenanceLock lock = LockForKeys(run);
  Storage& storage = run.storage();
  Rekey rekey(storage);
  RekeyReport report{.resumed = rekey.resumed()};
  while (rekey.has_files_left()) {
    run.Execute([&] {
      rekey.RewriteBatch(run.memory(),
                         [&run](uint64_t done, uint64_t all) { run.ReportFraction(done, all); });
    });
    // A remote store's files must outlast the snapshots that list them.
    if (!storage.store().IsRemote()) DeleteRetiredFiles(run, report);
  }
  RekeySideFiles(run.engine());
  // SQLite leaves copies of the rows that it moves in the unused parts of pages.
  SqliteConnection(storage.catalog().folder().catalog(), SqliteAccess::kReadWrite).Run("VACUUM");
  rekey.Finish();
  RemoveOldKeyCopies(storage);
  DeleteRetiredFiles(run, report);
  report.files_rewritten = rekey.files_rewritten();
  report.bytes_rewritten = rekey.bytes_rewritten();
  return report;
}

}  // namespace drumlin
