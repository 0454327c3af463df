#include "storage/catalog/remote_store.h"

#include "core/error.h"
#include "drumlin/plain_text.h"
#include "storage/file_id.h"

namespace drumlin {
namespace {

bool HasRemoteStoreTables(SqliteConnection& sql) {
  return sql.Integer("SELECT 1 FROM sqlite_schema WHERE name = 'remote_store'").has_value();
}

}  // namespace

void AddRemoteStoreTables(SqliteConnection& sql) {
  sql.RunScript(R"sql(
CREATE TABLE remote_store (database_id TEXT NOT NULL) STRICT;
CREATE TABLE stranded_files (
  name TEXT PRIMARY KEY,
  until_micros INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
)sql");
  sql.Run("INSERT INTO remote_store VALUES (?)", FileId::Random().Hex());
}

std::optional<std::string> ReadDatabaseId(SqliteConnection& sql) {
  if (!HasRemoteStoreTables(sql)) return std::nullopt;
  SqliteRows rows = sql.Query("SELECT database_id FROM remote_store");
  return rows.Next() ? std::optional(rows.Text(0)) : std::nullopt;
}

void RequireStoreRecord(SqliteConnection& sql, const DbFolder& folder) {
  if (folder.HasRemoteStore() || !ReadDatabaseId(sql)) return;
  Fail(ErrorKind::kCorruption,
       "{} is missing; `drumlin init {} --store URL --adopt` writes it again",
       folder.store_record(), ShellWord(folder.path()));
}

void StrandFile(SqliteConnection& sql, const std::string& name, int64_t until_micros) {
  sql.Run("INSERT OR REPLACE INTO stranded_files VALUES (?, ?)", name, until_micros);
}

std::vector<std::string> ReadStrandedFiles(SqliteConnection& sql, int64_t now_micros) {
  if (!HasRemoteStoreTables(sql)) return {};
  return sql.Texts("SELECT name FROM stranded_files WHERE until_micros > ?", now_micros);
}

}  // namespace drumlin
