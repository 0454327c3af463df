// Plans statements without running them, to learn what each would read of one table. Stateless.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "drumlin/advice.h"
#include "drumlin/error.h"
#include "engine/advice/workload_file.h"
#include "engine/system/query_history.h"
#include "engine/view_planner.h"
#include "exec/query.h"
#include "layout/advice/workload.h"
#include "storage/storage.h"

namespace drumlin {

struct WorkloadTarget {
  const Storage::View& view;  // For views, and for the other tables of a statement.
  QualifiedName name;         // What statements call the table. It hides any other of that name.
  std::shared_ptr<const TableSnapshot> table;
  // For what must run, in the caller's oneTBB arena, to learn a filter: a subquery of one value,
  // and the small side of a join. Without it, the first is skipped and the second filters nothing.
  std::optional<ExecutionOptions> execution;
};

struct BoundWorkload {
  std::vector<WorkloadQuery> queries;  // In the order that they came in.
  std::vector<Advice::SkippedQuery> skipped;
};

// Such an error skips its statement. Others, such as a damaged file or a cancellation, end the job.
bool IsStatementsFault(const Error& error);
// The reason gains the line on which `position` of the statement lies.
Advice::SkippedQuery Skipped(const WorkloadStatement& statement, std::string_view reason,
                             size_t position = 0);

// Each statement ends up in one of the two lists. Names are looked up in the table's own schema,
// and the table may bear the database and schema that it has in some other system.
BoundWorkload BindWorkload(std::span<const WorkloadStatement> statements,
                           const WorkloadTarget& target);

// The latest `limit` statements that read the table and succeeded, oldest first, each in its own
// schema and at its own time. Those that no longer bind are skipped.
BoundWorkload RecentQueries(const QueryHistory& history, const WorkloadTarget& target,
                            size_t limit);

// Their scans alone. It reads no rows, so it suits work in the background.
std::vector<WorkloadScan> RecentScans(const QueryHistory& history, const Storage::View& view,
                                      const std::shared_ptr<const StoredTable>& table,
                                      size_t query_limit);

}  // namespace drumlin
