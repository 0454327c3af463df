#include "engine/repair/affected_rows.h"

#include <algorithm>

#include "core/error.h"
#include "engine/changes/snapshot_diff.h"
#include "planner/syntax/key.h"

namespace drumlin {
namespace {

// No run is longer, and no batch twice as long, so that its values need no reservation.
constexpr uint32_t kBatchRows = 32 * kBlockRows;

AffectedRun::Place PlaceOf(const RowRun* run) {
  return run != nullptr ? AffectedRun::Place{run->partition, run->first_row} : AffectedRun::Place{};
}

Moment RequireStatement(const Storage::View& view, std::string_view id, bool before) {
  if (const std::optional<Moment> moment = view.AtStatement(id, before)) return *moment;
  Fail(ErrorKind::kBinding,
       "no commit has the statement \"{}\"; INFORMATION_SCHEMA.TABLE_VERSIONS lists the statements "
       "that changed each table",
       id);
}

// Deleting the rows of a replacement would not bring back those that it replaced.
void RefuseReplacement(const Storage::View& view, const TableSummary& table) {
  if (!view.TableIdAt(table.name, table.created_version - 1)) return;
  Fail(ErrorKind::kBinding,
       "the statement replaced the whole table \"{}\"; to get the earlier one back, rename this "
       "one and run UNDROP TABLE {}",
       table.name.table,
       DisplayName({syntax::SpellName(table.name.table), syntax::SpellName(table.name.schema),
                    syntax::SpellName(table.name.database)}));
}

// Calls `visit` with the runs of changed rows that are no half of an update.
template <typename Visit>
void ForEachUnpaired(const StoredTable& table, std::span<const PartitionDiff> diffs, Visit visit) {
  const auto split = [](const RowRun& run, const RowSet& rows, bool inside, const auto& take) {
    ForEachStretch(rows, run.first_row, run.count, [&](uint32_t offset, Stretch stretch) {
      if (stretch.inside == inside) take(run.Slice(offset, stretch.count));
    });
  };
  for (const PartitionDiff& diff : diffs) {
    if (diff.changed.count() == diff.updated.count()) continue;
    ForEachRun(table, diff.partition, [&](const RowRun& run) {
      split(run, diff.changed, true,
            [&](const RowRun& changed) { split(changed, diff.updated, false, visit); });
    });
  }
}

}  // namespace

AffectedRun AffectedRun::Slice(uint32_t offset, uint32_t rows) const {
  AffectedRun slice = *this;
  slice.first_id += offset;
  slice.count = rows;
  for (Place& place : slice.places) place.first_row += offset;
  return slice;
}

uint64_t CountRows(const RunList& runs) {
  uint64_t rows = 0;
  for (const AffectedRun* run : runs) rows += run->count;
  return rows;
}

AffectedRows::AffectedRows(const Storage::View& view, std::shared_ptr<const StoredTable> now,
                           std::string_view statement_id, MemoryBudget& budget)
    : reservation_(budget, "the rows to repair") {
  const TableSummary table = now->summary();
  const Moment moment = RequireStatement(view, statement_id, false);
  version_ = moment.version;
  if (version_ < table.created_version) {
    Fail(ErrorKind::kBinding, "the statement is older than the table that is now named \"{}\"",
         table.name.table);
  }
  const auto after = view.TableAt(table.id, moment);
  if (after->summary().version != version_) {
    Fail(ErrorKind::kBinding, "the statement did not change table \"{}\"", table.name.table);
  }
  const bool created = version_ == table.created_version;
  if (created) RefuseReplacement(view, table);
  tables_ = {created ? nullptr : view.TableAt(table.id, RequireStatement(view, statement_id, true)),
             after, std::move(now)};

  FindChanges(budget);
  FindReturns(view);
  Refine(this->now(), version_, [&](AffectedRun& run, const RowRun& found) {
    run.places[static_cast<size_t>(Stage::kNow)] = PlaceOf(&found);
    run.status = found.version > version_ ? RepairStatus::kConflict : RepairStatus::kReady;
  });
}

void AffectedRows::Keep(std::vector<AffectedRun>& runs, const AffectedRun& run) {
  if (runs.size() == runs.capacity()) {
    const size_t more = std::max<size_t>(runs.size(), 1);
    reservation_.Resize(reservation_.bytes() + more * sizeof(AffectedRun));
    runs.reserve(runs.size() + more);
  }
  runs.push_back(run);
}

// The status is the one that holds if the rows are not in the table now.
void AffectedRows::Add(RepairCause cause, const RowRun* before, const RowRun* after) {
  const RowRun& rows = after != nullptr ? *after : *before;
  const AffectedRun run{
      .first_id = rows.first_id,
      .count = rows.count,
      .cause = cause,
      .status = after != nullptr ? RepairStatus::kMissingTarget : RepairStatus::kReady,
      .places = {PlaceOf(before), PlaceOf(after)}};
  for (uint32_t offset = 0; offset < run.count; offset += kBatchRows) {
    Keep(runs_, run.Slice(offset, std::min(kBatchRows, run.count - offset)));
  }
}

void AffectedRows::FindChanges(MemoryBudget& budget) {
  const auto& [before, after, now] = tables_;
  if (before == nullptr) {
    for (size_t partition = 0; partition < after->zones().size(); ++partition) {
      ForEachRun(*after, partition,
                 [&](const RowRun& run) { Add(RepairCause::kInserted, nullptr, &run); });
    }
  } else {
    const SnapshotDiff diff =
        DiffSnapshots(*before, *after, budget, [&](const RowRun& old_run, const RowRun& new_run) {
          Add(RepairCause::kUpdated, &old_run, &new_run);
        });
    ForEachUnpaired(*after, diff.after,
                    [&](const RowRun& run) { Add(RepairCause::kInserted, nullptr, &run); });
    ForEachUnpaired(*before, diff.before,
                    [&](const RowRun& run) { Add(RepairCause::kDeleted, &run, nullptr); });
  }
  std::ranges::sort(runs_, {}, &AffectedRun::first_id);
}

// A deleted row that an earlier repair brought back, and that has been deleted again, looks as if
// the commit's deletion still stood. Only the versions in between can tell.
void AffectedRows::FindReturns(const Storage::View& view) {
  if (std::ranges::find(runs_, RepairCause::kDeleted, &AffectedRun::cause) == runs_.end()) return;
  uint64_t inserted = 0;
  for (const AffectedRun& run : runs_) inserted += run.Exists(Stage::kBefore) ? 0 : run.count;

  const int64_t table_id = now().summary().id;
  const std::vector<TableVersionSummary> versions = view.ListVersions(table_id);
  for (size_t i = 1; i < versions.size(); ++i) {
    const int64_t version = versions[i].commit.version;
    // Such a repair adds a row, and deletes at most those that the commit inserted.
    if (version <= version_ || !versions[i].changed_rows ||
        versions[i].rows + inserted <= versions[i - 1].rows) {
      continue;
    }
    Refine(*view.TableAt(table_id, {version}), version,
           [](AffectedRun& run, const RowRun&) { run.status = RepairStatus::kMissingTarget; });
  }
}

void AffectedRows::Refine(const StoredTable& table, int64_t version,
                          const std::function<void(AffectedRun&, const RowRun&)>& on_found) {
  // The rows that a clone began with are older than the commit that made it.
  const bool takes_all = version == table.summary().created_version;
  std::vector<RowRun> found;
  for (size_t partition = 0; partition < table.zones().size(); ++partition) {
    if (table.Partition(partition).newest_row_version < version && !takes_all) continue;
    ForEachRun(table, partition, [&](const RowRun& rows) {
      if (rows.version < version && !takes_all) return;
      const auto next = std::ranges::upper_bound(runs_, rows.first_id, {}, &AffectedRun::end_id);
      if (next != runs_.end() && next->first_id < rows.end_id()) found.push_back(rows);
    });
    reservation_.Resize(runs_.capacity() * sizeof(AffectedRun) + found.capacity() * sizeof(RowRun));
  }
  if (found.empty()) return;
  std::ranges::sort(found, {}, &RowRun::first_id);

  std::vector<AffectedRun> pieces;
  auto next = found.begin();
  for (const AffectedRun& run : runs_) {
    for (int64_t id = run.first_id; id < run.end_id(); id = pieces.back().end_id()) {
      while (next != found.end() && next->end_id() <= id) ++next;
      const bool meets = next != found.end() && next->first_id <= id;
      int64_t end = run.end_id();
      if (next != found.end()) end = std::min(end, meets ? next->end_id() : next->first_id);
      const auto rows = static_cast<uint32_t>(end - id);
      Keep(pieces, run.Slice(static_cast<uint32_t>(id - run.first_id), rows));
      if (meets) {
        on_found(pieces.back(), next->Slice(static_cast<uint32_t>(id - next->first_id), rows));
      }
    }
  }
  runs_ = std::move(pieces);
  reservation_.Resize(runs_.capacity() * sizeof(AffectedRun));
}

std::vector<RunList> AffectedRows::Batches(
    const std::function<bool(const AffectedRun&)>& wanted) const {
  std::vector<RunList> batches;
  uint64_t rows = kBatchRows;
  for (const AffectedRun& run : runs_) {
    if (!wanted(run)) continue;
    if (rows >= kBatchRows) {
      batches.emplace_back();
      rows = 0;
    }
    batches.back().push_back(&run);
    rows += run.count;
  }
  return batches;
}

std::vector<RunList> AffectedRows::ReadyByPartition() const {
  std::vector<RunList> lists(now().zones().size());
  for (const AffectedRun& run : runs_) {
    if (!run.is_ready() || !run.Exists(Stage::kNow)) continue;
    lists[run.place(Stage::kNow).partition].push_back(&run);
  }
  const auto position = [](const AffectedRun* run) { return run->place(Stage::kNow).first_row; };
  for (RunList& list : lists) std::ranges::sort(list, {}, position);
  return lists;
}

Column AffectedRows::Read(const RunList& runs, Stage stage, size_t column) const {
  if (runs.empty()) return Column(now().schema()[column].type);
  std::vector<RowRun> places;
  places.reserve(runs.size());
  for (const AffectedRun* run : runs) {
    const AffectedRun::Place& place = run->place(stage);
    places.push_back({place.partition, place.first_row, run->count, run->first_id});
  }
  return ReadRuns(*tables_[static_cast<size_t>(stage)], places, column);
}

}  // namespace drumlin
