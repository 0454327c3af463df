#include "exec/sort/merged_window.h"

#include <algorithm>

#include "exec/batch_stream.h"
#include "exec/sort/window_rows.h"
#include "exec/spill/holding.h"

namespace drumlin {
namespace {

std::string NameUnslicedCall(const WindowPlan& step) {
  const auto call = std::ranges::find_if_not(step.calls, CanComputeInSlices);
  return call == step.calls.end() ? "" : "one partition of the window function " + ToString(*call);
}

// Takes the rows from `row` on away from `batch`.
Batch SplitOff(Batch& batch, size_t row) {
  Batch rest = CopyRange(batch, row, batch.rows);
  batch.rows = row;
  for (Column& column : batch.columns) column.Resize(row);
  return rest;
}

}  // namespace

MergedWindow::MergedWindow(const WindowPlan& step, const Schema& schema, RunMerge& merge,
                           const ExecutionOptions& options)
    : step_(step),
      schema_(schema),
      merge_(merge),
      options_(options),
      partition_keys_(PartitionKeys(step)),
      unsliced_(NameUnslicedCall(step)),
      open_memory_(*options.memory, unsliced_),
      stage_memory_(*options.memory, "a window function") {}

std::optional<size_t> MergedWindow::NextStage() {
  groups_.clear();
  closed_slices_.reset();
  while (closed_slices_ == nullptr) {
    if (!sorted_.empty()) {
      Batch rows = std::move(sorted_.front());
      sorted_.pop_front();
      Take(std::move(rows));
    } else if (!groups_.empty()) {
      return groups_.size();
    } else if (merge_ended_) {
      return std::nullopt;
    } else if (!ReadStep()) {
      merge_ended_ = true;
      Close();
    }
  }
  return groups_.size() + closed_slices_->slices();
}

bool MergedWindow::ReadStep() {
  const std::optional<size_t> pieces = merge_.NextStep();
  sorted_.resize(pieces.value_or(0));
  ParallelFor(sorted_.size(), [&](size_t piece) {
    merge_.ReadPiece(piece, [&](const Batch& rows, std::span<const uint64_t> order) {
      sorted_[piece] = TakeRows(rows, order);
    });
  });
  std::erase_if(sorted_, [](const Batch& rows) { return rows.rows == 0; });
  size_t bytes = 0;
  for (const Batch& rows : sorted_) bytes += rows.allocated_bytes();
  CountHeld(stage_memory_, bytes, options_);
  return pieces.has_value();
}

void MergedWindow::Take(Batch rows) {
  const auto is_with = [&](BatchRow other, size_t row) {
    return CompareRows(partition_keys_, other, {&rows, row}) == 0;
  };
  const size_t last = rows.rows - 1;
  if (is_with({open_row_.rows == 0 ? &rows : &open_row_, 0}, last)) {
    Extend(std::move(rows));
    return;
  }
  // A sliced partition ends alone. One in memory takes all whole partitions after it along.
  const size_t cut = FindFirst(0, last, [&](size_t row) {
    return sliced_ != nullptr ? !is_with({&open_row_, 0}, row) : is_with({&rows, last}, row);
  });
  if (cut == 0) {
    sorted_.push_front(std::move(rows));
  } else {
    sorted_.push_front(SplitOff(rows, cut));
    if (sliced_ != nullptr) {
      sliced_->Add(rows);
    } else {
      open_.push_back(std::move(rows));
    }
  }
  Close();
}

// `rows` are all of the open partition, or start it.
void MergedWindow::Extend(Batch rows) {
  open_row_ = CopyRange(rows, 0, 1);
  if (sliced_ != nullptr) {
    sliced_->Add(rows);
    return;
  }
  open_bytes_ +=
      rows.allocated_bytes() + rows.rows * sizeof(uint64_t) + BytesToCompute(step_, rows);
  open_.push_back(std::move(rows));
  // One piece of the merge is in memory already, and is what a slice would be.
  if (open_.size() == 1 || TryHold(open_memory_, open_bytes_, options_)) return;
  if (!unsliced_.empty()) {
    open_memory_.Resize(open_bytes_);
    return;
  }
  sliced_ = std::make_unique<SlicedPartition>(step_, schema_, *options_.spill);
  ++sliced_partitions_;
  for (Batch& held : std::exchange(open_, {})) sliced_->Add(std::exchange(held, {}));
  open_bytes_ = 0;
  open_memory_.Resize(0);
}

void MergedWindow::Close() {
  open_row_ = {};
  closed_slices_ = std::move(sliced_);
  if (!open_.empty()) groups_.push_back(std::exchange(open_, {}));
  const size_t bytes = stage_memory_.bytes() + open_memory_.bytes();
  open_bytes_ = 0;
  open_memory_.Resize(0);
  CountHeld(stage_memory_, bytes, options_);
}

void MergedWindow::Produce(size_t morsel, const Consumer& consume) {
  if (morsel >= groups_.size()) {
    closed_slices_->Produce(morsel - groups_.size(), consume);
    return;
  }
  const Batch rows = Concatenate(std::move(groups_[morsel]), schema_);
  const std::vector<uint64_t> order = SameOrder(rows);
  ProduceRows(rows, order, consume, ComputeCalls(step_, rows, order, options_));
}

}  // namespace drumlin
