// What the self-check and the benchmark are run with. Plain values.
#pragma once

#include "cuda/device.h"

namespace drumlin::gpu::check {

enum class Size : uint8_t {
  kQuick,   // For a sanitizer.
  kNormal,  // Seconds on the host device.
  kLarge,   // More blocks than a GPU runs at once, and more bytes than its L2 cache holds.
};

struct Settings {
  std::function<std::shared_ptr<Device>(const DeviceOptions&)> open;
  Size size = Size::kNormal;
  uint64_t seed = 1;
  std::string only;  // The name of one check or one query; empty for all.
};

}  // namespace drumlin::gpu::check
