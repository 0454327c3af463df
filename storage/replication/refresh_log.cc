#include "storage/replication/refresh_log.h"

#include "storage/catalog/sealed_values.h"

namespace drumlin {
namespace {

// Ten weeks of one refresh every ten minutes.
constexpr int64_t kKeptRefreshes = 10'000;
// An error may quote a statement.
constexpr std::string_view kErrorColumn = "refreshes.error";

std::vector<DatabaseTransfer> ReadTransfers(SqliteConnection& sql, int64_t refresh_id) {
  std::vector<DatabaseTransfer> databases;
  SqliteRows rows = sql.Query(R"(SELECT database_id, name, files, bytes FROM refreshed_databases
                                 WHERE refresh_id = ? ORDER BY database_id)",
                              refresh_id);
  while (rows.Next()) {
    databases.push_back({rows.Integer(0), rows.Text(1), rows.Count(2), rows.Count(3)});
  }
  return databases;
}

// A target's last success stays, however many failures follow it.
void ForgetUpTo(SqliteConnection& sql, int64_t refresh_id) {
  for (const int64_t id : sql.Integers(
           R"(DELETE FROM refreshes
              WHERE refresh_id <= ? AND (error IS NOT NULL OR superseded_micros IS NOT NULL)
              RETURNING refresh_id)",
           refresh_id)) {
    sql.Run("DELETE FROM refreshed_databases WHERE refresh_id = ?", id);
  }
}

}  // namespace

void AppendRefresh(SqliteConnection& sql, const RefreshRecord& record) {
  if (record.succeeded()) {
    sql.Run(R"(UPDATE refreshes SET superseded_micros = ?
               WHERE target_folder = ? AND error IS NULL AND superseded_micros IS NULL)",
            record.end_micros, record.target);
  }
  sql.Run(R"(INSERT INTO refreshes (group_name, source_folder, target_folder, is_scheduled,
                                    start_micros, end_micros, version, snapshot_micros, error)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, nullif(?, '')))",
          record.group, record.source, record.target, record.is_scheduled, record.start_micros,
          record.end_micros, record.version, record.snapshot_micros,
          SealText(sql, kErrorColumn, record.error));
  const int64_t id = sql.LastInsertedId();
  for (const DatabaseTransfer& database : record.databases) {
    sql.Run(R"(INSERT INTO refreshed_databases (refresh_id, database_id, name, files, bytes)
               VALUES (?, ?, ?, ?, ?))",
            id, database.id, database.name, database.files, database.bytes);
  }
  ForgetUpTo(sql, id - kKeptRefreshes);
}

void SupersedeRefreshes(SqliteConnection& sql, int64_t time_micros) {
  sql.Run(
      "UPDATE refreshes SET superseded_micros = ? WHERE error IS NULL AND superseded_micros IS "
      "NULL",
      time_micros);
}

std::vector<RefreshRecord> ReadRefreshes(SqliteConnection& sql) {
  std::vector<RefreshRecord> records;
  SqliteRows rows = sql.Query(
      R"(SELECT group_name, source_folder, target_folder, is_scheduled, start_micros, end_micros,
                version, snapshot_micros, superseded_micros, error, refresh_id
         FROM refreshes ORDER BY refresh_id)");
  while (rows.Next()) {
    records.push_back(
        {.group = rows.Text(0),
         .source = rows.Text(1),
         .target = rows.Text(2),
         .is_scheduled = rows.Integer(3) != 0,
         .start_micros = rows.Integer(4),
         .end_micros = rows.Integer(5),
         .version = rows.Integer(6),
         .snapshot_micros = rows.Integer(7),
         .superseded_micros = rows.IsNull(8) ? std::nullopt : std::optional(rows.Integer(8)),
         .error = UnsealText(sql, kErrorColumn, rows.Text(9)),
         .databases = ReadTransfers(sql, rows.Integer(10))});
  }
  return records;
}

std::optional<int64_t> LastRefreshMicros(SqliteConnection& sql, const std::string& target) {
  return sql.Integer(R"(SELECT start_micros FROM refreshes
                        WHERE target_folder = ? AND error IS NULL AND superseded_micros IS NULL)",
                     target);
}

}  // namespace drumlin
