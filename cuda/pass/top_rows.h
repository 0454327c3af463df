// The rows of a pass that may be among its best, in device memory.
#pragma once

#include "cuda/pass/job.h"

namespace drumlin::gpu::DRUMLIN_SYSTEM {

class BestRows {
 public:
  BestRows(const Top& top, Workspace& workspace)
      : count_(top.count == 0 ? 1 : top.count), workspace_(workspace) {}

  // Runs `job`, of `rows` rows, once for a threshold and again for the rows that reach it. It may
  // wait for earlier batches. After kOutOfMemory, no row has been added.
  void Add(Job job, bool is_general, uint64_t rows);

  // `status` is that of all the jobs.
  std::vector<RowPlace> Collect(const Status& status);

 private:
  void Reserve(uint64_t rows, const Status* status);

  uint64_t count_;
  Workspace& workspace_;
  Buffer buckets_;
  Buffer candidates_;
  uint64_t most_candidates_ = 0;  // Those last counted, and the rows added since.
};

}  // namespace drumlin::gpu::DRUMLIN_SYSTEM
