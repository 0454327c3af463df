#include <gtest/gtest.h>

#include "cuda/device.h"

namespace drumlin::gpu {
namespace {

TEST(FailNth, FailsOneStepOfOneKind) {
  const StepHook hook = FailNth(Step::kCopy, 2);
  hook(Step::kCopy);
  hook(Step::kLaunch);
  EXPECT_THROW(hook(Step::kCopy), Failure);
  EXPECT_NO_THROW(hook(Step::kCopy));
}

}  // namespace
}  // namespace drumlin::gpu
