#include "engine/changes/change_reads.h"

#include <algorithm>

#include "core/error.h"
#include "engine/changes/change_table.h"
#include "engine/lookup.h"
#include "engine/time_travel.h"
#include "storage/replication/role.h"

namespace drumlin {
namespace {

// What a statement sees of a stream.
struct StreamWindow {
  std::unique_ptr<const ChangedPartitions> Changes(StatementRun& run) const {
    return std::make_unique<ChangedPartitions>(run.storage(), run.view(), first, last, mode,
                                               run.memory());
  }

  SnapshotPtr first;
  SnapshotPtr last;
  ChangeMode mode = ChangeMode::kNet;
  AdvanceStreamChange consumption;
};

void RequireFresh(const StreamSummary& stream, Position at) {
  const std::string table = DisplayName(stream.table_name);
  if (stream.staleness == Staleness::kTableDropped) {
    FailAt(at, ErrorKind::kBinding,
           "stream \"{}\" is stale, since its table \"{}\" was dropped or replaced; UNDROP the "
           "table, or use CREATE OR REPLACE STREAM",
           stream.name.table, table);
  }
  if (stream.staleness == Staleness::kExpired) {
    FailAt(at, ErrorKind::kBinding,
           "stream \"{}\" is stale, since it was not consumed within the retention or the "
           "MAX_DATA_EXTENSION_TIME_IN_DAYS of table \"{}\"; use CREATE OR REPLACE STREAM",
           stream.name.table, table);
  }
}

bool HasSameUnread(const Storage::View& view, const StreamSummary& earlier,
                   const StreamSummary& later) {
  if (earlier.shows_initial_rows != later.shows_initial_rows) return false;
  if (earlier.offset_version == later.offset_version) return true;
  const SnapshotPtr table = view.TableAt(later.table_id, {later.offset_version}, Reach::kUnpurged);
  return table->summary().rows_version <= earlier.offset_version;
}

StreamWindow OpenWindow(StatementRun& run, StreamSummary stream, Position at) {
  RequireFresh(stream, at);
  const Storage::View& view = run.view();
  int64_t end_version = view.version();
  if (Transaction& transaction = run.session().transaction; transaction.is_open()) {
    // Another may have moved the offset past a reclustering, and so let go of the history before.
    const StreamSummary pinned = transaction.PinStream(stream);
    if (!HasSameUnread(view, pinned, stream)) stream = pinned;
    end_version = std::max(transaction.begin_version(), stream.offset_version);
  }
  StreamWindow window{
      .first = view.TableAt(stream.table_id, {stream.offset_version}, Reach::kUnpurged),
      .mode = stream.append_only ? ChangeMode::kAppendOnly : ChangeMode::kNet,
      .consumption = {stream.id, stream.offset_version, stream.offset_version}};
  if (stream.shows_initial_rows) {
    window.last = window.first;
    window.mode = ChangeMode::kAllRows;
    window.consumption.takes_initial_rows = true;
    return window;
  }
  window.last = view.TableAt(stream.table_id, {end_version}, Reach::kUnpurged);
  // The offset of an idle table's stream stays, so that its consumers have nothing to race for.
  if (window.last->summary().version > stream.offset_version) {
    window.consumption.to_version = end_version;
  }
  return window;
}

void Renew(StatementRun& run, const StreamSummary& stream, AdvanceStreamChange renewal) {
  if (ReadRole(run.storage().catalog()).is_secondary()) return;
  Transaction& transaction = run.session().transaction;
  // The caller's own commit may yet move the offset, and must find it where it was.
  if (transaction.is_open() || run.is_dml()) {
    renewal = {renewal.stream_id, renewal.from_version, renewal.from_version};
  }
  try {
    const TableChange change = renewal;
    run.storage().Commit({&change, 1},
                         Committer{.session = &transaction.owner(), .epoch = run.view().epoch()});
  } catch (const Error& error) {
    // After a conflict, whoever won has renewed it. A DB that cannot be written can still answer.
    if (error.kind() == ErrorKind::kIo) {
      run.ReportNotice("stream \"" + stream.name.table + "\" was not renewed: " + error.what());
    } else if (error.kind() != ErrorKind::kConflict) {
      throw;
    }
  }
}

}  // namespace

StreamSummary RequireStream(StatementRun& run, const QualifiedName& name, Position at) {
  if (std::optional<StreamSummary> stream = run.view().FindStream(name)) return *std::move(stream);
  FailMissing(run, ObjectKind::kStream, name, at);
}

PlanPtr ReadStream(StatementRun& run, const StreamSummary& stream, const TableRequest& request) {
  if (request.at) {
    FailAt(request.changes ? request.changes->position : request.at->position, ErrorKind::kBinding,
           "\"{}\" is a stream, which takes no AT, BEFORE or CHANGES; use them on its table \"{}\"",
           stream.name.table, DisplayName(stream.table_name));
  }
  const StreamWindow window = OpenWindow(run, stream, request.name.position);
  if (run.is_dml()) run.JoinCommit(window.consumption);
  return PlanChanges(*window.last, window.Changes(run));
}

PlanPtr ReadChanges(StatementRun& run, int64_t table_id, const TableRequest& request) {
  Invariant(request.at && request.changes, "CHANGES has a start");
  const std::optional<HistoryPoint>& end = request.changes->end;
  const SnapshotPtr first = TableAt(run, table_id, *request.at);
  if (end && ResolveMoment(run, *end).version < ResolveMoment(run, *request.at).version) {
    FailAt(end->position, ErrorKind::kBinding, "the END of the changes is before their start");
  }
  const Storage::View& view = run.view();
  const int64_t end_version = end ? ResolveMoment(run, *end).version : view.version();
  const SnapshotPtr last = view.TableAt(table_id, {end_version}, Reach::kUnpurged);
  const ChangeMode mode = request.changes->append_only ? ChangeMode::kAppendOnly : ChangeMode::kNet;
  return PlanChanges(*last, std::make_unique<ChangedPartitions>(run.storage(), view, first, last,
                                                                mode, run.memory()));
}

Value StreamHasData(const EngineCall& call) {
  StatementRun& run = call.run;
  const StreamSummary stream = RequireStream(run, run.QualifyArgument(call.Text(0)), call.at);
  const StreamWindow window = OpenWindow(run, stream, call.at);
  const uint64_t first_rows = window.first->summary().rows;
  const bool totals_tell =
      window.mode == ChangeMode::kNet && window.last->summary().rows != first_rows;
  const bool has_data = totals_tell || !window.Changes(run)->list().empty();
  if (!has_data) Renew(run, stream, window.consumption);
  return Value::Boolean(has_data);
}

}  // namespace drumlin
