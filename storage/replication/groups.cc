#include "storage/replication/groups.h"

#include <filesystem>

#include "core/error.h"
#include "core/names.h"

namespace drumlin {

std::string CanonicalFolder(const DbFolder& folder) {
  std::error_code error;
  const std::filesystem::path path = std::filesystem::weakly_canonical(folder.path(), error);
  if (error) Fail(ErrorKind::kIo, "cannot look at {}: {}", folder.path(), error.message());
  return DbFolder(path).path();
}

std::vector<ReplicationGroup> ReadGroups(SqliteConnection& sql) {
  std::vector<ReplicationGroup> groups;
  SqliteRows rows = sql.Query(
      R"(SELECT folded_name, name, is_failover, created_micros, peer_folder, is_incoming, schedule,
                is_suspended FROM replication_groups ORDER BY folded_name)");
  while (rows.Next()) {
    groups.push_back({.name = rows.Text(1),
                      .is_failover = rows.Integer(2) != 0,
                      .created_micros = rows.Integer(3),
                      .databases = sql.Texts(
                          "SELECT name FROM group_databases WHERE group_name = ? ORDER BY position",
                          rows.Text(0)),
                      .peer = rows.Text(4),
                      .is_incoming = rows.Integer(5) != 0,
                      .schedule = rows.Text(6),
                      .is_suspended = rows.Integer(7) != 0});
  }
  return groups;
}

std::optional<ReplicationGroup> FindGroup(SqliteConnection& sql, std::string_view name) {
  for (const ReplicationGroup& group : ReadGroups(sql)) {
    if (SameName(group.name, name)) return group;
  }
  return std::nullopt;
}

std::optional<ReplicationGroup> FindGroupWithPeer(SqliteConnection& sql, std::string_view folder) {
  for (const ReplicationGroup& group : ReadGroups(sql)) {
    if (group.peer == folder) return group;
  }
  return std::nullopt;
}

void InsertGroup(SqliteConnection& sql, const ReplicationGroup& group) {
  const std::string folded = FoldName(group.name);
  sql.Run(R"(INSERT INTO replication_groups (folded_name, name, is_failover, created_micros,
               peer_folder, is_incoming, schedule, is_suspended) VALUES (?, ?, ?, ?, ?, ?, ?, ?))",
          folded, group.name, group.is_failover, group.created_micros, group.peer,
          group.is_incoming, group.schedule, group.is_suspended);
  for (size_t i = 0; i < group.databases.size(); ++i) {
    sql.Run("INSERT INTO group_databases (group_name, position, name) VALUES (?, ?, ?)", folded, i,
            group.databases[i]);
  }
}

void DeleteGroup(SqliteConnection& sql, std::string_view name) {
  const std::string folded = FoldName(name);
  sql.Run("DELETE FROM group_databases WHERE group_name = ?", folded);
  sql.Run("DELETE FROM replication_groups WHERE folded_name = ?", folded);
}

}  // namespace drumlin
