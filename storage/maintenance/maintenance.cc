#include "storage/maintenance/maintenance.h"

#include <fcntl.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <thread>

#include "core/error.h"
#include "storage/cache/dropped_caches.h"
#include "storage/catalog/consistency.h"
#include "storage/catalog/records.h"
#include "storage/maintenance/horizons.h"
#include "storage/maintenance/leftovers.h"
#include "storage/maintenance/reader_lease_file.h"
#include "storage/maintenance/retired_files.h"
#include "storage/write/lease.h"

namespace drumlin {
namespace {

constexpr std::chrono::milliseconds kLockRetry{10};
// Other commits wait for a transaction of maintenance, so each removes a bounded number of stays.
constexpr size_t kStaysPerTransaction = 2000;
// Each deletion from a remote store waits for several round trips.
constexpr size_t kDeletionsAtOnce = 16;

// The time that a file spent in a table.
struct Stay {
  int64_t table_id = 0;
  int64_t file_id = 0;
  int64_t added_version = 0;
  int64_t ended_version = 0;  // By its removal, or by the table's drop.
  std::string file_name;      // Empty in a damaged catalog.
};

struct DoomedFile {
  std::string name;
  uint64_t bytes = 0;
};

// The new purge horizons, by table id. One that would free no version does not move, so that an
// idle DB is not written to.
std::map<int64_t, int64_t> DuePurges(SqliteConnection& sql, const Horizons& horizons) {
  std::map<int64_t, int64_t> purges;
  for (const auto& [id, table] : horizons.tables) {
    const std::optional<int64_t> version =
        table.StateOf(std::nullopt) == FileState::kExpired
            ? table.dropped_version
            : sql.Integer(
                  "SELECT version FROM table_versions JOIN tables USING (table_id) "
                  "WHERE table_id = ? AND version <= ? AND version > created_version "
                  "ORDER BY version DESC",
                  id, table.expired_version);
    if (version && *version > table.purged_version) purges[id] = *version;
  }
  return purges;
}

std::vector<Stay> ReadPurgedStays(SqliteConnection& sql) {
  std::vector<Stay> stays;
  SqliteRows rows = sql.Query(
      "SELECT table_id, file_id, added_version, coalesce(removed_version, dropped_version) AS "
      "ended, (SELECT name FROM files WHERE files.file_id = table_files.file_id) "
      "FROM tables JOIN table_files USING (table_id) WHERE ended <= purged_version");
  while (rows.Next()) {
    const std::optional<FileId> file = FileId::FromBytes(rows.Blob(4));
    stays.push_back({rows.Integer(0), rows.Integer(1), rows.Integer(2), rows.Integer(3),
                     file ? file->PartitionName() : ""});
  }
  return stays;
}

bool IsLeased(const Stay& stay, const LeasedVersions& leased) {
  const auto table = leased.find(stay.table_id);
  if (table == leased.end()) return false;
  const auto version = table->second.lower_bound(stay.added_version);
  return version != table->second.end() && *version < stay.ended_version;
}

class Maintenance {
 public:
  Maintenance(Storage& storage, const std::function<void(uint64_t, uint64_t)>& on_progress,
              const std::function<void(bool)>& save_catalog)
      : storage_(storage),
        catalog_(storage.catalog()),
        on_progress_(on_progress),
        save_catalog_(save_catalog) {}

  MaintenanceFindings Run();

 private:
  template <typename Work>
  auto Reading(Work work) {
    const std::optional<CatalogFile::Transaction> transaction = catalog_.BeginRead();
    if (!transaction) Fail(ErrorKind::kIo, "{} is missing", catalog_.folder().catalog());
    return work(transaction->sql());
  }

  void RequireSoundCatalog();
  void CommitHorizons();
  void ReleaseStays();
  std::vector<DoomedFile> RemoveStays(std::span<const Stay> stays);
  void CountFilesInUse(const std::map<int64_t, int64_t>& leased_stays_by_file);
  void Delete(const DoomedFile& file);
  void SaveCatalogAndDelete();

