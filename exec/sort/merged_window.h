// Computes window calls over rows that come from a merge of sorted runs: a few whole partitions at
// a time, and in slices where one does not fit in memory. It has an Operator's threading rules.
#pragma once

#include "exec/sort/run_merge.h"
#include "exec/sort/sliced_partition.h"

namespace drumlin {

class MergedWindow {
 public:
  // `schema` is that of the window's input. All must outlive it.
  MergedWindow(const WindowPlan& step, const Schema& schema, RunMerge& merge,
               const ExecutionOptions& options);

  std::optional<size_t> NextStage();
  void Produce(size_t morsel, const Consumer& consume);

  size_t sliced_partitions() const { return sliced_partitions_; }

 private:
  bool ReadStep();
  void Take(Batch rows);
  void Extend(Batch rows);
  void Close();

  const WindowPlan& step_;
  const Schema& schema_;
  RunMerge& merge_;
  const ExecutionOptions& options_;
  std::vector<SortKey> partition_keys_;
  // Names the call that needs a partition whole; empty if there is none.
  std::string unsliced_;

  std::deque<Batch> sorted_;  // Merged, and not taken yet.
  bool merge_ended_ = false;

  // The partition that may go on: in `open_`, or else in `sliced_`.
  Batch open_row_;  // One of its rows, if it has any.
  std::vector<Batch> open_;
  size_t open_bytes_ = 0;
  Reservation open_memory_;
  std::unique_ptr<SlicedPartition> sliced_;
  size_t sliced_partitions_ = 0;

  // The stage's morsels: each of `groups_`, which are whole partitions, and then the slices.
  std::vector<std::vector<Batch>> groups_;
  std::unique_ptr<SlicedPartition> closed_slices_;
  Reservation stage_memory_;
};

}  // namespace drumlin
