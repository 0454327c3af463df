// Starts the fused pass over one batch.
#pragma once

#include "cuda/pass/accumulators.h"

namespace drumlin::gpu::DRUMLIN_SYSTEM {

// The arguments of one kernel.
struct Job {
  BatchView batch;
  uint32_t blocks_per_warp = 0;
  const Instruction* instructions = nullptr;
  uint32_t body = 0;  // The first instruction for the rows that the filter keeps.
  bool has_body = false;
  bool has_keys = false;
  Status* status = nullptr;

  TableView table;
  AccumulatorsView accumulators;

  // Top rows take two kernels. The first, which has no candidates, fills the buckets.
  BucketsView buckets;
  Candidate* candidates = nullptr;

  template <typename View>
  DRUMLIN_INLINE const View* Views(uint32_t at) const {
    return reinterpret_cast<const View*>(InDeviceMemory(batch.description) + at);
  }
};

// Sets job.blocks_per_warp. `is_general` chooses the form of the machine.
void LaunchScan(Workspace& workspace, Job job, bool is_general);

}  // namespace drumlin::gpu::DRUMLIN_SYSTEM
