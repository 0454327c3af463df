// For device code, which is compiled twice: by nvcc into drumlin::gpu::on_cuda, and for Thrust's
// TBB system into drumlin::gpu::on_host. All that it defines must be in that namespace, or the
// linker would keep one build's copy for both.
#pragma once

#include <thrust/execution_policy.h>

#include <cstddef>

#include "cuda/runtime/workspace.h"

#ifdef __CUDACC__
#define DRUMLIN_SYSTEM on_cuda
#define DRUMLIN_HOST_DEVICE __host__ __device__
#else
#define DRUMLIN_SYSTEM on_host
#define DRUMLIN_HOST_DEVICE
#endif

namespace drumlin::gpu::DRUMLIN_SYSTEM {

// Gives Thrust its temporary memory from a workspace, within one call of Workspace::Run.
class ScratchAllocator {
 public:
  using value_type = char;

  explicit ScratchAllocator(Workspace& workspace) : workspace_(&workspace) {}

  char* allocate(std::ptrdiff_t bytes) { return workspace_->Scratch(bytes); }
  void deallocate(char* /*data*/, size_t /*bytes*/) {}

 private:
  Workspace* workspace_;
};

#ifdef __CUDACC__
// For Workspace::Launch, and algorithms that need no temporary memory.
inline auto On(NativeStream stream) {
  return thrust::cuda::par_nosync.on(static_cast<cudaStream_t>(stream));
}
// For Workspace::Run.
inline auto On(NativeStream stream, Workspace& workspace) {
  return thrust::cuda::par(ScratchAllocator(workspace)).on(static_cast<cudaStream_t>(stream));
}
#else
inline auto On(NativeStream /*stream*/) { return thrust::device; }
inline auto On(NativeStream /*stream*/, Workspace& workspace) {
  return thrust::device(ScratchAllocator(workspace));
}
#endif

}  // namespace drumlin::gpu::DRUMLIN_SYSTEM
