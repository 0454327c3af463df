#include "storage/catalog/records.h"

#include "core/error.h"
#include "storage/catalog/clustering_keys.h"
#include "storage/catalog/file_keys.h"
#include "storage/catalog/sealed_values.h"
#include "storage/partition/partition_file.h"

namespace drumlin {
namespace {

[[noreturn]] void FailDamagedTable(const SqliteConnection& sql, int64_t table_id,
                                   std::string_view fault) {
  Fail(ErrorKind::kCorruption, "{} is damaged: table id {} {}", sql.path(), table_id, fault);
}

bool IsWithin(const SqliteRows& rows, int column, uint64_t most) {
  return rows.Count(column) <= most;
}

// From the first five columns.
TableOptions ReadOptions(const SqliteConnection& sql, const SqliteRows& rows, int64_t table_id) {
  if ((!rows.IsNull(0) && rows.Integer(0) < 1) ||
      !IsWithin(rows, 1, kCompressionNames.size() - 1) ||
      !IsWithin(rows, 2, kTableKindNames.size() - 1) || !IsWithin(rows, 3, kMaxRetentionDays) ||
      !IsWithin(rows, 4, kMaxRetentionDays)) {
    FailDamagedTable(sql, table_id, "has an option out of its range");
  }
  return {.partition_rows = rows.IsNull(0) ? std::nullopt : std::optional(rows.Count(0)),
          .compression = static_cast<Compression>(rows.Integer(1)),
          .kind = static_cast<TableKind>(rows.Integer(2)),
          .retention_days = rows.Integer(3),
          .max_extension_days = rows.Integer(4)};
}

}  // namespace

std::vector<int64_t> ListLiveTables(SqliteConnection& sql, std::string_view session) {
  return sql.Integers(
      R"(SELECT table_id
         FROM databases d JOIN schemas s USING (database_id) JOIN tables t USING (schema_id)
         WHERE t.dropped_version IS NULL AND session_id IN ('', ?)
         ORDER BY d.folded_name, s.folded_name, t.folded_name, session_id DESC)",
      session);
}

bool IsLive(SqliteConnection& sql, int64_t table_id) {
  return sql.Integer("SELECT dropped_version IS NULL FROM tables WHERE table_id = ?", table_id) ==
         1;
}

int64_t LastChange(SqliteConnection& sql, TableVersion until) {
  return *sql.Integer("SELECT max(version) FROM table_versions WHERE table_id = ? AND version <= ?",
                      until.table_id, until.version);
}

TableSummary ReadSummary(SqliteConnection& sql, int64_t table_id, int64_t version) {
  SqliteRows rows = sql.Query(
      R"(SELECT partition_rows, compression, kind, retention_days, max_extension_days,
                t.name, s.name, d.name, created.time_micros, v.version, row_count, partition_count,
                stored_bytes, t.created_version, changed.time_micros, dropped.time_micros,
                recluster_suspended, rows_version
         FROM tables t JOIN schemas s USING (schema_id) JOIN databases d USING (database_id)
           JOIN versions created ON created.version = t.created_version
           JOIN table_versions v USING (table_id)
           JOIN versions changed ON changed.version = v.version
           LEFT JOIN versions dropped ON dropped.version = t.dropped_version
         WHERE table_id = ? AND v.version = ?)",
      table_id, LastChange(sql, {table_id, version}));
  if (!rows.Next()) FailDamagedTable(sql, table_id, "has no version");
  return {.id = table_id,
          .name = {rows.Text(5), rows.Text(6), rows.Text(7)},
          .options = ReadOptions(sql, rows, table_id),
          .created_micros = rows.Integer(8),
          .version = rows.Integer(9),
          .rows = rows.Count(10),
          .partitions = rows.Count(11),
          .stored_bytes = rows.Count(12),
          .created_version = rows.Integer(13),
          .changed_micros = rows.Integer(14),
          .dropped_micros = rows.IsNull(15) ? std::nullopt : std::optional(rows.Integer(15)),
          .clustering = {ReadKey(sql, table_id), rows.Integer(16) != 0},
          .rows_version = rows.Integer(17)};
}

std::vector<TableColumn> ReadColumns(SqliteConnection& sql, int64_t table_id) {
  SqliteRows rows = sql.Query(
      R"(SELECT column_id, name, type_id, precision, scale, not_null, added_later FROM columns
         WHERE table_id = ? AND dropped_version IS NULL ORDER BY column_id)",
      table_id);
  std::vector<TableColumn> columns;
  while (rows.Next()) {
    const Type type = {.id = static_cast<TypeId>(rows.Integer(2)),
                       .precision = static_cast<uint8_t>(rows.Integer(3)),
                       .scale = static_cast<uint8_t>(rows.Integer(4))};
    if (!IsStorable(type)) FailDamagedTable(sql, table_id, "has a column of no known type");
    columns.push_back({.id = static_cast<uint32_t>(rows.Integer(0)),
                       .name = rows.Text(1),
                       .type = type,
                       .not_null = rows.Integer(5) != 0,
                       .added_later = rows.Integer(6) != 0});
  }
  if (columns.empty()) FailDamagedTable(sql, table_id, "has no column");
  return columns;
}

