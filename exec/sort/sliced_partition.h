// One partition of a window that does not fit in memory. Its rows go to disk in slices, and then
// each slice is computed alone, from the few others that its frames start and end in.
#pragma once

#include "exec/operator.h"
#include "exec/spill/spilled_batch.h"
#include "functions/windows/sliced_values.h"

namespace drumlin {

class SlicedPartition {
 public:
  // Every call of `step` must be one that CanComputeInSlices. `schema` is that of its input.
  SlicedPartition(const WindowPlan& step, const Schema& schema, SpillSpace& spill);
  SlicedPartition(const SlicedPartition&) = delete;
  SlicedPartition& operator=(const SlicedPartition&) = delete;

  // The next rows in the window's order, at least one. One thread.
  void Add(const Batch& rows);

  size_t slices() const { return slices_.size(); }
  // Once all rows are added. Any thread.
  void Produce(size_t slice, const Consumer& consume) const;

 private:
  struct Slice {
    SpilledBatch rows;
    std::vector<SpilledBatch> inputs;  // Of each call.
    size_t begin = 0;
    // Of the run of ties that holds its first row: where it starts, and how many lie before it.
    size_t peers_begin = 0;
    size_t earlier_peers = 0;
    // Where that of its last row ends, unless that is the end of the partition.
    std::optional<size_t> peers_end;
  };

  void NotePeers(const Batch& rows, Slice& slice);
  Batch ReadInputs(size_t slice, size_t call) const;

  const WindowPlan& step_;
  const Schema& schema_;
  std::unique_ptr<SpillFile> file_;
  std::vector<Schema> input_schemas_;
  std::vector<SlicedValues> values_;
  std::vector<Slice> slices_;

  size_t rows_ = 0;
  Batch last_row_;
  size_t peer_runs_ = 0;
  size_t last_peers_begin_ = 0;
};

}  // namespace drumlin
