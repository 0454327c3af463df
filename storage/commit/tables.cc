// The changes that make, clone, drop and undrop a table.
#include <algorithm>

#include "core/error.h"
#include "core/names.h"
#include "storage/catalog/clustering_keys.h"
#include "storage/catalog/timeline.h"
#include "storage/commit/version_writer.h"

namespace drumlin {
namespace {

bool IsSameColumn(const TableColumn& written, const TableColumn& table) {
  return written.id == table.id && written.type == table.type && SameName(written.name, table.name);
}

int64_t InsertTable(const VersionWriter& writer, const NameSlot& slot,
                    const TableOptions& options) {
  writer.sql.Run(
      R"(INSERT INTO tables (schema_id, name, folded_name, session_id, created_version, kind,
                             partition_rows, compression, retention_days, max_extension_days,
                             next_row_id) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0))",
      slot.schema_id, slot.name, FoldName(slot.name), slot.session, writer.version,
      static_cast<int>(options.kind), options.partition_rows, static_cast<int>(options.compression),
      options.retention_days, options.max_extension_days);
  const int64_t table_id = writer.sql.LastInsertedId();
  writer.RecordName(ObjectKind::kTable, table_id, slot.schema_id, slot.name);
  return table_id;
}

// Returns false if there is no such table.
bool AppendToNamesake(const CreateChange& create, VersionWriter& writer) {
  const std::optional<NamedObject> old = FindObject(writer.sql, create.name, writer.session_id());
  if (!old || old->kind != ObjectKind::kTable) return false;
  if (!std::ranges::equal(create.definition.columns, ReadColumns(writer.sql, old->id),
                          IsSameColumn)) {
    Fail(ErrorKind::kConflict, "table \"{}\" was created meanwhile, with other columns",
         DisplayName(create.name));
  }
  AddRows(writer, old->id, create.rows);
  return true;
}

// Rows from before a column became NOT NULL may break it, and a clone of them then goes without.
void DropBrokenNotNulls(const VersionWriter& writer, int64_t clone_id, TableVersion source) {
  const std::vector<int64_t> altered_since = writer.sql.Integers(
      "SELECT column_id FROM columns WHERE table_id = ? AND changed_version > ?", source.table_id,
      source.version);
  for (const TableColumn& column : ReadColumns(writer.sql, clone_id)) {
    if (column.not_null && std::ranges::count(altered_since, column.id) > 0 &&
        HasNulls(writer, clone_id, column)) {
      writer.sql.Run("UPDATE columns SET not_null = 0 WHERE table_id = ? AND column_id = ?",
                     clone_id, column.id);
    }
  }
}

}  // namespace

int64_t InsertClone(VersionWriter& writer, const NameSlot& slot, TableVersion source,
                    const TableOptions& options) {
  SqliteConnection& sql = writer.sql;
  const int64_t id = InsertTable(writer, slot, options);
  sql.Run(R"(UPDATE tables SET cloned_from_table_id = ?2,
               next_row_id = (SELECT next_row_id FROM tables WHERE table_id = ?2)
             WHERE table_id = ?1)",
          id, source.table_id);
  // Dropped columns come along, since the files still hold their ids.
  sql.Run(R"(INSERT INTO columns (table_id, column_id, name, type_id, precision, scale, not_null,
                                  added_later, changed_version, dropped_version)
             SELECT ?1, column_id, name, type_id, precision, scale, not_null, added_later, ?3,
                    iif(dropped_version IS NULL, NULL, ?3)
             FROM columns WHERE table_id = ?2)",
          id, source.table_id, writer.version);
  sql.Run(R"(INSERT INTO table_files (table_id, added_version, file_id)
             SELECT ?1, ?2, file_id FROM table_files
             WHERE table_id = ?3 AND added_version <= ?4
               AND (removed_version IS NULL OR removed_version > ?4))",
          id, writer.version, source.table_id, source.version);
  TableSummary totals = ReadSummary(sql, source.table_id, source.version);
  totals.id = id;
  totals.rows_version = writer.version;
  writer.RecordTotals(totals);
  // Reclustering would replace the files that it shares with copies of its own.
  totals.clustering.suspended |= totals.clustering.key != nullptr;
  WriteClustering(sql, id, totals.clustering);
  DropBrokenNotNulls(writer, id, source);
  return id;
}

