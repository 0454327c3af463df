// The refreshes that a statement runs: by call, by ALTER ... REFRESH and by schedule. Each opens
// the other DB for as long as it takes, and is logged on both sides. Stateless.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "drumlin/replication.h"
#include "engine/statement_run.h"
#include "storage/replication/groups.h"

namespace drumlin {

// In canonical form. Throws unless `path` could be a folder for the secondaries of the run's DB.
std::string ResolveTarget(const StatementRun& run, const std::string& path);

// Connection::Replicate.
RefreshReport ReplicateTo(StatementRun& run, const std::string& target,
                          const RefreshSettings& settings);

// From the run's DB or, if the group is an incoming one, into it.
RefreshReport RefreshGroup(StatementRun& run, const ReplicationGroup& group);

// Empty unless this DB's maintenance refreshes the group. It is never before `now_micros`.
std::optional<int64_t> NextRefreshMicros(SqliteConnection& sql, const ReplicationGroup& group,
                                         int64_t now_micros);
// One that fails has its error in its report, and keeps no other from running.
std::vector<RefreshReport> RefreshDueGroups(StatementRun& run);

}  // namespace drumlin
