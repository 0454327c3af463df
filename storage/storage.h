// One DB folder: its catalog, its partition files and a cache of their chunks. Safe from any
// thread, and beside other processes. After fork(), the child's calls throw kUsage.
//
//   Storage storage("warehouse");
//   const TableDefinition definition = TableDefinition::Of(source.schema());
//   StagedRows rows = storage.Write(definition, source);
//   storage.Commit(CreateChange{{"flights"}, definition, IfTableExists::kFail, rows}, id);
//   std::shared_ptr<const StoredTable> flights = storage.FindTable({"flights"});
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/clock.h"
#include "storage/check_findings.h"
#include "storage/reader_leases.h"
#include "storage/session_lock.h"
#include "storage/store.h"
#include "storage/stored_table.h"
#include "storage/table_change.h"
#include "storage/table_source.h"
#include "storage/write_options.h"

namespace drumlin {

class CatalogFile;
class DataCache;
struct RootKey;

struct StorageOptions {
  // The bound in memory of the Storage's own cache, which serves whoever names no other.
  size_t cache_bytes = size_t{1} << 30;
  // Must outlive the Storage.
  const Clock* clock = &SystemClock();
  // Where partition files lie; by default, data/ in the DB folder.
  std::shared_ptr<Store> store;
  // Without them, nothing keeps maintenance from deleting the files of a snapshot.
  std::shared_ptr<ReaderLeases> reader_leases;
  // For an encrypted DB. Each use of the catalog throws kIo if it is wrong, missing or needless.
  std::shared_ptr<const RootKey> root_key;
};

// Who makes a commit.
struct Committer {
  // Every statement of the transaction, in order. Each will find the version.
  std::vector<std::string> statement_ids;
  // Whose temporary tables the changes see and make.
  SessionLock* session = nullptr;
  // That of the view on which the changes were planned, or 0 for any. In another epoch the commit
  // is a kConflict, as their ids may have come to stand for other things.
  int64_t epoch = 0;
};

class Storage {
 public:
  // The DB as it was when the view was made, so that one statement sees all its tables at one
  // moment. Keep it briefly: the catalog's log grows while it lives. The snapshots that it gives
  // outlive it, and each holds a reader lease; getting one is a kConflict if maintenance has purged
  // it since the view was made. One thread at a time.
  class View {
   public:
    // Of the temporary tables, it sees those of `session` alone. Its snapshots read through
    // `cache`, and share all else with those of other views.
    explicit View(const Storage& storage, const SessionLock* session = nullptr,
                  std::shared_ptr<DataCache> cache = nullptr);
    ~View();

    // The last commit's, or 0.
    int64_t version() const;
    // It starts at 1, and rises with each failover.
    int64_t epoch() const;
    // The clock's time when the view was made, or the last commit's if that is later.
    int64_t now_micros() const;

    // Lists are by name, and leave out what has been dropped. MAIN.PUBLIC is there before the DB.
    std::vector<NamespaceSummary> ListDatabases() const;
    std::vector<NamespaceSummary> ListSchemas() const;
    std::optional<NamespaceSummary> FindNamespace(const NamespaceName& name) const;

    // What the name stands for: a table, a view, a stream or nothing.
    std::optional<ObjectKind> KindOf(const QualifiedName& name) const;

    // A table that a temporary one hides is listed too.
    std::vector<TableSummary> ListTables() const;
    // Those that UNDROP can still reach, latest drop first.
    std::vector<TableSummary> ListDroppedTables() const;
    // Null if there is no such table. It costs microseconds while the table is unchanged.
    std::shared_ptr<const StoredTable> FindTable(const QualifiedName& name) const;
    // Null if it has been dropped.
    std::shared_ptr<const StoredTable> FindTableById(int64_t table_id) const;
    // These two load no snapshot. The second takes a dropped table too.
    std::optional<TableSummary> FindSummary(const QualifiedName& name) const;
    TableSummary SummaryOf(int64_t table_id) const;
    std::vector<TableColumn> ColumnsOf(int64_t table_id) const;

    std::vector<ViewSummary> ListViews() const;
    std::optional<ViewSummary> FindView(const QualifiedName& name) const;
    std::vector<StreamSummary> ListStreams() const;
    std::optional<StreamSummary> FindStream(const QualifiedName& name) const;

    // AT, or with `before` the moment just before. The first two throw kBinding for the future.
    Moment AtTime(int64_t time_micros, bool before = false) const;
    Moment AtVersion(int64_t version, bool before = false) const;
    // Empty if no commit has the statement.
    std::optional<Moment> AtStatement(std::string_view statement_id, bool before = false) const;

