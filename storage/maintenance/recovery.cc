#include "storage/maintenance/recovery.h"

#include <algorithm>

#include "core/names.h"
#include "storage/catalog/timeline.h"
#include "storage/maintenance/horizons.h"

namespace drumlin {

std::optional<int64_t> LastTableNamed(const Storage& storage, const QualifiedName& name) {
  const std::optional<CatalogFile::Transaction> transaction = storage.catalog().BeginRead();
  if (!transaction) return std::nullopt;
  return transaction->sql().Integer(
      "SELECT table_id FROM name_history h JOIN tables t ON table_id = object_id "
      "JOIN schemas s ON s.schema_id = parent_id JOIN databases d USING (database_id) "
      "WHERE h.kind = ? AND t.kind <> ? AND h.folded_name = ? AND s.folded_name = ? "
      "AND d.folded_name = ? ORDER BY from_version DESC",
      static_cast<int>(ObjectKind::kTable), static_cast<int>(TableKind::kTemporary),
      FoldName(name.table), FoldName(name.schema), FoldName(name.database));
}

std::optional<QualifiedName> NameOfTableAt(const Storage& storage, int64_t table_id,
                                           int64_t version) {
  const std::optional<CatalogFile::Transaction> transaction = storage.catalog().BeginRead();
  if (!transaction) return std::nullopt;
  SqliteRows row = transaction->sql().Query(
      R"(SELECT h.name, s.name, d.name
         FROM name_history h JOIN tables t ON table_id = object_id
           JOIN schemas s ON s.schema_id = parent_id JOIN databases d USING (database_id)
         WHERE h.kind = ?1 AND object_id = ?2 AND session_id = ''
           AND from_version <= ?3 AND (until_version IS NULL OR until_version > ?3))",
      static_cast<int>(ObjectKind::kTable), table_id, version);
  if (!row.Next()) return std::nullopt;
  return QualifiedName{row.Text(0), row.Text(1), row.Text(2)};
}

std::map<int64_t, std::vector<VersionRange>> VersionsHolding(const Storage& storage,
                                                             std::span<const int64_t> file_ids) {
  const std::optional<CatalogFile::Transaction> transaction = storage.catalog().BeginRead();
  if (!transaction) return {};
  std::map<int64_t, std::vector<VersionRange>> ranges;
  for (const int64_t file_id : file_ids) {
    SqliteRows stays = transaction->sql().Query(
        "SELECT table_id, added_version, coalesce(removed_version, ?) FROM table_files "
        "WHERE file_id = ?",
        kLatestVersion, file_id);
    while (stays.Next()) ranges[stays.Integer(0)].push_back({stays.Integer(1), stays.Integer(2)});
  }
  return ranges;
}

std::optional<int64_t> EarliestRecoverable(const Storage& storage, int64_t table_id) {
  const std::optional<CatalogFile::Transaction> transaction = storage.catalog().BeginRead();
  if (!transaction) return std::nullopt;
  SqliteConnection& sql = transaction->sql();
  const TableHorizons table = ReadHorizons(storage, sql).tables[table_id];
  if (table.StateOf(std::nullopt) == FileState::kExpired) return std::nullopt;
  const Moment first_kept =
      EarliestMoment(sql, table_id, Reach::kUnpurged, storage.clock().NowMicros());
  return std::max(std::optional(table.fail_safe_micros), first_kept.time_micros);
}

}  // namespace drumlin
