#include "storage/replication/role.h"

#include "core/error.h"
#include "drumlin/plain_text.h"
#include "storage/catalog/timeline.h"
#include "storage/commit/commit.h"
#include "storage/replication/incoming_files.h"
#include "storage/replication/refresh_log.h"

namespace drumlin {
namespace {

std::string FolderOf(const SqliteConnection& sql) {
  return sql.path().substr(0, sql.path().rfind('/'));
}

void RequirePromotable(const Role& role, const std::string& folder) {
  if (!role.is_secondary()) {
    Fail(ErrorKind::kIo, "{} is a primary already; only a secondary can be promoted", folder);
  }
  if (!role.snapshot_micros) {
    Fail(
        ErrorKind::kIo,
        "{0} cannot be promoted, as its first refresh has not finished; run `drumlin replicate {1} "
        "{2}`",
        folder, ShellWord(role.primary), ShellWord(folder));
  }
  if (!role.is_promotable) {
    Fail(ErrorKind::kIo,
         "{} cannot be promoted: it is the target of a REPLICATION GROUP of {}. Only that of a "
         "FAILOVER GROUP, or of no group, can be",
         folder, role.primary);
  }
}

}  // namespace

Role ReadRole(SqliteConnection& sql) {
  SqliteRows row = sql.Query(
      "SELECT lineage, epoch, primary_folder, is_promotable, snapshot_micros FROM replication");
  if (!row.Next()) {
    Fail(ErrorKind::kCorruption, "{} is damaged: it does not say whether it is a primary",
         sql.path());
  }
  return {.lineage = row.Text(0),
          .epoch = row.Integer(1),
          .primary = row.Text(2),
          .is_promotable = row.Integer(3) != 0,
          .snapshot_micros = row.IsNull(4) ? std::nullopt : std::optional(row.Integer(4))};
}

int64_t ReadEpoch(SqliteConnection& sql) {
  return sql.Integer("SELECT epoch FROM replication").value_or(0);
}

void WriteRole(SqliteConnection& sql, const Role& role) {
  sql.Run(R"(UPDATE replication SET lineage = ?, epoch = ?, primary_folder = ?, is_promotable = ?,
               snapshot_micros = iif(?, ?, NULL))",
          role.lineage, role.epoch, role.primary, role.is_promotable,
          role.snapshot_micros.has_value(), role.snapshot_micros.value_or(0));
}

Role ReadRole(CatalogFile& catalog) {
  const std::optional<CatalogFile::Transaction> transaction = catalog.BeginRead();
  return transaction ? ReadRole(transaction->sql()) : Role();
}

void RequirePrimary(SqliteConnection& sql) {
  const Role role = ReadRole(sql);
  if (!role.is_secondary()) return;
  const std::string folder = FolderOf(sql);
  Fail(ErrorKind::kIo, "{} is a read-only secondary; write to its primary {}{}", folder,
       role.primary,
       role.is_promotable ? ", or fail over with `drumlin promote " + ShellWord(folder) + "`"
                          : ". Its REPLICATION GROUP rules out `drumlin promote`");
}

void RequirePrimary(CatalogFile& catalog) {
  if (const auto transaction = catalog.BeginRead()) RequirePrimary(transaction->sql());
}

void RequireReplicable(const Role& role, const std::string& folder) {
  if (!role.is_secondary()) return;
  Fail(ErrorKind::kIo,
       "{0} is a secondary, and only a primary can be replicated; replicate {1}, or first run "
       "`drumlin promote {2}`",
       folder, role.primary, ShellWord(folder));
}

Promotion PromoteSecondary(CatalogFile& catalog, const Clock& clock,
                           const std::string& statement_id) {
  CatalogFile::Transaction transaction = catalog.BeginWrite();
  SqliteConnection& sql = transaction.sql();
  Promotion promotion{.before = ReadRole(sql), .version = LastCommit(sql).version};
  RequirePromotable(promotion.before, catalog.folder().path());
  promotion.time_micros = AppendVersion(sql, clock, {&statement_id, 1}).time_micros;
  WriteRole(sql, {.lineage = promotion.before.lineage, .epoch = promotion.before.epoch + 1});
  // The group now points back. Its schedule waits, as the former primary is most likely down.
  sql.Run("UPDATE replication_groups SET is_incoming = 0, is_suspended = 1 WHERE is_incoming");
  SupersedeRefreshes(sql, promotion.time_micros);
  AbandonIncomingFiles(sql);
  transaction.Commit();
  return promotion;
}

int64_t LastDiscardedVersion(SqliteConnection& sql) {
  return sql.Integer("SELECT max(last_version) FROM discards").value_or(0);
}

bool WasDiscarded(CatalogFile& catalog, int64_t version, int64_t seen_micros) {
  const std::optional<CatalogFile::Transaction> transaction = catalog.BeginRead();
  return transaction && transaction->sql().Integer(
                            "SELECT 1 FROM discards WHERE fork_version < ? AND time_micros > ?",
                            version, seen_micros);
}

}  // namespace drumlin
