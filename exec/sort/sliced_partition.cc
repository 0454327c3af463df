#include "exec/sort/sliced_partition.h"

#include "exec/sort/batch_order.h"
#include "exec/sort/window_rows.h"

namespace drumlin {

SlicedPartition::SlicedPartition(const WindowPlan& step, const Schema& schema, SpillSpace& spill)
    : step_(step), schema_(schema), file_(spill.NewFile()) {
  for (size_t call = 0; call < step.calls.size(); ++call) {
    Schema& inputs = input_schemas_.emplace_back();
    for (const ExpressionPtr& input : WindowInputs(step.calls[call])) {
      inputs.push_back({"", input->type});
    }
    values_.emplace_back(step.calls[call], [this, call](size_t slice) {
      return std::move(ReadInputs(slice, call).columns[0]);
    });
  }
}

void SlicedPartition::Add(const Batch& rows) {
  const size_t calls = step_.calls.size();
  Slice slice{.inputs = std::vector<SpilledBatch>(calls), .begin = rows_};
  ParallelFor(calls + 1, [&](size_t call) {
    if (call == calls) {
      slice.rows = SpillBatch(rows, *file_);
      NotePeers(rows, slice);
      return;
    }
    // Stored, so that every slice that reads a value of RANDOM() sees the same one.
    Batch inputs{.rows = rows.rows};
    for (const ExpressionPtr& input : WindowInputs(step_.calls[call])) {
      inputs.columns.push_back(EvaluateOver(input, rows));
    }
    values_[call].Add(inputs.columns.empty() ? nullptr : inputs.columns.data(), rows.rows);
    slice.inputs[call] = SpillBatch(inputs, *file_);
  });
  slices_.push_back(std::move(slice));
  rows_ += rows.rows;
}

void SlicedPartition::NotePeers(const Batch& rows, Slice& slice) {
  const bool goes_on = rows_ > 0 && CompareRows(step_.order, {&last_row_, 0}, {&rows, 0}) == 0;
  last_row_ = CopyRange(rows, rows.rows - 1, rows.rows);
  slice.peers_begin = goes_on ? last_peers_begin_ : rows_;
  slice.earlier_peers = peer_runs_ - (goes_on ? 1 : 0);

  const WindowRows places = FindPlaces(step_, rows, SameOrder(rows));
  std::span starts(places.peer_starts.begin(), places.peer_starts.end() - 1);
  if (goes_on) starts = starts.subspan(1);
  if (starts.empty()) return;
  for (size_t i = slices_.size(); i > 0 && !slices_[i - 1].peers_end; --i) {
    slices_[i - 1].peers_end = rows_ + starts.front();
  }
  peer_runs_ += starts.size();
  last_peers_begin_ = rows_ + starts.back();
}

Batch SlicedPartition::ReadInputs(size_t slice, size_t call) const {
  return ReadSpilledBatch(slices_[slice].inputs[call], input_schemas_[call], *file_);
}

void SlicedPartition::Produce(size_t slice, const Consumer& consume) const {
  const Slice& own = slices_[slice];
  const Batch rows = ReadSpilledBatch(own.rows, schema_, *file_);
  const std::vector<uint64_t> order = SameOrder(rows);
  WindowRows places = FindPlaces(step_, rows, order);
  places.begin = own.begin;
  places.end += own.begin;
  places.partition_starts = {0, rows_};
  for (size_t& start : places.peer_starts) start += own.begin;
  places.peer_starts.front() = own.peers_begin;
  places.peer_starts.back() = own.peers_end.value_or(rows_);
  places.earlier_peers = own.earlier_peers;

  std::vector<Column> results;
  results.reserve(step_.calls.size());
  for (size_t call = 0; call < step_.calls.size(); ++call) {
    const Batch inputs = ReadInputs(slice, call);
    results.push_back(ComputeWindow(step_.calls[call], places, inputs.columns, &values_[call]));
  }
  ProduceRows(rows, order, consume, results);
}

}  // namespace drumlin
