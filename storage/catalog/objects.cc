#include "storage/catalog/objects.h"

#include "core/error.h"
#include "storage/catalog/sealed_values.h"
#include "storage/catalog/timeline.h"

namespace drumlin {
namespace {

void RequireRow(const SqliteConnection& sql, SqliteRows& rows, ObjectKind kind, int64_t id) {
  if (rows.Next()) return;
  Fail(ErrorKind::kCorruption, "{} is damaged: it has lost {} id {}", sql.path(), NounOf(kind), id);
}

}  // namespace

std::vector<int64_t> ListLiveNamespaces(SqliteConnection& sql, ObjectKind kind) {
  if (kind == ObjectKind::kDatabase) {
    return sql.Integers(
        "SELECT database_id FROM databases WHERE dropped_version IS NULL ORDER BY folded_name");
  }
  return sql.Integers(R"(SELECT schema_id FROM databases d JOIN schemas s USING (database_id)
                         WHERE s.dropped_version IS NULL ORDER BY d.folded_name, s.folded_name)");
}

NamespaceSummary ReadNamespace(SqliteConnection& sql, ObjectKind kind, int64_t id) {
  const bool is_schema = kind == ObjectKind::kSchema;
  SqliteRows rows =
      sql.Query(is_schema ? R"(SELECT s.created_version, d.name, s.name
                     FROM schemas s JOIN databases d USING (database_id) WHERE schema_id = ?)"
                          : "SELECT created_version, name FROM databases WHERE database_id = ?",
                id);
  RequireRow(sql, rows, kind, id);
  NamespaceSummary summary = {.id = id, .name = {rows.Text(1)}};
  if (is_schema) summary.name.schema = rows.Text(2);
  if (const auto commit = FindCommit(sql, std::max<int64_t>(rows.Integer(0), 1))) {
    summary.created_micros = commit->time_micros;
  }
  return summary;
}

std::vector<int64_t> ListLiveViews(SqliteConnection& sql) {
  return sql.Integers(
      R"(SELECT view_id FROM databases d JOIN schemas s USING (database_id)
           JOIN views v USING (schema_id)
         WHERE v.dropped_version IS NULL ORDER BY d.folded_name, s.folded_name, v.folded_name)");
}

ViewSummary ReadView(SqliteConnection& sql, int64_t view_id) {
  SqliteRows rows = sql.Query(
      R"(SELECT v.name, s.name, d.name, time_micros, query_text, context_database, context_schema
         FROM views v JOIN schemas s USING (schema_id) JOIN databases d USING (database_id)
           JOIN versions ON version = v.created_version
         WHERE view_id = ?)",
      view_id);
  RequireRow(sql, rows, ObjectKind::kView, view_id);
  ViewSummary view = {
      .id = view_id,
      .name = {rows.Text(0), rows.Text(1), rows.Text(2)},
      .created_micros = rows.Integer(3),
      .definition = {.query_text = UnsealText(sql, "views.query_text", rows.Text(4)),
                     .context_database = rows.Text(5),
                     .context_schema = rows.Text(6)}};
  view.definition.column_names =
      sql.Texts("SELECT name FROM view_columns WHERE view_id = ? ORDER BY position", view_id);
  return view;
}

std::vector<int64_t> ListLiveStreams(SqliteConnection& sql) {
  return sql.Integers(
      R"(SELECT stream_id FROM databases d JOIN schemas s USING (database_id)
           JOIN streams m USING (schema_id)
         WHERE m.dropped_version IS NULL ORDER BY d.folded_name, s.folded_name, m.folded_name)");
}

StreamSummary ReadStream(SqliteConnection& sql, int64_t stream_id, int64_t now_micros) {
  SqliteRows rows = sql.Query(
      R"(SELECT m.name, s.name, d.name, time_micros, table_id, append_only, offset_version,
                renewed_micros, expired, shows_initial_rows
         FROM streams m JOIN schemas s USING (schema_id) JOIN databases d USING (database_id)
           JOIN versions ON version = m.created_version
         WHERE stream_id = ?)",
      stream_id);
  RequireRow(sql, rows, ObjectKind::kStream, stream_id);
  const TableSummary table = ReadSummary(sql, rows.Integer(4));
  const int64_t days = std::max(table.options.retention_days, table.options.max_extension_days);
  StreamSummary stream = {.id = stream_id,
                          .name = {rows.Text(0), rows.Text(1), rows.Text(2)},
                          .created_micros = rows.Integer(3),
                          .table_id = table.id,
                          .table_name = table.name,
                          .append_only = rows.Integer(5) != 0,
                          .offset_version = rows.Integer(6),
                          .shows_initial_rows = rows.Integer(9) != 0,
                          .renewed_micros = rows.Integer(7),
                          .stale_after_micros = rows.Integer(7) + days * kMicrosPerDay};
  if (table.dropped_micros) {
    stream.staleness = Staleness::kTableDropped;
  } else if (rows.Integer(8) != 0 || now_micros > stream.stale_after_micros ||
             IsPurged(sql, {table.id, stream.offset_version})) {
    stream.staleness = Staleness::kExpired;
    stream.stale_after_micros = std::min(stream.stale_after_micros, now_micros);
  }
  return stream;
}

}  // namespace drumlin
