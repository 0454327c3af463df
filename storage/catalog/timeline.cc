#include "storage/catalog/timeline.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"

namespace drumlin {
namespace {

// From the first three columns.
CommitRecord CommitIn(const SqliteRows& rows) {
  return {rows.Integer(0), rows.Integer(1), rows.Text(2)};
}

// The table's version in force then or, if that is absent, the next that is not.
std::optional<int64_t> FirstPresent(SqliteConnection& sql, TableVersion at) {
  return sql.Integer(R"(SELECT version FROM table_versions
                        WHERE table_id = ? AND version >= ? AND NOT is_absent ORDER BY version)",
                     at.table_id, LastChange(sql, at));
}

// The table's oldest version that has not been purged.
std::optional<CommitRecord> OldestKept(SqliteConnection& sql, int64_t table_id) {
  const std::optional<int64_t> horizon = sql.Integer(
      R"(SELECT max(purged_version, created_version) FROM tables
         WHERE table_id = ? AND (dropped_version IS NULL OR dropped_version > purged_version))",
      table_id);
  const std::optional<int64_t> version =
      horizon ? FirstPresent(sql, {table_id, *horizon}) : std::nullopt;
  return version ? FindCommit(sql, *version) : std::nullopt;
}

bool IsBehindHorizon(SqliteConnection& sql, TableVersion at) {
  return sql.Integer(R"(SELECT purged_version >= dropped_version
                          OR EXISTS (SELECT 1 FROM table_versions WHERE table_id = ?1
                                       AND version > ?2 AND version <= purged_version)
                        FROM tables WHERE table_id = ?1)",
                     at.table_id, at.version) == 1;
}

// A version that came with a later refresh point is reached by time only from that one's on.
int64_t FirstTimeOf(SqliteConnection& sql, const Moment& moment) {
  const std::optional<int64_t> refreshed_micros = sql.Integer(
      R"(SELECT time_micros FROM refresh_points JOIN versions USING (version)
         WHERE version >= ?1 AND previous_version < ?1)",
      moment.version);
  return std::max(*moment.time_micros, refreshed_micros.value_or(INT64_MIN));
}

[[noreturn]] void FailAbsent(SqliteConnection& sql, TableVersion at, int64_t earliest_version) {
  const std::optional<int64_t> before = sql.Integer(
      R"(SELECT version FROM table_versions
         WHERE table_id = ? AND version BETWEEN ? AND ? AND NOT is_absent ORDER BY version DESC)",
      at.table_id, earliest_version, at.version);
  const std::optional<int64_t> after =
      FirstPresent(sql, {at.table_id, std::max(at.version, earliest_version)});
  std::string nearest;
  for (const std::optional<int64_t>& version : {before, after}) {
    if (!version) continue;
    nearest += (nearest.empty() ? "; the nearest is VERSION => " : " or VERSION => ") +
               std::to_string(*version);
  }
  Fail(ErrorKind::kBinding,
       "Time Travel data is not available for table \"{}\": a secondary gets only its refresh "
       "points, and no refresh brought that one{}",
       DisplayName(ReadSummary(sql, at.table_id).name), nearest);
}

std::string WhyUnreadable(const TableSummary& table, const Moment& moment, Reach reach) {
  if (moment.version < table.created_version) return "before the table was created";
  if (reach == Reach::kUnpurged) return "in history that maintenance has deleted";
  const int64_t days = table.options.retention_days;
  return "beyond its retention of " + std::to_string(days) + (days == 1 ? " day" : " days");
}

}  // namespace

CommitRecord LastCommit(SqliteConnection& sql) {
  SqliteRows rows = sql.Query(
      "SELECT version, time_micros, statement_id FROM versions ORDER BY version DESC LIMIT 1");
  return rows.Next() ? CommitIn(rows) : CommitRecord{.time_micros = INT64_MIN};
}

std::optional<CommitRecord> FindCommit(SqliteConnection& sql, int64_t version) {
  SqliteRows rows = sql.Query(
      "SELECT version, time_micros, statement_id FROM versions WHERE version = ?", version);
  return rows.Next() ? std::optional(CommitIn(rows)) : std::nullopt;
}

std::vector<CommitRecord> ReadCommits(SqliteConnection& sql) {
  SqliteRows rows =
      sql.Query("SELECT version, time_micros, statement_id FROM versions ORDER BY version");
  std::vector<CommitRecord> commits;
  while (rows.Next()) commits.push_back(CommitIn(rows));
  return commits;
}

int64_t RefreshPointAt(SqliteConnection& sql, int64_t version) {
  const std::optional<int64_t> previous = sql.Integer(
      "SELECT previous_version FROM refresh_points WHERE version > ? ORDER BY version", version);
  return std::min(version, previous.value_or(version));
}

