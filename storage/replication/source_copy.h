// A primary's catalog at one moment, copied into a scratch file, and marked with what a refresh
// sends. While it lives, the primary keeps the files of all that. One thread at a time.
//
// The copy has these tables more:
//
//   objects          kObjectRows, with `is_sent`, and `is_referenced` for what is not sent but owns
//   a
//                    file that is, or is the source of a clone, or holds such a table
//   scope            the folded names of the group's databases; none without a group
//   wanted_versions  the table versions whose files are sent: today's, and those that streams read
//   wanted_stays     the rows of table_files that make them up
//   wanted_files     their files, each with the database for which it counts
//
// In its table_versions, `is_absent` is set for all but the wanted ones.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "storage/catalog/sqlite.h"
#include "storage/replication/groups.h"
#include "storage/replication/role.h"
#include "storage/storage.h"

namespace drumlin {

// Every named thing in the catalog `main`. One is a placeholder, and not real, if it was dropped by
// the version that made it: it stands in for something that was not sent.
inline constexpr char kObjectRows[] = R"sql(
SELECT *, dropped_version IS NOT created_version AS is_real FROM (
  SELECT 0 AS kind, table_id AS id, schema_id AS parent_id, name, folded_name, created_version,
         dropped_version, session_id <> '' AS is_temporary FROM main.tables
  UNION ALL SELECT 1, view_id, schema_id, name, folded_name, created_version, dropped_version, 0
  FROM main.views
  UNION ALL SELECT 2, stream_id, schema_id, name, folded_name, created_version, dropped_version, 0
  FROM main.streams
  UNION ALL SELECT 3, schema_id, database_id, name, folded_name, created_version, dropped_version, 0
  FROM main.schemas
  UNION ALL SELECT 4, database_id, 0, name, folded_name, created_version, dropped_version, 0
  FROM main.databases))sql";

class SourceCopy {
 public:
  // Chooses the group, if any, within the copy.
  using GroupChoice = std::function<std::optional<ReplicationGroup>(SqliteConnection&)>;

  // `scratch` is a path of the caller's own. `interrupt` is called while it waits, and may throw.
  SourceCopy(Storage& source, std::string scratch, const GroupChoice& choose_group,
             const std::function<void()>& interrupt);

  const std::string& path() const { return scratch_.path; }
  SqliteConnection& sql() const { return *sql_; }
  const std::string& folder() const { return folder_; }
  const Role& role() const { return role_; }
  const std::optional<ReplicationGroup>& group() const { return group_; }
  int64_t version() const { return version_; }
  int64_t snapshot_micros() const { return snapshot_micros_; }

  // The live ones that are sent.
  uint64_t CountTables() const;
  // Those of the group's databases that stay behind, because their table does.
  std::vector<QualifiedName> StreamsLeftBehind() const;

 private:
  struct Scratch {
    ~Scratch();
    std::string path;
  };

  void MarkObjects();
  void MarkVersions();

  const Scratch scratch_;
  const std::string folder_;
  int64_t snapshot_micros_ = 0;
  std::unique_ptr<SqliteConnection> sql_;
  Role role_;
  std::optional<ReplicationGroup> group_;
  int64_t version_ = 0;
  std::vector<std::shared_ptr<const void>> leases_;
};

}  // namespace drumlin
