#include "engine/remote/initialize.h"

#include <unordered_set>

#include "core/clock.h"
#include "core/error.h"
#include "engine/remote/catalog_snapshots.h"
#include "engine/remote/ownership.h"
#include "engine/remote/remote_maintenance.h"
#include "storage/catalog/catalog_file.h"
#include "storage/catalog/keyring.h"
#include "storage/catalog/remote_store.h"
#include "storage/catalog/schema.h"
#include "storage/catalog/timeline.h"

namespace drumlin {
namespace {

// A folder's hold on a prefix, which goes back to the previous owner unless it is kept.
class Takeover {
 public:
  Takeover(const StorePrefix& prefix, const std::string& previous, const Owner& owner)
      : prefix_(prefix), record_(TakeOwnership(*prefix.owners, previous, owner).value_or("")) {
    if (record_.empty()) {
      Fail(ErrorKind::kConflict, "another `drumlin init` has just taken {}", prefix.url);
    }
  }
  Takeover(const Takeover&) = delete;
  Takeover& operator=(const Takeover&) = delete;
  ~Takeover() {
    try {
      // Through a new client, as one that has just failed gives up at once.
      if (!is_kept_) StorePrefix::At(prefix_.url).owners->Remove(record_);
    } catch (const std::exception&) {
      return;  // The store is lost. A later --restore or --adopt outranks the record.
    }
  }

  // Names the prefix in the folder, and uploads the first snapshot of this generation.
  void Keep(const DbFolder& folder, const std::string& catalog_path) {
    const CatalogImage image = CatalogImage::Of(catalog_path, folder.snapshot_scratch());
    prefix_.RecordIn(folder);
    image.Upload(*prefix_.snapshots, GenerationOf(record_));
    is_kept_ = true;
  }

