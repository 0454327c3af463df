// A row of the later snapshot is *kept* if its version is no later than the earlier snapshot: that
// one then holds it too, with the same values. Any other row is *written*. So what the earlier
// snapshot has lost is the rows of its removed partitions that were not kept.
#include "engine/changes/snapshot_diff.h"

#include <algorithm>

#include "core/error.h"

namespace drumlin {
namespace {

// Rows whose values are compared at once: enough to pay for finding the chunks, and small enough
// that a column of them needs no reservation.
constexpr uint32_t kComparedRows = 16 * kBlockRows;

// Updates are paired up in rounds, each of which may read the removed partitions' ids again. A
// round's runs take up to this share of the free memory, or twice that as their vector grows.
constexpr size_t kFreeBytesPerRoundByte = 8;
constexpr size_t kLeastRunsPerRound = 4096;

// An empty diff for each partition of `table` that `other` lacks.
std::vector<PartitionDiff> PartitionsNotIn(const StoredTable& other, const StoredTable& table) {
  std::vector<int64_t> other_ids(other.zones().size());
  for (size_t i = 0; i < other_ids.size(); ++i) other_ids[i] = other.Partition(i).id;
  std::vector<PartitionDiff> diffs;
  for (size_t i = 0; i < table.zones().size(); ++i) {
    const PartitionInfo info = table.Partition(i);
    if (std::ranges::binary_search(other_ids, info.id)) continue;
    const RowSet none(static_cast<uint32_t>(info.rows));
    diffs.push_back({i, none, none});
  }
  return diffs;
}

uint64_t RowsIn(const StoredTable& table, std::span<const PartitionDiff> diffs) {
  uint64_t rows = 0;
  for (const PartitionDiff& diff : diffs) rows += table.zones().row_counts[diff.partition];
  return rows;
}

// Greater than the id of any of those partitions' rows.
int64_t EndOfIds(const StoredTable& table, std::span<const PartitionDiff> diffs) {
  int64_t end = 0;
  for (const PartitionDiff& diff : diffs) {
    const PartitionInfo info = table.Partition(diff.partition);
    end = std::max(end, info.first_row_id + static_cast<int64_t>(info.rows));
  }
  return end;
}

PartitionDiff& DiffOf(std::vector<PartitionDiff>& diffs, const RowRun& run) {
  return *std::ranges::lower_bound(diffs, size_t{run.partition}, {}, &PartitionDiff::partition);
}

// Calls `visit` with each piece of `run` whose ids are in `ids`, or without `inside`, are not.
template <typename Visit>
void ForEachPiece(const RowRun& run, const RowIdSet& ids, bool inside, Visit visit) {
  ForEachStretch(ids, run.first_id, run.count, [&](uint32_t offset, Stretch stretch) {
    if (stretch.inside == inside) visit(run.Slice(offset, stretch.count));
  });
}

class Differ {
 public:
  Differ(const StoredTable& before, const StoredTable& after, MemoryBudget& budget,
         const OnUpdate& on_update)
      : before_(before),
        after_(after),
        budget_(budget),
        on_update_(on_update),
        since_(before.summary().version),
        diff_{PartitionsNotIn(after, before), PartitionsNotIn(before, after)},
        end_of_old_ids_(EndOfIds(before, diff_.before)),
        reservation_(budget, kChangesPurpose) {}

  SnapshotDiff Run();

 private:
  // Written rows that may be updates, as one round pairs them up.
  struct Round {
    std::vector<RowRun> runs;
    RowIdSet ids;
    uint64_t unpaired_rows = 0;
  };

  bool HasWrittenRows(const PartitionDiff& added) const {
    return after_.Partition(added.partition).newest_row_version > since_;
  }
  void ReadAdded(PartitionDiff& added);
  void FindLostRows(bool any_kept);
  void PairUpdates();
  void PairRound();
  void Pair(RowRun old_run);
  void CompareValues();
  void Settle(const RowRun& old_run, const RowRun& new_run, bool differs);
  void Reserve();