int64_t VersionAtTime(SqliteConnection& sql, int64_t time_micros) {
  const std::optional<int64_t> version = sql.Integer(
      "SELECT version FROM versions WHERE time_micros <= ? ORDER BY time_micros DESC LIMIT 1",
      time_micros);
  return RefreshPointAt(sql, version.value_or(0));
}

int64_t RetainedFromMicros(SqliteConnection& sql, int64_t table_id, int64_t now_micros) {
  return sql
      .Integer("SELECT max(expired_micros, ? - retention_days * ?) FROM tables WHERE table_id = ?",
               now_micros, kMicrosPerDay, table_id)
      .value_or(now_micros);
}

bool IsPurged(SqliteConnection& sql, TableVersion at) {
  return IsBehindHorizon(sql, at) || IsAbsent(sql, at);
}

bool IsAbsent(SqliteConnection& sql, TableVersion at) {
  return sql.Integer(R"(SELECT is_absent FROM table_versions WHERE table_id = ? AND version <= ?
                        ORDER BY version DESC)",
                     at.table_id, at.version) == 1;
}

bool CanUndrop(SqliteConnection& sql, int64_t table_id, int64_t now_micros) {
  const std::optional<int64_t> dropped_micros =
      sql.Integer(R"(SELECT time_micros FROM tables JOIN versions ON version = dropped_version
                     WHERE table_id = ? AND dropped_version > purged_version)",
                  table_id);
  return dropped_micros && *dropped_micros > RetainedFromMicros(sql, table_id, now_micros) &&
         !IsAbsent(sql, {table_id, kLatestVersion});
}

Moment EarliestMoment(SqliteConnection& sql, int64_t table_id, Reach reach, int64_t now_micros) {
  const std::optional<CommitRecord> oldest = OldestKept(sql, table_id);
  if (!oldest) {
    Fail(ErrorKind::kBinding, "table \"{}\" was dropped, and maintenance has deleted its history",
         DisplayName(ReadSummary(sql, table_id).name));
  }
  const int64_t retained_from = RetainedFromMicros(sql, table_id, now_micros);
  if (reach == Reach::kUnpurged || retained_from <= oldest->time_micros) {
    return {oldest->version, oldest->time_micros};
  }
  const TableVersion then = {table_id,
                             std::max(oldest->version, VersionAtTime(sql, retained_from))};
  return {FirstPresent(sql, then).value_or(LastChange(sql, then)), retained_from};
}

std::vector<TableVersionSummary> ReadTableVersions(SqliteConnection& sql, int64_t table_id,
                                                   Reach reach, int64_t now_micros) {
  if (!OldestKept(sql, table_id)) return {};
  SqliteRows rows = sql.Query(
      R"(SELECT version, time_micros, statement_id, row_count, partition_count, stored_bytes,
                rows_version = version, moved_rows AND rows_version < version, is_absent
         FROM table_versions JOIN versions USING (version)
         WHERE table_id = ? AND version >= ? ORDER BY version)",
      table_id, EarliestMoment(sql, table_id, reach, now_micros).version);
  std::vector<TableVersionSummary> versions;
  while (rows.Next()) {
    versions.push_back({CommitIn(rows), rows.Count(3), rows.Count(4), rows.Count(5),
                        rows.Integer(6) != 0, rows.Integer(7) != 0, rows.Integer(8) != 0});
  }
  return versions;
}

void RequireReadable(SqliteConnection& sql, int64_t table_id, const Moment& moment, Reach reach,
                     int64_t now_micros) {
  const Moment earliest = EarliestMoment(sql, table_id, reach, now_micros);
  const bool is_in_time = !moment.time_micros || moment.time_micros >= earliest.time_micros;
  const TableVersion at = {table_id, moment.version};
  if (IsAbsent(sql, at) && !IsBehindHorizon(sql, at)) FailAbsent(sql, at, earliest.version);
  if (moment.version >= earliest.version && is_in_time) return;
  const TableSummary table = ReadSummary(sql, table_id);
  Fail(ErrorKind::kBinding,
       "Time Travel data is not available for table \"{}\": that point is {}; the earliest valid "
       "one is TIMESTAMP => '{}', or VERSION => {}",
       DisplayName(table.name), WhyUnreadable(table, moment, reach),
       DescribeTime(FirstTimeOf(sql, earliest)), earliest.version);
}

std::string DescribeTime(int64_t time_micros) {
  return ToString(Value::Exact(Type::TimestampTz(), time_micros));
}

}  // namespace drumlin
