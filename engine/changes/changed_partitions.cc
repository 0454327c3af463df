#include "engine/changes/changed_partitions.h"

#include <algorithm>

#include "storage/snapshot/written_partitions.h"

namespace drumlin {
namespace {

bool HasLostPartitions(const StoredTable& first, const StoredTable& last) {
  uint64_t still_there = 0;
  for (size_t i = 0; i < last.zones().size(); ++i) {
    still_there += last.Partition(i).added_version <= first.summary().version ? 1 : 0;
  }
  return still_there < first.summary().partitions;
}

// Of the snapshots with the same rows as `table`, the one with the layout that their last change
// left, in which the changed rows still lie together.
SnapshotPtr AsLastChanged(const Storage::View& view, const SnapshotPtr& table) {
  const TableSummary& summary = table->summary();
  if (summary.rows_version == summary.version) return table;
  for (const TableVersionSummary& earlier : view.ListVersions(summary.id, Reach::kUnpurged)) {
    if (earlier.commit.version != summary.rows_version || earlier.is_absent) continue;
    return view.TableAt(summary.id, {summary.rows_version}, Reach::kUnpurged);
  }
  return table;
}

// And the one with the layout that their next change found.
SnapshotPtr AsNextChanged(const Storage::View& view, const SnapshotPtr& table) {
  const TableSummary& summary = table->summary();
  int64_t last_layout = 0;
  for (const TableVersionSummary& later : view.ListVersions(summary.id, Reach::kUnpurged)) {
    if (later.commit.version <= summary.version) continue;
    if (later.changed_rows) break;
    if (later.layout_only && !later.is_absent) last_layout = later.commit.version;
  }
  return last_layout > 0 ? view.TableAt(summary.id, {last_layout}, Reach::kUnpurged) : table;
}

}  // namespace

ChangedPartitions::ChangedPartitions(const Storage& storage, const Storage::View& view,
                                     const SnapshotPtr& first, const SnapshotPtr& last,
                                     ChangeMode mode, MemoryBudget& budget)
    : reservation_(budget, kChangesPurpose) {
  if (mode == ChangeMode::kAllRows) {
    for (size_t i = 0; i < last->zones().size(); ++i) AddAllRows(last, i);
    return;
  }
  if (last->summary().rows_version <= first->summary().version) return;
  if (mode == ChangeMode::kNet) {
    AddNet(view, first, AsLastChanged(view, last), budget);
    return;
  }
  const SnapshotPtr written = PartitionsWritten(storage, first->summary().version, *last);
  for (size_t i = 0; i < written->zones().size(); ++i) AddNewRows(written, i);
}

void ChangedPartitions::Add(const SnapshotPtr& table, ChangeAction action, PartitionDiff rows) {
  reservation_.Resize(reservation_.bytes() + sizeof(ChangedPartition) + rows.allocated_bytes());
  list_.push_back({std::move(rows), table, action});
}

void ChangedPartitions::AddNet(const Storage::View& view, SnapshotPtr first,
                               const SnapshotPtr& last, MemoryBudget& budget) {
  if (HasLostPartitions(*first, *last)) first = AsNextChanged(view, first);
  SnapshotDiff diff = DiffSnapshots(*first, *last, budget);
  for (PartitionDiff& rows : diff.before) Add(first, ChangeAction::kDelete, std::move(rows));
  for (PartitionDiff& rows : diff.after) Add(last, ChangeAction::kInsert, std::move(rows));
}

void ChangedPartitions::AddAllRows(const SnapshotPtr& table, size_t partition) {
  const auto rows = static_cast<uint32_t>(table->zones().row_counts[partition]);
  PartitionDiff all{partition, RowSet(rows), RowSet(rows)};
  all.changed.Add(0, rows);
  Add(table, ChangeAction::kInsert, std::move(all));
}

void ChangedPartitions::AddNewRows(const SnapshotPtr& table, size_t partition) {
  const PartitionInfo info = table->Partition(partition);
  if (info.newest_row_version < info.written_version) return;
  const RowSet none(static_cast<uint32_t>(info.rows));
  PartitionDiff added{partition, none, none};
  ForEachRun(*table, partition, [&](const RowRun& run) {
    if (run.end_id() <= info.first_row_id) return;
    const auto older =
        static_cast<uint32_t>(std::max<int64_t>(info.first_row_id - run.first_id, 0));
    added.changed.Add(run.first_row + older, run.count - older);
  });
  if (added.changed.count() > 0) Add(table, ChangeAction::kInsert, std::move(added));
}

}  // namespace drumlin
