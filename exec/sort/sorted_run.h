// Rows in order on disk, in pages small enough that a merge can hold a few of many runs.
#pragma once

#include "exec/operator.h"
#include "exec/spill/spilled_batch.h"

namespace drumlin {

struct RunPage {
  SpilledBatch stored;
  size_t bytes = 0;  // Once it is read.
};

struct SortedRun {
  std::shared_ptr<SpillFile> file;  // Of all the runs of one pass.
  std::vector<RunPage> pages;
};

// Writes `count` parts of a run at the same time, after the pages that it has. `write(i, add)`
// calls `add(batch, rows)` for the rows of part i, in order.
using AddRunRows = std::function<void(const Batch& batch, std::span<const uint64_t> rows)>;
void ExtendRun(SortedRun& run, size_t count, const ExecutionOptions& options,
               const std::function<void(size_t part, const AddRunRows& add)>& write);

}  // namespace drumlin