std::vector<LoadedFile> ReadLoadedFiles(SqliteConnection& sql, int64_t table_id) {
  SqliteRows rows = sql.Query(
      "SELECT path, size_bytes, modified_nanos, fingerprint FROM loaded_files WHERE table_id = ?",
      table_id);
  std::vector<LoadedFile> files;
  while (rows.Next()) {
    files.push_back({UnsealText(sql, "loaded_files.path", rows.Text(0)), rows.Count(1),
                     rows.Integer(2), UnsealText(sql, "loaded_files.fingerprint", rows.Text(3))});
  }
  return files;
}

std::vector<FileStay> ReadStays(SqliteConnection& sql, TableVersion at, int64_t since) {
  SqliteRows rows = sql.Query(
      R"(SELECT file_id, added_version FROM table_files
         WHERE table_id = ?1 AND added_version > ?3 AND added_version <= ?2
           AND (removed_version IS NULL OR removed_version > ?2)
         ORDER BY added_version, file_id)",
      at.table_id, at.version, since);
  std::vector<FileStay> stays;
  while (rows.Next()) stays.push_back({rows.Integer(0), rows.Integer(1)});
  return stays;
}

std::vector<WrittenFile> ReadFilesWritten(SqliteConnection& sql, TableVersion at, int64_t since) {
  SqliteRows rows = sql.Query(
      R"(SELECT file_id, added_version, coalesce(removed_version, ?4) AS ended
         FROM table_files f CROSS JOIN table_versions v
           ON v.table_id = f.table_id AND version = added_version
         WHERE f.table_id = ?1 AND added_version > ?3 AND added_version <= ?2
           AND rows_version = version AND ended > added_version
         ORDER BY added_version, file_id)",
      at.table_id, at.version, since, kLatestVersion);
  std::vector<WrittenFile> files;
  while (rows.Next()) files.push_back({{rows.Integer(0), rows.Integer(1)}, rows.Integer(2)});
  return files;
}

std::vector<int64_t> ReadFilesRemoved(SqliteConnection& sql, TableVersion at, int64_t since) {
  return sql.Integers(
      R"(SELECT file_id FROM table_files INDEXED BY removed_files
         WHERE table_id = ?1 AND removed_version > ?3 AND removed_version <= ?2
           AND added_version <= ?3 ORDER BY file_id)",
      at.table_id, at.version, since);
}

std::shared_ptr<const PartitionRecord> ReadPartition(SqliteConnection& sql, const Store& store,
                                                     FileStay stay) {
  SqliteRows rows = sql.Query(
      R"(SELECT version, first_row_id, name, frame, table_key_id, wrapped_key FROM files
         WHERE file_id = ?)",
      stay.file_id);
  if (!rows.Next()) return nullptr;
  return std::make_shared<const PartitionRecord>(
      stay.file_id, stay.added_version, rows.Integer(0), rows.Integer(1),
      ReadFrame(sql, store, ReadFileId(sql, rows.Blob(2)), rows, 3));
}

void FailRewrittenMeanwhile(const QualifiedName& table) {
  Fail(ErrorKind::kConflict, "another statement has meanwhile rewritten rows of table \"{}\"",
       DisplayName(table));
}

std::string DescribeRecord(const std::string& catalog_path, const Store& store, const FileId& id) {
  return "the record of " + store.Describe(id.PartitionName()) + " in " + catalog_path;
}

FileId ReadFileId(const SqliteConnection& sql, std::span<const uint8_t> name) {
  const std::optional<FileId> id = FileId::FromBytes(name);
  if (!id) Fail(ErrorKind::kCorruption, "{} is damaged: a file's name is malformed", sql.path());
  return *id;
}

PartitionFrame ReadFrame(SqliteConnection& sql, const Store& store, const FileId& id,
                         const SqliteRows& rows, int first_column) {
  return Blaming([&] { return DescribeRecord(sql.path(), store, id); },
                 [&] {
                   const std::optional<SecretKey> key = UnwrapFileKey(
                       sql, id, rows.Integer(first_column + 1), rows.Blob(first_column + 2));
                   return PartitionFrame(id, Buffer::CopyOf(rows.Blob(first_column)), key);
                 });
}

}  // namespace drumlin
