#include "cuda/runtime/runtime.h"

namespace drumlin::gpu {

std::shared_ptr<Device> OpenCudaDevice([[maybe_unused]] const DeviceOptions& options) {
#ifdef DRUMLIN_NO_CUDA_REASON
  throw Failure(Failure::Kind::kUnavailable,
                "this build has no CUDA code: " DRUMLIN_NO_CUDA_REASON);
#else
  try {
    return NewDevice(OpenCudaDriver(), options, on_cuda::StartPass);
  } catch (const Failure& failure) {
    throw Failure(Failure::Kind::kUnavailable, failure.what());
  }
#endif
}

std::shared_ptr<Device> OpenHostDevice([[maybe_unused]] const DeviceOptions& options) {
#if DRUMLIN_HAS_HOST_DEVICE
  return NewDevice(OpenHostDriver(), options, on_host::StartPass);
#else
  throw Failure(Failure::Kind::kUnavailable,
                "this build of cuda/ alone has no host device; the whole project's build has one");
#endif
}

}  // namespace drumlin::gpu
