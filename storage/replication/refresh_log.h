// The refreshes that a DB has made or received, kept in its catalog. Each function works within the
// caller's transaction.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "storage/catalog/sqlite.h"

namespace drumlin {

// What was copied for one database. A file that several share counts for the oldest.
struct DatabaseTransfer {
  int64_t id = 0;
  std::string name;
  uint64_t files = 0;
  uint64_t bytes = 0;
};

struct RefreshRecord {
  bool succeeded() const { return error.empty(); }

  std::string group;  // Or empty.
  std::string source;
  std::string target;
  bool is_scheduled = false;
  int64_t start_micros = 0;
  int64_t end_micros = 0;
  // The refresh point, and when it was read.
  int64_t version = 0;
  int64_t snapshot_micros = 0;
  // When a later refresh or a promotion took its place.
  std::optional<int64_t> superseded_micros;
  std::string error;
  std::vector<DatabaseTransfer> databases;
};

// One that succeeded supersedes the earlier ones of its target.
void AppendRefresh(SqliteConnection& sql, const RefreshRecord& record);
// Of every target.
void SupersedeRefreshes(SqliteConnection& sql, int64_t time_micros);

// Oldest first.
std::vector<RefreshRecord> ReadRefreshes(SqliteConnection& sql);
// The start of the one that has brought `target` to where it is.
std::optional<int64_t> LastRefreshMicros(SqliteConnection& sql, const std::string& target);

}  // namespace drumlin
