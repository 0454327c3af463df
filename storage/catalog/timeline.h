// The DB's commits in time, and how far back each table can be read. Each function reads within the
// caller's transaction.
#pragma once

#include <optional>
#include <vector>

#include "storage/catalog/records.h"

namespace drumlin {

// Version 0 and the least time where there is none.
CommitRecord LastCommit(SqliteConnection& sql);
std::optional<CommitRecord> FindCommit(SqliteConnection& sql, int64_t version);
std::vector<CommitRecord> ReadCommits(SqliteConnection& sql);
// The refresh point before `version` if a refresh has passed over that, and otherwise itself.
int64_t RefreshPointAt(SqliteConnection& sql, int64_t version);
// That of the last commit up to the time, or 0. It is never one that a refresh has passed over.
int64_t VersionAtTime(SqliteConnection& sql, int64_t time_micros);

// Time Travel reaches no earlier time, by the table's retention and its expiry horizon.
int64_t RetainedFromMicros(SqliteConnection& sql, int64_t table_id, int64_t now_micros);
// Whether files that the table had at that version may have been deleted, or never came.
bool IsPurged(SqliteConnection& sql, TableVersion at);
// Whether no refresh brought the table as it was at that version.
bool IsAbsent(SqliteConnection& sql, TableVersion at);
// Whether the table was dropped within its retention, and is here as it was then.
bool CanUndrop(SqliteConnection& sql, int64_t table_id, int64_t now_micros);

// As Storage::View's Earliest and ListVersions.
Moment EarliestMoment(SqliteConnection& sql, int64_t table_id, Reach reach, int64_t now_micros);
std::vector<TableVersionSummary> ReadTableVersions(SqliteConnection& sql, int64_t table_id,
                                                   Reach reach, int64_t now_micros);

// Throws kBinding, with the reason and the earliest valid moment, unless the table can be read
// then.
void RequireReadable(SqliteConnection& sql, int64_t table_id, const Moment& moment, Reach reach,
                     int64_t now_micros);

// As a TIMESTAMP_TZ is printed.
std::string DescribeTime(int64_t time_micros);

}  // namespace drumlin
