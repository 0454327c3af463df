#include "storage/storage.h"

#include "storage/catalog/keyring.h"
#include "storage/catalog/timeline.h"
#include "storage/check.h"
#include "storage/commit/commit.h"
#include "storage/partition/lineage.h"
#include "storage/storage_state.h"
#include "storage/write/table_writer.h"

namespace drumlin {
namespace {

StagedRows Stage(std::shared_ptr<StagedFiles> files, TableDefinition stored, TableSource& source,
                 const WriteOptions& options) {
  stored.columns = files->columns();
  const WriteProgress totals = WriteTable(stored, source, options, *files);
  return {.files = totals.partitions > 0 ? std::move(files) : nullptr,
          .rows = totals.rows,
          .partitions = totals.partitions,
          .stored_bytes = totals.stored_bytes};
}

}  // namespace

Storage::State::State(std::string given_folder, StorageOptions options)
    : folder(std::move(given_folder)),
      catalog(DbFolder(folder), std::move(options.root_key)),
      clock(*options.clock),
      store(options.store != nullptr ? std::move(options.store)
                                     : OpenFolderStore(catalog.folder().data())),
      // Nothing on disk, where no warehouse's limit would bound it and no SUSPEND would clear it.
      cache(std::make_shared<DataCache>(DataCacheOptions{.memory_bytes = options.cache_bytes})),
      snapshots(catalog,
                {store, cache, catalog.folder().catalog(), std::move(options.reader_leases)}),
      writer_leases(catalog.folder().leases()) {}

Storage::Storage(std::string folder, StorageOptions options)
    : state_(std::make_unique<State>(std::move(folder), std::move(options))) {
  state_->catalog.Exists();  // Refuses a folder that holds something else.
}

Storage::~Storage() = default;

const std::string& Storage::folder() const { return state_->folder; }

bool Storage::Exists() const { return state_->catalog.Exists(); }

LoadHistory Storage::ReadLoadHistory(int64_t table_id) const {
  const std::optional<CatalogFile::Transaction> transaction = state_->catalog.BeginRead();
  return transaction ? LoadHistory(ReadLoadedFiles(transaction->sql(), table_id)) : LoadHistory();
}

std::vector<CommitRecord> Storage::ListCommits() const {
  const std::optional<CatalogFile::Transaction> transaction = state_->catalog.BeginRead();
  return transaction ? ReadCommits(transaction->sql()) : std::vector<CommitRecord>();
}

std::shared_ptr<StagedFiles> Storage::BeginWrite(const TableDefinition& definition,
                                                 bool with_lineage,
                                                 std::shared_ptr<DataCache> cache) {
  definition.Validate();
  std::vector<TableColumn> columns = definition.columns;
  if (with_lineage) columns.insert(columns.end(), {RowIdColumn(), RowVersionColumn()});
  catalog().PrepareForWriting();
  if (cache == nullptr) cache = state_->cache;
  return std::make_shared<StagedFiles>(state_->store, std::move(cache),
                                       state_->writer_leases.Take(), std::move(columns),
                                       catalog().keys().is_encrypted());
}

StagedRows Storage::Write(const TableDefinition& definition, TableSource& source,
                          const WriteOptions& options) {
  return Stage(BeginWrite(definition, /*with_lineage=*/false, options.cache), definition, source,
               options);
}

StagedRows Storage::WriteWithLineage(const TableDefinition& definition, TableSource& source,
                                     const WriteOptions& options) {
  return Stage(BeginWrite(definition, /*with_lineage=*/true, options.cache), definition,
               *WithoutProvisionalLineage(source), options);
}

std::shared_ptr<const StoredTable> Storage::WithChanges(
    std::shared_ptr<const StoredTable> committed, std::span<const TableChange> changes) {
  return ApplyUncommitted(std::move(committed), changes);
}

std::optional<CommitRecord> Storage::Commit(std::span<const TableChange> changes,
                                            const Committer& committer) {
  return CommitChanges(catalog(), store(), clock(), changes, committer);
}

size_t Storage::DropTemporaryTables(const SessionLock& session) {
  if (session.id().empty()) return 0;
  return CommitEndOfSessions(catalog(), store(), clock(), {&session.id(), 1});
}

size_t Storage::DropAbandonedTables() {
  if (!Exists()) return 0;
  // A session is locked before its first table is committed, so none is missed in between.
  std::vector<std::string> sessions = catalog().BeginRead()->sql().Texts(
      R"(SELECT DISTINCT session_id FROM tables
         WHERE session_id <> '' AND (dropped_version IS NULL OR retention_days > 0))");
  const std::string leases = catalog().folder().leases();
  std::erase_if(sessions, [&](const std::string& id) { return SessionLock::IsHeld(leases, id); });
  return sessions.empty() ? 0 : CommitEndOfSessions(catalog(), store(), clock(), sessions);
}

CheckFindings Storage::Check(const std::function<void(uint64_t, uint64_t)>& on_progress) const {
  return CheckDb(catalog(), store(), on_progress);
}

void Storage::DropCache() { state_->cache->Clear(); }

CatalogFile& Storage::catalog() const { return state_->catalog; }

Store& Storage::store() const { return *state_->store; }

const Clock& Storage::clock() const { return state_->clock; }

}  // namespace drumlin
