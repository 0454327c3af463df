#include "engine/dml/change_reader.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "core/error.h"

namespace drumlin {
namespace {

// Fewer bytes than this are not worth a write for each partition.
constexpr size_t kLeastSpilledBytes = size_t{256} << 10;

void AppendPositions(const Batch& batch, std::span<const uint64_t> rows,
                     std::vector<uint64_t>& positions) {
  const auto* all = batch.columns[ChangePlan::kPositionColumn].values<int64_t>();
  for (const uint64_t row : rows) positions.push_back(all[row]);
}

}  // namespace

ChangeReader::ChangeReader(StatementRun& run, const TableSnapshot& table, const ChangePlan& plan)
    : table_(table),
      plan_(plan),
      query_(std::in_place, run, plan.query),
      memory_(run.memory()),
      held_(memory_, "changed rows"),
      spill_(run.spill()),
      file_(spill_.NewFile()) {}

std::optional<PartitionEdit> ChangeReader::NextEdit() {
  // In order, a partition is complete once a later one has begun.
  while (!(in_order_.value_or(false) && edits_.size() > 1) && ReadBatch()) {
  }
  if (edits_.empty()) return std::nullopt;
  PartitionEdit edit = std::move(edits_.extract(edits_.begin()).mapped());
  held_.Resize(held_.bytes() - edit.allocated_bytes());
  Restore(edit);
  next_partition_ = edit.partition + 1;
  Settle(edit);
  counts_[static_cast<size_t>(RowAction::kUpdate)] += edit.updated.size();
  counts_[static_cast<size_t>(RowAction::kDelete)] += edit.deleted.size();
  return edit;
}

std::optional<Batch> ChangeReader::NextInserts() {
  while (inserts_.empty() && spilled_inserts_.empty()) {
    if (!ReadBatch()) return std::nullopt;
  }
  Batch batch;
  if (spilled_inserts_.empty()) {
    batch = std::move(inserts_.front());
    inserts_.pop_front();
    held_.Resize(held_.bytes() - batch.allocated_bytes());
  } else {
    batch = ReadSpilledBatch(spilled_inserts_.front(), table_.schema(), *file_);
    spilled_inserts_.pop_front();
  }
  counts_[static_cast<size_t>(RowAction::kInsert)] += batch.rows;
  return batch;
}

bool ChangeReader::ReadBatch() {
  SpillIfCrowded();
  std::optional<Batch> batch = query_ ? query_->NextBatch() : std::nullopt;
  if (!batch) {
    query_.reset();
    return false;
  }
  if (!in_order_) {
    // A join that spills gives its rows in no order, and has written them all by now.
    const SpilledBytes spilled = spill_.written();
    in_order_ = plan_.in_partition_order && spilled.local + spilled.remote == 0;
  }
  const auto* partitions = batch->columns[ChangePlan::kPartitionColumn].values<int64_t>();
  const auto* actions = batch->columns[ChangePlan::kActionColumn].values<int64_t>();
  std::vector<uint64_t> inserts;
  std::unordered_map<int64_t, Share> shares;
  std::pair<const int64_t, Share>* latest = nullptr;
  for (uint64_t row = 0; row < batch->rows; ++row) {
    const auto action = static_cast<RowAction>(actions[row]);
    if (action == RowAction::kInsert) {
      inserts.push_back(row);
      continue;
    }
    if (latest == nullptr || latest->first != partitions[row]) {
      latest = &*shares.try_emplace(partitions[row]).first;
    }
    (action == RowAction::kUpdate ? latest->second.updates : latest->second.deletes).push_back(row);
  }
  for (const auto& [partition, share] : shares) HoldShare(*batch, partition, share);
  if (!inserts.empty()) HoldInserts(*batch, inserts);
  return true;
}

void ChangeReader::HoldInserts(Batch& batch, std::span<const uint64_t> rows) {
  Batch& held = inserts_.emplace_back(Batch{.rows = rows.size()});
  for (Column& values : std::span(batch.columns).subspan(ChangePlan::kFirstValueColumn)) {
    if (rows.size() == batch.rows) {
      held.columns.push_back(std::move(values));
    } else {
      held.columns.emplace_back(values.type()).AppendRows(values, rows);
    }
  }
  held_.Resize(held_.bytes() + held.allocated_bytes());
}

void ChangeReader::HoldShare(const Batch& batch, size_t partition, const Share& share) {
  Invariant(partition >= next_partition_, "a partition's changes come together");
  PartitionEdit& edit = edits_[partition];
  const size_t other_bytes = held_.bytes() - edit.allocated_bytes();
  edit.partition = partition;
  edit.values.resize(table_.schema().size());
  AppendPositions(batch, share.deletes, edit.deleted);
  AppendPositions(batch, share.updates, edit.updated);
  for (const size_t column : plan_.assigned_columns) {
    const size_t place =
        std::ranges::lower_bound(plan_.valued_columns, column) - plan_.valued_columns.begin();
    const Column& values = batch.columns[ChangePlan::kFirstValueColumn + place];
    std::optional<Column>& held = edit.values[column];
    if (!held) held.emplace(values.type());
    held->AppendRows(values, share.updates);
  }
  held_.Resize(other_bytes + edit.allocated_bytes());
}

// Early, since the next batch may make what is held double.
void ChangeReader::SpillIfCrowded() {
  if (held_.bytes() <= std::max(kLeastSpilledBytes, memory_.free_bytes() / 4)) return;
  for (; !inserts_.empty(); inserts_.pop_front()) {
    spilled_inserts_.push_back(SpillBatch(inserts_.front(), *file_));
    held_.Resize(held_.bytes() - inserts_.front().allocated_bytes());
  }
  // In order, an edit is about to be handed out whole.
  if (in_order_.value_or(false)) return;
  for (auto& [partition, edit] : edits_) {
    if (edit.updated.empty() && edit.deleted.empty()) continue;
    const size_t other_bytes = held_.bytes() - edit.allocated_bytes();
    spilled_edits_.emplace(partition, SpillEdit(edit, *file_));
    held_.Resize(other_bytes + edit.allocated_bytes());
  }
}

void ChangeReader::Restore(PartitionEdit& edit) {
  while (const auto spilled = spilled_edits_.extract(edit.partition)) {
    RestoreEdit(spilled.mapped(), *file_, edit);
  }
}

void ChangeReader::Settle(PartitionEdit& edit) const {
  if (!std::ranges::is_sorted(edit.deleted)) std::ranges::sort(edit.deleted);
  edit.deleted.erase(std::ranges::unique(edit.deleted).begin(), edit.deleted.end());

  if (!std::ranges::is_sorted(edit.updated)) {
    std::vector<uint64_t> order(edit.updated.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](uint64_t i) { return edit.updated[i]; });
    edit.SelectUpdates(order);
  }
  if (const auto twice = std::ranges::adjacent_find(edit.updated); twice != edit.updated.end()) {
    FailAmbiguous(edit.partition, *twice);
  }
  std::vector<uint64_t> both;
  std::ranges::set_intersection(edit.updated, edit.deleted, std::back_inserter(both));
  if (!both.empty()) FailAmbiguous(edit.partition, both.front());
}

void ChangeReader::FailAmbiguous(size_t partition, uint64_t position) const {
  Fail(ErrorKind::kData,
       "duplicate source rows: more than one would change the row of \"{}\" with {}; keep one for "
       "each key, as with QUALIFY ROW_NUMBER() OVER (PARTITION BY key ORDER BY ...) = 1",
       table_.name(), DescribeRow(table_, partition, position));
}

}  // namespace drumlin
