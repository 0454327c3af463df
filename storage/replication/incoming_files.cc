#include "storage/replication/incoming_files.h"

#include "storage/table_definition.h"

namespace drumlin {
namespace {

constexpr int64_t kSparedMicros = 7 * kMicrosPerDay;

}  // namespace

std::vector<IncomingFile> ReadIncomingFiles(SqliteConnection& sql, int64_t now_micros) {
  std::vector<IncomingFile> files;
  SqliteRows rows = sql.Query("SELECT name, until_micros > ? FROM incoming_files", now_micros);
  while (rows.Next()) files.push_back({rows.Text(0), rows.Integer(1) != 0});
  return files;
}

void AnnounceIncomingFiles(SqliteConnection& sql, std::span<const std::string> names,
                           const std::unordered_set<std::string>& stored, int64_t now_micros) {
  // A row is the only proof that a half-written file is Drumlin's, so it lasts as long as the file.
  for (const IncomingFile& earlier : ReadIncomingFiles(sql, now_micros)) {
    if (stored.contains(earlier.name)) continue;
    sql.Run("DELETE FROM incoming_files WHERE name = ?", earlier.name);
  }
  AbandonIncomingFiles(sql);
  for (const std::string& name : names) {
    sql.Run("INSERT OR REPLACE INTO incoming_files (name, until_micros) VALUES (?, ?)", name,
            now_micros + kSparedMicros);
  }
}

void ForgetArrivedFiles(SqliteConnection& sql) {
  sql.Run("DELETE FROM incoming_files WHERE until_micros IS NOT NULL");
}

void AbandonIncomingFiles(SqliteConnection& sql) {
  sql.Run("UPDATE incoming_files SET until_micros = NULL");
}

}  // namespace drumlin