    std::optional<CommitRecord> FindCommit(int64_t version) const;
    std::vector<std::string> StatementsOf(int64_t version) const;

    // The rest take a dropped table too.
    // Its rows then, with today's columns. A moment before its creation or out of `reach` is a
    // kBinding that names the earliest valid one.
    std::shared_ptr<const StoredTable> TableAt(int64_t table_id, const Moment& moment,
                                               Reach reach = Reach::kRetention) const;
    // The earliest valid moment, which has a time.
    Moment Earliest(int64_t table_id, Reach reach = Reach::kRetention) const;
    // Oldest first, from the one in force at the earliest moment.
    std::vector<TableVersionSummary> ListVersions(int64_t table_id,
                                                  Reach reach = Reach::kRetention) const;
    // The table, not a temporary one, that had the name at that version, whatever became of it.
    std::optional<int64_t> TableIdAt(const QualifiedName& name, int64_t version) const;

   private:
    struct Pin;
    std::unique_ptr<Pin> pin_;
  };

  // Creates nothing: the first write makes the DB, and until then it has no tables. Throws kUsage
  // if `folder` is a file, or holds other things and no DB, and kCorruption if it has lost its
  // catalog.
  explicit Storage(std::string folder, StorageOptions options = {});
  ~Storage();

  const std::string& folder() const;
  // Whether the DB has been made, by any process.
  bool Exists() const;

  // As last committed.
  std::vector<TableSummary> ListTables() const { return View(*this).ListTables(); }
  std::shared_ptr<const StoredTable> FindTable(const QualifiedName& name) const {
    return View(*this).FindTable(name);
  }

  LoadHistory ReadLoadHistory(int64_t table_id) const;

  // Every commit, oldest first.
  std::vector<CommitRecord> ListCommits() const;

  // Writes the rows of `source`, in order, in the calling thread's oneTBB arena. Its columns have
  // the types of `definition`'s, by position. A NULL in a NOT NULL column is a kData. A failure
  // leaves no file.
  StagedRows Write(const TableDefinition& definition, TableSource& source,
                   const WriteOptions& options = {});

  // As Write, for a source with two more columns, both BIGINT, after those of `definition`: each
  // row's id and version. Where one is NULL, or is what ReadLineage gives for an uncommitted row,
  // the commit provides it. A kept row thus brings both, an updated one its id, and a new one none.
  StagedRows WriteWithLineage(const TableDefinition& definition, TableSource& source,
                              const WriteOptions& options = {});

  // For a writer that makes whole partitions itself, and adds them to the result. Its columns are
  // those of `definition`, and then the two of lineage if they are asked for. `cache` is as in
  // WriteOptions.
  std::shared_ptr<StagedFiles> BeginWrite(const TableDefinition& definition, bool with_lineage,
                                          std::shared_ptr<DataCache> cache = nullptr);

  // A transaction's own view: `committed` after those appends and rewrites of `changes` that are to
  // its table, in order. It keeps their files alive. A kConflict where the commit would be one for
  // a removed partition.
  static std::shared_ptr<const StoredTable> WithChanges(
      std::shared_ptr<const StoredTable> committed, std::span<const TableChange> changes);

  // Makes all of `changes` durable as one new version, or throws and makes none. Returns nothing,
  // and adds no version, where they change nothing: IF [NOT] EXISTS, or an append of nothing.
  std::optional<CommitRecord> Commit(std::span<const TableChange> changes,
                                     const Committer& committer);
  std::optional<CommitRecord> Commit(std::span<const TableChange> changes,
                                     std::string_view statement_id) {
    return Commit(changes, Committer{{std::string(statement_id)}});
  }
  std::optional<CommitRecord> Commit(const TableChange& change, std::string_view statement_id) {
    return Commit({&change, 1}, statement_id);
  }

  // Each drops temporary tables, in a commit of no statement, and returns how many: those of a
  // session that is ending, or those whose session's lock is gone. Free if the session made none.
  size_t DropTemporaryTables(const SessionLock& session);
  size_t DropAbandonedTables();

  // Reads every byte, past the cache, in the calling thread's oneTBB arena. `on_progress` gets the
  // bytes done and their total, one call at a time, and may throw to stop the check. Throws
  // kUsage if there is no DB.
  CheckFindings Check(const std::function<void(uint64_t, uint64_t)>& on_progress = {}) const;

  // Empties the Storage's own cache. Chunks in use live on.
  void DropCache();

  // For maintenance, which works on the catalog's rows and the store's files themselves.
  CatalogFile& catalog() const;
  Store& store() const;
  const Clock& clock() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace drumlin
