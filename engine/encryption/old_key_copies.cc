#include "engine/encryption/old_key_copies.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <chrono>
#include <thread>

#include "core/error.h"
#include "engine/remote/remote_maintenance.h"
#include "storage/catalog/catalog_file.h"
#include "storage/catalog/keyring.h"
#include "storage/replication/refresh_files.h"

namespace drumlin {
namespace {

// Those that a killed snapshot or refresh has left.
void RemoveScratchCopies(const DbFolder& folder) {
  RemoveFile(folder.snapshot_scratch());
  std::optional<PosixFile> turn = PosixFile::OpenIfPresent(RefreshLockPath(folder), O_RDONLY);
  if (turn && turn->TryLock(LockMode::kExclusive)) RemoveFile(RefreshScratchPath(folder));
}

// A checkpoint keeps writers out while it waits for readers, and a reader may be waiting for one
// of those writers. So each attempt is short, and the pause outlasts a waiting writer's sleep.
void EmptyLog(const std::string& catalog_path) {
  constexpr std::chrono::seconds kPatience{60};
  constexpr std::chrono::milliseconds kAttempt{100};
  constexpr std::chrono::milliseconds kPause{150};
  SqliteConnection sql(catalog_path, SqliteAccess::kReadWrite);
  // The first read opens the log, and may wait for as long as any other.
  sql.RunScript(
      fmt::format("SELECT count(*) FROM encryption; PRAGMA busy_timeout = {}", kAttempt.count()));
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  do {
    if (sql.Integer("PRAGMA wal_checkpoint(TRUNCATE)") == 0) return;
    std::this_thread::sleep_for(kPause);
  } while (std::chrono::steady_clock::now() < deadline);
  Fail(ErrorKind::kConflict, "another process has kept the log of {} in use for too long",
       catalog_path);
}

bool HasOldKeyCopies(const Storage& storage) {
  if (!storage.catalog().keys().is_encrypted()) return false;
  const std::optional<CatalogFile::Transaction> transaction = storage.catalog().BeginRead();
  return transaction && transaction->sql().Integer("SELECT has_old_copies FROM encryption") == 1;
}

}  // namespace

uint64_t RemoveOldKeyCopies(Storage& storage) {
  if (!HasOldKeyCopies(storage)) return 0;
  CatalogFile& catalog = storage.catalog();
  RemoveScratchCopies(catalog.folder());
  EmptyLog(catalog.folder().catalog());
  const std::unique_ptr<RemoteMaintenance> remote = RemoteMaintenance::Begin(storage);
  const uint64_t deleted = remote != nullptr ? remote->ReplaceAllSnapshots() : 0;
  CatalogFile::Transaction transaction = catalog.BeginWrite();
  transaction.sql().Run("UPDATE encryption SET has_old_copies = 0");
  transaction.Commit();
  return deleted;
}

void FinishKeyChange(Storage& storage, const std::function<void()>& interrupt) {
  if (!HasOldKeyCopies(storage)) return;
  const MaintenanceLock lock(storage, LockMode::kExclusive, interrupt);
  RemoveOldKeyCopies(storage);
}

}  // namespace drumlin