 private:
  const StorePrefix& prefix_;
  const std::string record_;
  bool is_kept_ = false;
};

// Compares the catalog with the store, after the previous owner has been fenced off.
void TakeStock(SqliteConnection& sql, const std::vector<std::string>& stored, InitReport& report) {
  const CommitRecord last = LastCommit(sql);
  report.version = last.version;
  if (last.version > 0) report.committed_on = DescribeTime(last.time_micros);
  report.tables = ListLiveTables(sql).size();

  std::unordered_set<std::string> listed;
  for (SqliteRows rows = sql.Query("SELECT name FROM files"); rows.Next();) {
    listed.insert(ReadFileId(sql, rows.Blob(0)).PartitionName());
  }
  const int64_t until_micros = SystemClock().NowMicros() + kFailSafeDays * kMicrosPerDay;
  sql.Run("DELETE FROM stranded_files");
  for (const std::string& name : stored) {
    if (listed.erase(name) > 0 || !FileId::IsPartitionName(name)) continue;
    StrandFile(sql, name, until_micros);
    ++report.files_stranded;
  }
  report.files_missing = listed.size();
  if (report.files_stranded > 0) report.stranded_until = DescribeTime(until_micros);
}

void RequireUnused(const StorePrefix& prefix) {
  if (const std::string name = CurrentOwnerName(*prefix.owners); !name.empty()) {
    const Owner owner = ReadOwner(*prefix.owners, name);
    Fail(ErrorKind::kIo,
         "{} already belongs to the database that was at {} on host {}. Choose another prefix, or "
         "add --restore if that folder is lost",
         prefix.url, owner.path, owner.host);
  }
  for (const Store* store : {prefix.data.get(), prefix.snapshots.get(), prefix.spill.get()}) {
    const std::vector<std::string> names = store->List();
    if (names.empty()) continue;
    Fail(ErrorKind::kIo, "{} is in use: it holds {}. Choose another prefix", prefix.url,
         store->Describe(names[0]));
  }
}

void Create(const DbFolder& folder, const StorePrefix& prefix, Keyring& keys) {
  folder.Create([&](const std::string& path) {
    RequireUnused(prefix);
    WriteNewCatalog(path, &keys);
    std::string id;
    {
      SqliteConnection sql(path, SqliteAccess::kReadWrite);
      AddRemoteStoreTables(sql);
      id = ReadDatabaseId(sql).value_or("");
    }
    Takeover(prefix, "", Owner::ForFolder(folder.path(), path, id)).Keep(folder, path);
  });
}

// Writes the newest sound one of `names` to `path`, and gives the id of its DB.
std::string FetchSnapshot(const StorePrefix& prefix, const std::vector<SnapshotName>& names,
                          const std::string& path, const Keyring& keys, InitReport& report) {
  if (names.empty()) Fail(ErrorKind::kIo, "{} holds no catalog snapshot to restore", prefix.url);
  report.damaged_snapshots.clear();
  for (const SnapshotName& name : names) {
    report.snapshot = prefix.snapshots->Describe(name.ToString());
    std::optional<CatalogImage> image;
    try {
      image = CatalogImage::Download(*prefix.snapshots, name);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kCorruption) throw;
      report.damaged_snapshots.push_back(report.snapshot);
      continue;
    }
    image->WriteTo(path);
    SqliteConnection sql(path, SqliteAccess::kReadWrite);
    CheckCatalogFormat(sql);
    Keyring(prefix.url, keys.root()).Unlock(sql);
    return ReadDatabaseId(sql).value_or("");
  }
  Fail(ErrorKind::kCorruption, "every catalog snapshot in {} is damaged, so nothing was restored",
       prefix.snapshots->Describe(""));
}

void Restore(const DbFolder& folder, const StorePrefix& prefix, const Keyring& keys,
             InitReport& report) {
  folder.Create([&](const std::string& path) {
    // A restore that cannot work must not fence off the owner, so the snapshot comes first.
    const std::string previous = CurrentOwnerName(*prefix.owners);
    const std::vector<SnapshotName> names = ListSnapshots(*prefix.snapshots);
    const std::string id = FetchSnapshot(prefix, names, path, keys, report);
    Takeover takeover(prefix, previous, Owner::ForFolder(folder.path(), path, id));
    // Until now, the owner could upload another, and delete files that only the first one lists.
    if (const auto latest = ListSnapshots(*prefix.snapshots); latest != names) {
      FetchSnapshot(prefix, latest, path, keys, report);
    }
    {
      SqliteConnection sql(path, SqliteAccess::kReadWrite);
      sql.Run("BEGIN IMMEDIATE");
      TakeStock(sql, prefix.data->List(), report);
      sql.Run("COMMIT");
    }
    takeover.Keep(folder, path);
  });
}

std::string RequireDatabaseId(CatalogFile& catalog) {
  const std::string& path = catalog.folder().path();
  const std::optional<CatalogFile::Transaction> transaction = catalog.BeginRead();
  if (!transaction) {
    Fail(ErrorKind::kIo, "there is no database at {}; --restore would make one", path);
  }
  std::optional<std::string> id = ReadDatabaseId(transaction->sql());
  if (!id)
    Fail(ErrorKind::kIo, "{} keeps its partitions in its own folder, and has no store", path);
  return std::move(*id);
}

void Adopt(const DbFolder& folder, const StorePrefix& prefix, const Keyring& keys,
           InitReport& report) {
  CatalogFile catalog(folder, keys.root());
  const std::string id = RequireDatabaseId(catalog);
  const std::string previous = CurrentOwnerName(*prefix.owners);
  if (previous.empty() || ReadOwner(*prefix.owners, previous).database_id != id) {
    Fail(ErrorKind::kIo, "{} is not the store of {}: it holds {} database", prefix.url,
         folder.path(), previous.empty() ? "no" : "another");
  }
  RequireCatalogIsCurrent(catalog, prefix, 0);
  if (!folder.IsWritable()) FailWithErrno("write to the read-only database", folder.path());
  // Until this folder's runs of maintenance can see what is stranded, they must not own the store.
  const MaintenanceLock lock(folder, LockMode::kExclusive, [] {});
  Takeover takeover(prefix, previous, Owner::ForFolder(folder.path(), folder.catalog(), id));
  RequireCatalogIsCurrent(catalog, prefix, 0);
  prefix.RecordIn(folder);
  const std::vector<std::string> stored = prefix.data->List();
  {
    CatalogFile::Transaction transaction = catalog.BeginWrite();
    TakeStock(transaction.sql(), stored, report);
    transaction.Commit();
  }
  takeover.Keep(folder, folder.catalog());
}

}  // namespace

InitReport InitializeFolder(const std::string& path, const InitSettings& settings) {
  const DbFolder folder(path);
  Keyring keys(folder.path(), ReadKeyFile(settings.key_file));
  InitReport report{.folder = folder.path()};
  if (!settings.store) {
    if (settings.mode != InitMode::kCreate) {
      Fail(ErrorKind::kUsage, "a restore or an adoption needs the URL of the store");
    }
    folder.Create([&](const std::string& catalog) { WriteNewCatalog(catalog, &keys); });
    return report;
  }
  const StorePrefix prefix = StorePrefix::At(*settings.store);
  report.store = prefix.url;
  switch (settings.mode) {
    case InitMode::kCreate:
      Create(folder, prefix, keys);
      break;
    case InitMode::kRestore:
      Restore(folder, prefix, keys, report);
      break;
    case InitMode::kAdopt:
      Adopt(folder, prefix, keys, report);
      break;
  }
  return report;
}

}  // namespace drumlin
