// The catalog's replication groups and failover groups. Each function works within the caller's
// transaction.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/catalog/sqlite.h"
#include "storage/db_folder.h"

namespace drumlin {

struct ReplicationGroup {
  std::string name;
  bool is_failover = false;
  int64_t created_micros = 0;
  std::vector<std::string> databases;
  // The target's folder. In the target, which holds the group as an incoming one, the source's.
  std::string peer;
  bool is_incoming = false;
  std::string schedule;  // As it was given, or empty.
  bool is_suspended = false;
};

// The form in which a peer is named: absolute, and with no link or dot in it. It need not exist.
std::string CanonicalFolder(const DbFolder& folder);

// By name.
std::vector<ReplicationGroup> ReadGroups(SqliteConnection& sql);
std::optional<ReplicationGroup> FindGroup(SqliteConnection& sql, std::string_view name);
std::optional<ReplicationGroup> FindGroupWithPeer(SqliteConnection& sql, std::string_view folder);

// No other has its name or its peer.
void InsertGroup(SqliteConnection& sql, const ReplicationGroup& group);
void DeleteGroup(SqliteConnection& sql, std::string_view name);

}  // namespace drumlin
