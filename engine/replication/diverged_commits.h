// The commits that a refresh would discard, as people need to see them. Stateless.
#pragma once

#include <string>
#include <vector>

#include "drumlin/replication.h"
#include "engine/system/query_history.h"
#include "storage/replication/comparison.h"

namespace drumlin {

// `history` is that of the DB which made them.
std::vector<DivergedCommit> DescribeCommits(const std::vector<UnmatchedCommit>& commits,
                                            const QueryHistory& history);

// A kConflict that lists them, and names the flag.
[[noreturn]] void FailDiverged(const std::string& source, const std::string& target,
                               const std::vector<DivergedCommit>& commits);

}  // namespace drumlin
