// What the best rows and the best groups share: a threshold that the device finds, and a last cut
// on the host.
#pragma once

#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "cuda/pass/sink.h"

namespace drumlin::gpu::DRUMLIN_SYSTEM {

// Queues function(i) for each i below `count`.
template <typename Function>
void ForEach(Workspace& workspace, uint32_t count, const Function& function) {
  workspace.Launch([=](NativeStream stream) {
    thrust::for_each_n(On(stream), thrust::counting_iterator<uint32_t>(0), count, function);
  });
}

inline Buffer AllocateZeros(Workspace& workspace, size_t bytes) {
  Buffer buffer = workspace.Allocate(bytes);
  workspace.Fill(buffer.data(), 0, bytes);
  return buffer;
}

struct LowerThreshold {
  BucketsView buckets;
  Status* status;

  DRUMLIN_INLINE void operator()(uint32_t bucket) const {
    AtomicMax(&status->inverted_threshold, ~buckets.best[bucket]);
  }
};

inline void SetThreshold(Workspace& workspace, BucketsView buckets, Status* status) {
  workspace.Fill(&status->inverted_threshold, 0, sizeof(uint64_t));
  ForEach(workspace, buckets.count, LowerThreshold{buckets, status});
}

// The least rank among the best `count`, which is not 0.
inline uint64_t LeastOfBest(std::vector<uint64_t> ranks, uint64_t count) {
  if (ranks.size() <= count) return 0;
  std::nth_element(ranks.begin(), ranks.begin() + (count - 1), ranks.end(), std::greater());
  return ranks[count - 1];
}

}  // namespace drumlin::gpu::DRUMLIN_SYSTEM
