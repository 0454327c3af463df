#include <atomic>
#include <memory>

#include "cuda/device.h"

namespace drumlin::gpu {

StepHook FailNth(Step step, uint64_t n, bool is_sticky) {
  return [=, seen = std::make_shared<std::atomic<uint64_t>>(0)](Step current) {
    if (current != step || ++*seen != n) return;
    const bool is_memory = step == Step::kAllocation && !is_sticky;
    throw Failure(is_memory ? Failure::Kind::kOutOfMemory : Failure::Kind::kDevice,
                  "a test made the device fail", is_sticky);
  };
}

}  // namespace drumlin::gpu