  const StoredTable& before_;
  const StoredTable& after_;
  MemoryBudget& budget_;
  const OnUpdate& on_update_;
  const int64_t since_;
  SnapshotDiff diff_;
  const int64_t end_of_old_ids_;

  uint64_t written_rows_ = 0;
  RowIdSet kept_ids_;
  // Of written rows whose ids are old enough for an update. A repair may have restored some.
  RowIdSet rewritten_ids_;
  std::vector<size_t> with_rewritten_rows_;  // Their partitions.
  // For each of diff_.before, how many of its rows are among those and have yet to be paired.
  std::vector<uint64_t> unpaired_rows_;
  Round round_;
  // Pairs that wait to be compared.
  std::vector<RowRun> old_runs_;
  std::vector<RowRun> new_runs_;
  uint32_t waiting_rows_ = 0;

  size_t row_set_bytes_ = 0;
  Reservation reservation_;
};

SnapshotDiff Differ::Run() {
  for (PartitionDiff& added : diff_.after) {
    if (HasWrittenRows(added)) ReadAdded(added);
  }
  const uint64_t kept_rows = RowsIn(after_, diff_.after) - written_rows_;
  // Where appends and reclustering were all, the totals say that no row was lost.
  if (kept_rows < RowsIn(before_, diff_.before)) {
    for (PartitionDiff& added : diff_.after) {
      if (!HasWrittenRows(added)) ReadAdded(added);
    }
    FindLostRows(kept_rows > 0);
    kept_ids_ = {};
    rewritten_ids_ = {};
    PairUpdates();
  }
  const auto is_empty = [](const PartitionDiff& diff) { return diff.changed.count() == 0; };
  std::erase_if(diff_.before, is_empty);
  std::erase_if(diff_.after, is_empty);
  return std::move(diff_);
}

void Differ::Reserve() {
  reservation_.Resize(row_set_bytes_ + kept_ids_.allocated_bytes() +
                      rewritten_ids_.allocated_bytes() + round_.ids.allocated_bytes() +
                      round_.runs.capacity() * sizeof(RowRun));
}

void Differ::ReadAdded(PartitionDiff& added) {
  bool any_rewritten = false;
  ForEachRun(after_, added.partition, [&](const RowRun& run) {
    if (run.version <= since_) return kept_ids_.Add(run.first_id, run.count);
    added.changed.Add(run.first_row, run.count);
    if (run.first_id >= end_of_old_ids_) return;
    rewritten_ids_.Add(run.first_id, run.count);
    any_rewritten = true;
  });
  if (any_rewritten) with_rewritten_rows_.push_back(added.partition);
  written_rows_ += added.changed.count();
  // Pairing may split both of its sets.
  row_set_bytes_ +=
      any_rewritten ? after_.zones().row_counts[added.partition] / 4 : added.allocated_bytes();
  Reserve();
}

void Differ::FindLostRows(bool any_kept) {
  for (PartitionDiff& removed : diff_.before) {
    const auto rows = static_cast<uint32_t>(before_.zones().row_counts[removed.partition]);
    uint64_t& unpaired = unpaired_rows_.emplace_back();
    if (!any_kept && with_rewritten_rows_.empty()) {
      removed.changed.Add(0, rows);
      continue;
    }
    ForEachRun(before_, removed.partition, [&](const RowRun& run) {
      ForEachPiece(run, kept_ids_, false, [&](const RowRun& lost) {
        removed.changed.Add(lost.first_row, lost.count);
        ForEachPiece(lost, rewritten_ids_, true, [&](const RowRun& old) { unpaired += old.count; });
      });
    });
    row_set_bytes_ += unpaired > 0 ? rows / 4 : removed.allocated_bytes();
    Reserve();
  }
}

void Differ::PairUpdates() {
  const size_t most_runs =
      std::max(kLeastRunsPerRound, budget_.free_bytes() / kFreeBytesPerRoundByte / sizeof(RowRun));
  for (const size_t partition : with_rewritten_rows_) {
    ForEachRun(after_, partition, [&](const RowRun& run) {
      if (run.version <= since_ || run.first_id >= end_of_old_ids_) return;
      round_.runs.push_back(run);
      round_.ids.Add(run.first_id, run.count);
      round_.unpaired_rows += run.count;
      if (round_.runs.size() == most_runs) PairRound();
    });
  }
  PairRound();
}

// An update leaves rows in their order, so without a reclustering in between, each round goes on
// from where the last one stopped.
void Differ::PairRound() {
  Reserve();
  std::ranges::sort(round_.runs, {}, &RowRun::first_id);
  for (size_t i = 0; i < diff_.before.size() && round_.unpaired_rows > 0; ++i) {
    if (unpaired_rows_[i] == 0) continue;
    ForEachRun(before_, diff_.before[i].partition, [&](const RowRun& run) {
      ForEachPiece(run, round_.ids, true, [&](const RowRun& old_run) {
        unpaired_rows_[i] -= old_run.count;
        round_.unpaired_rows -= old_run.count;
        Pair(old_run);
      });
    });
  }
  CompareValues();
  round_ = {};
}

void Differ::Pair(RowRun old_run) {
  auto holder = std::ranges::upper_bound(round_.runs, old_run.first_id, {}, &RowRun::end_id);
  while (old_run.count > 0) {
    const auto offset = static_cast<uint32_t>(old_run.first_id - holder->first_id);
    const uint32_t rows =
        std::min({old_run.count, holder->count - offset, kComparedRows - waiting_rows_});
    old_runs_.push_back(old_run.Slice(0, rows));
    new_runs_.push_back(holder->Slice(offset, rows));
    old_run = old_run.Slice(rows, old_run.count - rows);
    if (offset + rows == holder->count) ++holder;
    waiting_rows_ += rows;
    if (waiting_rows_ == kComparedRows) CompareValues();
  }
}

// Stops reading columns once every row differs.
void Differ::CompareValues() {
  std::vector<uint8_t> differs(waiting_rows_);
  for (size_t column = 0; column < after_.schema().size(); ++column) {
    if (std::ranges::find(differs, 0) == differs.end()) break;
    MarkDifferences(ReadRuns(before_, old_runs_, column), ReadRuns(after_, new_runs_, column),
                    differs);
  }
  const uint8_t* marks = differs.data();
  for (size_t i = 0; i < old_runs_.size(); marks += old_runs_[i++].count) {
    for (uint32_t first = 0, end = 0; first < old_runs_[i].count; first = end) {
      while (end < old_runs_[i].count && marks[end] == marks[first]) ++end;
      Settle(old_runs_[i].Slice(first, end - first), new_runs_[i].Slice(first, end - first),
             marks[first] != 0);
    }
  }
  old_runs_.clear();
  new_runs_.clear();
  waiting_rows_ = 0;
}

void Differ::Settle(const RowRun& old_run, const RowRun& new_run, bool differs) {
  const auto mark = [differs](PartitionDiff& diff, const RowRun& run) {
    if (differs) return diff.updated.Add(run.first_row, run.count);
    diff.changed.Remove(run.first_row, run.count);
  };
  mark(DiffOf(diff_.before, old_run), old_run);
  mark(DiffOf(diff_.after, new_run), new_run);
  if (differs && on_update_) on_update_(old_run, new_run);
}

}  // namespace

SnapshotDiff DiffSnapshots(const StoredTable& before, const StoredTable& after,
                           MemoryBudget& budget, const OnUpdate& on_update) {
  Invariant(before.schema().size() == after.schema().size(), "a diff's sides share their columns");
  return Differ(before, after, budget, on_update).Run();
}

}  // namespace drumlin