void Apply(const CreateChange& create, VersionWriter& writer) {
  const TableDefinition& definition = create.definition;
  definition.Validate();
  if (create.if_exists == IfTableExists::kAppend && AppendToNamesake(create, writer)) return;
  const std::optional<NameSlot> slot =
      writer.Claim(ObjectKind::kTable, create.name, create.if_exists,
                   definition.options.kind == TableKind::kTemporary);
  if (!slot) return;
  const int64_t table_id = InsertTable(writer, *slot, definition.options);
  for (TableColumn column : definition.columns) {
    column.added_later = false;
    StoreColumn(writer, table_id, column);
  }
  WriteClustering(writer.sql, table_id, definition.clustering);
  writer.RecordTotals({.id = table_id, .rows_version = writer.version});
  AddRows(writer, table_id, create.rows);
}

void Apply(const CloneChange& clone, VersionWriter& writer) {
  const int64_t source_id = clone.source_table_id;
  if (clone.at) {
    RequireReadable(writer.sql, source_id, *clone.at, clone.reach, writer.now_micros);
  } else {
    writer.RequireLiveTable(source_id);
  }
  const TableOptions options = clone.options.value_or(ReadSummary(writer.sql, source_id).options);
  options.Validate();
  const std::optional<NameSlot> slot = writer.Claim(ObjectKind::kTable, clone.name, clone.if_exists,
                                                    options.kind == TableKind::kTemporary);
  if (!slot) return;
  InsertClone(writer, *slot, {source_id, clone.at ? clone.at->version : writer.version}, options);
}

void Apply(const DropChange& drop, VersionWriter& writer) {
  // A temporary table hides a view or stream from queries, but not from its own DROP.
  const std::string_view session = drop.kind == ObjectKind::kTable ? writer.session_id() : "";
  const std::optional<NamedObject> object = FindObject(writer.sql, drop.name, session);
  if (object && object->kind != drop.kind) {
    Fail(ErrorKind::kBinding, "\"{}\" is a {}, not a {}", DisplayName(drop.name),
         NounOf(object->kind), NounOf(drop.kind));
  }
  if (object) return writer.MarkDropped(object->kind, object->id);
  if (drop.if_exists) return;
  Fail(ErrorKind::kBinding, "{} \"{}\" does not exist", NounOf(drop.kind), DisplayName(drop.name));
}

void Apply(const UndropChange& undrop, VersionWriter& writer) {
  SqliteConnection& sql = writer.sql;
  const QualifiedName& name = undrop.name;
  const int64_t schema_id = RequireNamespaceId(sql, SchemaOf(name));
  const std::vector<int64_t> dropped = sql.Integers(
      R"(SELECT table_id FROM tables
         WHERE schema_id = ? AND folded_name = ? AND session_id IN ('', ?)
           AND dropped_version IS NOT NULL ORDER BY dropped_version DESC, table_id DESC)",
      schema_id, FoldName(name.table), writer.session_id());
  const auto found = std::ranges::find_if(
      dropped, [&](int64_t id) { return CanUndrop(sql, id, writer.now_micros); });
  if (found == dropped.end()) {
    writer.RequireFreeName(name, {schema_id, name.table}, 0);
    std::string_view reason = "its retention has passed";
    if (dropped.empty()) {
      reason = "no table of that name was dropped";
    } else if (IsAbsent(sql, {dropped.front(), kLatestVersion})) {
      reason = "no refresh brought its last version; `drumlin recover` reaches one that did";
    }
    Fail(ErrorKind::kBinding, "table \"{}\" cannot be undropped: {}", DisplayName(name), reason);
  }
  const TableSummary table = ReadSummary(sql, *found);
  writer.RequireFreeName(name, writer.SlotFor(table, table.name), table.id);
  writer.MarkUndropped({ObjectKind::kTable, table.id, table.name.table}, schema_id);
}

}  // namespace drumlin
