#include "engine/time_travel.h"

#include <algorithm>

#include "core/error.h"
#include "core/names.h"
#include "engine/changes/change_reads.h"
#include "engine/lookup.h"
#include "storage/replication/role.h"

namespace drumlin {
namespace {

// A commit may be dated after the clock's time. Counting from it keeps OFFSET => 0 the present.
int64_t ClockLagMicros(StatementRun& run) {
  const std::optional<CommitRecord> last = run.view().FindCommit(run.view().version());
  return last ? std::max<int64_t>(0, last->time_micros - run.context().start_time_us) : 0;
}

Moment AtStatement(StatementRun& run, const HistoryPoint& point) {
  const std::string id = FoldName(point.text);
  if (const std::optional<Moment> moment = run.view().AtStatement(id, point.before)) return *moment;
  if (run.session().transaction.HasStatement(id)) {
    // Once committed, its id will stand for a moment that has yet to come.
    Fail(ErrorKind::kBinding, "statement {} belongs to the open transaction; COMMIT first", id);
  }
  const std::optional<QueryHistory::Start> start = run.engine().history().FindStart(id);
  if (!start) {
    Fail(ErrorKind::kBinding,
         "no statement has the id '{}'; LAST_QUERY_ID() and INFORMATION_SCHEMA.QUERY_HISTORY give "
         "ids",
         point.text);
  }
  if (WasDiscarded(run.storage().catalog(), start->seen_version, start->micros)) {
    Fail(ErrorKind::kBinding, "statement {} ran after commits that a failback has discarded", id);
  }
  // It committed nothing, so both AT and BEFORE are what it saw.
  if (const std::optional<CommitRecord> seen = run.view().FindCommit(start->seen_version)) {
    return {seen->version, std::max(seen->time_micros, start->micros)};
  }
  return run.view().AtTime(std::min(start->micros, run.view().now_micros()));
}

StreamSummary FindStreamOf(StatementRun& run, const HistoryPoint& point) {
  return RequireStream(run, run.QualifyArgument(point.text), point.position);
}

Moment FindMoment(StatementRun& run, const HistoryPoint& point) {
  using enum syntax::PointKind;
  switch (point.kind) {
    case kTimestamp:
      return run.view().AtTime(point.number, point.before);
    case kOffset:
      return run.view().AtTime(point.number + ClockLagMicros(run), point.before);
    case kStatement:
      return AtStatement(run, point);
    case kStream:
      return {.version = FindStreamOf(run, point).offset_version};
    case kVersion:
      break;
  }
  return run.view().AtVersion(point.number, point.before);
}

}  // namespace

Moment ResolveMoment(StatementRun& run, const HistoryPoint& point) {
  Moment moment;
  PointErrorsAt(point.position, [&] { moment = FindMoment(run, point); });
  return moment;
}

Reach ReachOf(StatementRun& run, int64_t table_id, const HistoryPoint& point) {
  if (point.kind != syntax::PointKind::kStream) return Reach::kRetention;
  const StreamSummary stream = FindStreamOf(run, point);
  const bool holds_history = stream.table_id == table_id && stream.staleness == Staleness::kFresh;
  return holds_history ? Reach::kUnpurged : Reach::kRetention;
}

std::shared_ptr<const StoredTable> TableAt(StatementRun& run, int64_t table_id,
                                           const HistoryPoint& point) {
  std::shared_ptr<const StoredTable> table;
  PointErrorsAt(point.position, [&] {
    const Moment moment = FindMoment(run, point);
    table = run.view().TableAt(table_id, moment, ReachOf(run, table_id, point));
  });
  return table;
}

}  // namespace drumlin
