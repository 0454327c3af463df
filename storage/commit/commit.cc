#include "storage/commit/commit.h"

#include <algorithm>

#include "core/error.h"
#include "storage/catalog/schema.h"
#include "storage/catalog/timeline.h"
#include "storage/commit/version_writer.h"
#include "storage/replication/role.h"
#include "storage/write/staged_files.h"

namespace drumlin {
namespace {

CommitRecord InsertVersion(SqliteConnection& sql, int64_t clock_micros,
                           std::span<const std::string> ids) {
  const CommitRecord last = LastCommit(sql);
  CommitRecord commit = {last.version + 1, std::max(clock_micros, last.time_micros + 1),
                         ids.empty() ? "" : ids.front()};
  sql.Run("INSERT INTO versions (version, time_micros, statement_id) VALUES (?, ?, ?)",
          commit.version, commit.time_micros, commit.statement_id);
  for (size_t i = 0; i < ids.size(); ++i) {
    sql.Run("INSERT INTO statements (version, position, statement_id) VALUES (?, ?, ?)",
            commit.version, i, ids[i]);
  }
  return commit;
}

// Empty if `work` changed no row of the catalog. The caller commits or rolls back.
std::optional<CommitRecord> WriteVersion(SqliteConnection& sql, const Store& store,
                                         const Clock& clock, const Committer& committer,
                                         const std::function<void(VersionWriter&)>& work) {
  RequirePrimary(sql);
  if (committer.epoch != 0 && committer.epoch != ReadEpoch(sql)) {
    Fail(ErrorKind::kConflict, "the database has failed over since this work began");
  }
  const int64_t now_micros = std::max(clock.NowMicros(), LastCommit(sql).time_micros);
  CommitRecord commit = InsertVersion(sql, now_micros, committer.statement_ids);
  const int64_t rows_changed = sql.RowsChanged();
  VersionWriter writer = {.sql = sql,
                          .store = store,
                          .version = commit.version,
                          .time_micros = commit.time_micros,
                          .now_micros = now_micros,
                          .session = committer.session};
  work(writer);
  if (sql.RowsChanged() == rows_changed) return std::nullopt;
  return commit;
}

StagedFiles* FilesOf(const TableChange& change) {
  return std::visit(
      [](const auto& alternative) -> StagedFiles* {
        if constexpr (requires { alternative.rows; }) return alternative.rows.files.get();
        return nullptr;
      },
      change);
}

// A clone of a temporary table is one too, but then its session has the lock already.
bool MakesTemporaryTable(const TableChange& change) {
  if (const auto* create = std::get_if<CreateChange>(&change)) {
    return create->definition.options.kind == TableKind::kTemporary;
  }
  const auto* clone = std::get_if<CloneChange>(&change);
  return clone != nullptr && clone->options && clone->options->kind == TableKind::kTemporary;
}

std::unordered_set<int64_t> SupersededPartitions(std::span<const TableChange> changes) {
  std::unordered_set<int64_t> ids;
  for (const TableChange& change : changes) {
    if (const auto* rewrite = std::get_if<RewriteChange>(&change)) {
      std::ranges::copy_if(rewrite->removed, std::inserter(ids, ids.end()),
                           [](int64_t id) { return id < 0; });
    }
  }
  return ids;
}

void RequireLeased(std::span<StagedFiles* const> writes) {
  std::unordered_set<WriterLease*> seen = {nullptr};
  for (const StagedFiles* files : writes) {
    if (seen.insert(files->lease()).second) files->lease()->RequireIntact();
  }
}

}  // namespace

std::optional<CommitRecord> CommitChanges(CatalogFile& catalog, Store& store, const Clock& clock,
                                          std::span<const TableChange> changes,
                                          const Committer& committer) {
  const std::unordered_set<int64_t> superseded = SupersededPartitions(changes);
  std::vector<StagedFiles*> taken;
  const auto apply_all = [&](VersionWriter& writer) {
    writer.superseded = superseded;
    for (const TableChange& change : changes) {
      std::visit([&](const auto& alternative) { Apply(alternative, writer); }, change);
    }
    taken = std::move(writer.taken);
  };

  if (committer.session != nullptr && std::ranges::any_of(changes, MakesTemporaryTable)) {
    catalog.PrepareForWriting();
    committer.session->Acquire(catalog.folder().leases());
  }
  // Changes that fail, or do nothing, must not leave a new DB behind.
  if (!catalog.Exists() && !WriteVersion(*OpenEmptyCatalog(catalog.folder().catalog()), store,
                                         clock, committer, apply_all)) {
    return std::nullopt;
  }
  // The wait for the disk comes before the catalog is locked.
  for (const TableChange& change : changes) {
    if (StagedFiles* files = FilesOf(change)) {
      Invariant(&files->store() == &store, "rows are committed where they were written");
      files->Sync();
    }
  }
  // A remote store refuses a folder that does not own it. Files may have been synced long ago.
  if (store.IsRemote()) store.Sync({});

  CatalogFile::Transaction transaction = catalog.BeginWrite();
  std::optional<CommitRecord> commit =
      WriteVersion(transaction.sql(), store, clock, committer, apply_all);
  if (!commit) return commit;
  RequireLeased(taken);
  // A COMMIT that reports an error may still have reached the disk, so its files must stay.
  for (StagedFiles* files : taken) files->KeepAllBut(superseded);
  transaction.Commit([&taken] {
    for (StagedFiles* files : taken) files->TakeBack();
  });
  return commit;
}

CommitRecord AppendVersion(SqliteConnection& sql, const Clock& clock,
                           std::span<const std::string> statement_ids) {
  return InsertVersion(sql, clock.NowMicros(), statement_ids);
}

size_t CommitEndOfSessions(CatalogFile& catalog, const Store& store, const Clock& clock,
                           std::span<const std::string> session_ids) {
  size_t dropped = 0;
  const auto end_all = [&](VersionWriter& writer) {
    for (const std::string& session : session_ids) {
      for (const int64_t id : writer.sql.Integers(
               "SELECT table_id FROM tables WHERE session_id = ? AND dropped_version IS NULL",
               session)) {
        writer.MarkDropped(ObjectKind::kTable, id);
        ++dropped;
      }
      // Nobody is left to undrop them.
      writer.sql.Run(
          "UPDATE tables SET retention_days = 0 WHERE session_id = ? AND retention_days > 0",
          session);
    }
  };
  CatalogFile::Transaction transaction = catalog.BeginWrite();
  if (WriteVersion(transaction.sql(), store, clock, {}, end_all)) transaction.Commit();
  return dropped;
}

}  // namespace drumlin
