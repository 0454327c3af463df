#include "storage/catalog/sealed_values.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "storage/catalog/sealed_record.h"

namespace drumlin {
namespace {

struct SealedColumn {
  std::string_view name;
  std::string_view values;  // A query.
  bool is_text = true;
};

constexpr SealedColumn kSealedColumns[] = {
    {"clustering_keys.key_text", "SELECT key_text FROM clustering_keys"},
    {"clustering_keys.details", "SELECT details FROM clustering_keys", false},
    {"loaded_files.path", "SELECT path FROM loaded_files"},
    {"loaded_files.fingerprint", "SELECT fingerprint FROM loaded_files"},
    {"refreshes.error", "SELECT error FROM refreshes"},
    {"views.query_text", "SELECT query_text FROM views"},
    {"warehouses.comment", "SELECT comment FROM warehouses"},
};

NamedKey KeyFor(SqliteConnection& sql, const Keyring& keys, std::string_view column) {
  Invariant(std::ranges::count(kSealedColumns, column, &SealedColumn::name) == 1,
            "a rekey knows each sealed column");
  return keys.CurrentDatabaseKey(sql);
}

[[noreturn]] void FailChanged(const SqliteConnection& sql, std::string_view column) {
  Fail(ErrorKind::kCorruption,
       "{} is damaged: a value of {} has been changed since it was encrypted", sql.path(), column);
}

void Reseal(SqliteConnection& sql, const SealedColumn& column) {
  constexpr std::string_view kAdd = "INSERT OR IGNORE INTO temp.resealed VALUES (?, ?)";
  const std::string_view name = column.name;
  for (SqliteRows rows = sql.Query(column.values); rows.Next();) {
    if (column.is_text) {
      sql.Run(kAdd, rows.Text(0), SealText(sql, name, UnsealText(sql, name, rows.Text(0))));
    } else {
      const Buffer plain = UnsealBlob(sql, name, rows.Blob(0));
      sql.Run(kAdd, rows.Blob(0), SealBlob(sql, name, plain.bytes()).bytes());
    }
  }
  const size_t dot = name.find('.');
  sql.RunScript(
      fmt::format("UPDATE {0} SET {1} = (SELECT fresh FROM temp.resealed WHERE stale = +{1}); "
                  "DELETE FROM temp.resealed",
                  name.substr(0, dot), name.substr(dot + 1)));
}

}  // namespace

Buffer SealBlob(SqliteConnection& sql, std::string_view column, std::span<const uint8_t> plain) {
  const Keyring* keys = KeysOf(sql);
  if (keys == nullptr) return Buffer::CopyOf(plain);
  return SealRecord(KeyFor(sql, *keys, column), column, plain);
}

Buffer UnsealBlob(const SqliteConnection& sql, std::string_view column,
                  std::span<const uint8_t> stored) {
  const Keyring* keys = KeysOf(sql);
  if (keys == nullptr) return Buffer::CopyOf(stored);
  std::optional<Buffer> plain = UnsealRecord(*keys, column, stored);
  if (!plain) FailChanged(sql, column);
  return *std::move(plain);
}

std::string SealText(SqliteConnection& sql, std::string_view column, std::string_view plain) {
  const Keyring* keys = KeysOf(sql);
  if (keys == nullptr || plain.empty()) return std::string(plain);
  return SealRecordAsText(KeyFor(sql, *keys, column), column, plain);
}

std::string UnsealText(const SqliteConnection& sql, std::string_view column,
                       std::string_view stored) {
  const Keyring* keys = KeysOf(sql);
  if (keys == nullptr || stored.empty()) return std::string(stored);
  std::optional<std::string> plain = UnsealRecordFromText(*keys, column, stored);
  if (!plain) FailChanged(sql, column);
  return *std::move(plain);
}

void CheckSealedValues(SqliteConnection& sql) {
  if (KeysOf(sql) == nullptr) return;
  for (const SealedColumn& column : kSealedColumns) {
    for (SqliteRows rows = sql.Query(column.values); rows.Next();) {
      if (column.is_text) {
        UnsealText(sql, column.name, rows.Text(0));
      } else {
        UnsealBlob(sql, column.name, rows.Blob(0));
      }
    }
  }
}

void ResealValues(SqliteConnection& sql) {
  sql.RunScript("CREATE TEMP TABLE resealed (stale PRIMARY KEY, fresh) WITHOUT ROWID");
  for (const SealedColumn& column : kSealedColumns) Reseal(sql, column);
  sql.RunScript("DROP TABLE temp.resealed");
}

}  // namespace drumlin