  Storage& storage_;
  CatalogFile& catalog_;
  const std::function<void(uint64_t, uint64_t)>& on_progress_;
  const std::function<void(bool)>& save_catalog_;
  std::vector<std::string> postponed_;  // To be deleted once the catalog has been saved.
  bool catalog_is_sound_ = false;
  MaintenanceFindings report_;
};

// A lost row must not pass for a file that nothing needs. This reads the whole catalog, so it waits
// until there is something to change.
void Maintenance::RequireSoundCatalog() {
  if (catalog_is_sound_) return;
  Reading([](SqliteConnection& sql) {
    RequireConsistentCatalog(sql, sql.path(), "nothing was deleted");
  });
  catalog_is_sound_ = true;
}

void Maintenance::CommitHorizons() {
  const bool is_due = Reading([this](SqliteConnection& sql) {
    const Horizons horizons = ReadHorizons(storage_, sql);
    return !horizons.lapsed_stream_ids.empty() || !DuePurges(sql, horizons).empty();
  });
  if (!is_due) return;
  RequireSoundCatalog();

  // Read again, as an UNDROP, a new stream or a longer retention may have come between.
  CatalogFile::Transaction transaction = catalog_.BeginWrite();
  SqliteConnection& sql = transaction.sql();
  const Horizons horizons = ReadHorizons(storage_, sql);
  for (const int64_t id : horizons.lapsed_stream_ids) {
    sql.Run("UPDATE streams SET expired = 1 WHERE stream_id = ?", id);
  }
  for (const auto& [id, version] : DuePurges(sql, horizons)) {
    sql.Run(
        "UPDATE tables SET purged_version = ?2, expired_micros = max(expired_micros, "
        "(SELECT time_micros FROM versions WHERE version = ?2)) WHERE table_id = ?1",
        id, version);
    if (version != horizons.tables.at(id).dropped_version) continue;
    sql.Run("DELETE FROM loaded_files WHERE table_id = ?", id);
    ++report_.tables_purged;
  }
  transaction.Commit();
}

// Gives the files that lost their last stay.
std::vector<DoomedFile> Maintenance::RemoveStays(std::span<const Stay> stays) {
  std::vector<DoomedFile> files;
  CatalogFile::Transaction transaction = catalog_.BeginWrite();
  SqliteConnection& sql = transaction.sql();
  for (const Stay& stay : stays) {
    sql.Run("DELETE FROM table_files WHERE file_id = ? AND table_id = ?", stay.file_id,
            stay.table_id);
    SqliteRows file = sql.Query(
        "DELETE FROM files WHERE file_id = ?1 AND NOT EXISTS "
        "(SELECT 1 FROM table_files WHERE file_id = ?1) RETURNING name, stored_bytes",
        stay.file_id);
    while (file.Next()) {
      files.push_back({ReadFileId(sql, file.Blob(0)).PartitionName(), file.Count(1)});
    }
  }
  transaction.Commit();
  return files;
}

// Those that nothing but readers keep.
void Maintenance::CountFilesInUse(const std::map<int64_t, int64_t>& leased_stays_by_file) {
  Reading([&](SqliteConnection& sql) {
    for (const auto& [file_id, stays] : leased_stays_by_file) {
      const std::optional<int64_t> bytes = sql.Integer(
          "SELECT stored_bytes FROM files WHERE file_id = ?1 "
          "AND ?2 = (SELECT count(*) FROM table_files WHERE file_id = ?1)",
          file_id, stays);
      report_.files_in_use += bytes ? 1 : 0;
      report_.bytes_in_use += bytes.value_or(0);
    }
  });
}

void Maintenance::ReleaseStays() {
  std::vector<Stay> stays = Reading(ReadPurgedStays);
  const LeasedVersions leased = ReadLeasedVersions(catalog_.folder().leases());
  // A snapshot that was taken within a transaction has a version from before that one's files, but
  // it keeps their writers' leases.
  const std::unordered_set<std::string> announced = FilesBeingWritten(catalog_.folder().leases());
  std::map<int64_t, int64_t> leased_stays_by_file;
  std::erase_if(stays, [&](const Stay& stay) {
    return (IsLeased(stay, leased) || IsAnnounced(announced, stay.file_name)) &&
           ++leased_stays_by_file[stay.file_id] > 0;
  });

  for (size_t done = 0; done < stays.size(); done += kStaysPerTransaction) {
    RequireSoundCatalog();
    on_progress_(done, stays.size());
    const size_t count = std::min(kStaysPerTransaction, stays.size() - done);
    for (const DoomedFile& file : RemoveStays(std::span(stays).subspan(done, count))) Delete(file);
  }
  CountFilesInUse(leased_stays_by_file);
}

void Maintenance::Delete(const DoomedFile& file) {
  if (save_catalog_) {
    postponed_.push_back(file.name);
  } else {
    storage_.store().Remove(file.name);
  }
  ++report_.files_deleted;
  report_.bytes_deleted += file.bytes;
}

// Orphans wait too: a run that was killed before its snapshot leaves some that the last one lists.
void Maintenance::SaveCatalogAndDelete() {
  save_catalog_(!postponed_.empty());
  for (size_t done = 0; done < postponed_.size(); done += kDeletionsAtOnce) {
    on_progress_(done, postponed_.size());
    std::vector<std::future<void>> deletions;
    for (size_t i = done; i < std::min(done + kDeletionsAtOnce, postponed_.size()); ++i) {
      deletions.push_back(
          std::async(std::launch::async, [this, i] { storage_.store().Remove(postponed_[i]); }));
    }
    for (std::future<void>& deletion : deletions) deletion.get();
  }
}

MaintenanceFindings Maintenance::Run() {
  catalog_.PrepareForWriting();
  const MaintenanceLock lock(storage_, LockMode::kExclusive, [this] { on_progress_(0, 0); });

  const Leftovers leftovers(storage_);
  if (!leftovers.orphans().empty()) {
    RequireSoundCatalog();
    catalog_.Settle();
  }
  for (const std::string& name : leftovers.orphans()) {
    on_progress_(0, 0);
    Delete({name, storage_.store().Size(name)});
    ++report_.orphans_deleted;
  }
  report_.foreign_files = leftovers.foreign();

  storage_.DropAbandonedTables();
  CommitHorizons();
  ReleaseStays();
  const RetiredFiles retired(catalog_);
  if (!retired.unused().empty()) catalog_.Settle();
  for (const RetiredFile& file : retired.unused()) {
    on_progress_(0, 0);
    Delete({file.name.PartitionName(), file.stored_bytes});
  }
  report_.files_in_use += retired.files_in_use();
  report_.bytes_in_use += retired.bytes_in_use();
  if (save_catalog_) SaveCatalogAndDelete();
  retired.Forget();
  leftovers.RemoveDeadLeases();
  RemoveDroppedCaches(catalog_);
  return report_;
}

}  // namespace

MaintenanceLock::MaintenanceLock(const Storage& storage, LockMode mode,
                                 const std::function<void()>& interrupt)
    : MaintenanceLock(storage.catalog().folder(), mode, interrupt) {}

MaintenanceLock::MaintenanceLock(const DbFolder& folder, LockMode mode,
                                 const std::function<void()>& interrupt)
    : folder_(PosixFile::OpenIfPresent(folder.leases(), O_RDONLY)) {
  while (folder_ && !folder_->TryLock(mode)) {
    interrupt();
    std::this_thread::sleep_for(kLockRetry);
  }
}

MaintenanceFindings MaintainDb(Storage& storage,
                               const std::function<void(uint64_t, uint64_t)>& on_progress,
                               const std::function<void(bool)>& save_catalog) {
  return Maintenance(storage, on_progress, save_catalog).Run();
}

}  // namespace drumlin
