#include "cuda/pass/job.h"

#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>

#include <algorithm>

#include "cuda/pass/scan.h"

namespace drumlin::gpu::DRUMLIN_SYSTEM {
namespace {

// A multiple of the items that Thrust gives a thread block, so that none is partly filled.
constexpr uint32_t kItemMultiple = kIsGpu ? 2048 : 1;
// Thrust runs two items in each thread, so this is 6 thread blocks: whole waves, whether registers
// let 2 or 3 run at once. More would spend longer on clearing and flushing accumulators.
constexpr uint32_t kWarpsPerProcessor = kIsGpu ? 96 : 4;

template <typename Function>
void Launch(Workspace& workspace, const Function& scan, uint32_t warps) {
  uint32_t items = warps * (kLanes / kLanesPerItem);
  items = (items + kItemMultiple - 1) / kItemMultiple * kItemMultiple;
  workspace.Launch([=](NativeStream stream) {
    thrust::for_each_n(On(stream), thrust::counting_iterator<uint32_t>(0), items, scan);
  });
}

}  // namespace

void LaunchScan(Workspace& workspace, Job job, bool is_general) {
  const uint32_t most = workspace.hardware().multiprocessors * kWarpsPerProcessor;
  job.blocks_per_warp = (job.batch.blocks + most - 1) / most;
  const uint32_t warps = (job.batch.blocks + job.blocks_per_warp - 1) / job.blocks_per_warp;
  if (is_general) {
    Launch(workspace, Scan<UInt128, kGeneralRows>{job}, warps);
  } else {
    Launch(workspace, Scan<uint64_t, kFastRows>{job}, warps);
  }
}

}  // namespace drumlin::gpu::DRUMLIN_SYSTEM
