// The device that the warehouses of one open database share. Safe from any thread.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "drumlin/database.h"

namespace drumlin {

namespace gpu {
class Device;
}

class Offload;

// As `--device` spells it.
std::string_view NameOf(Device device);

class ProcessDevice {
 public:
  // Throws kUnsupported if `choice` demands a device that is not there. With kAuto, nothing is
  // opened until a query has work for it.
  ProcessDevice(Device choice, uint64_t memory_limit_bytes);

  // For one warehouse, with a cache of its own. Null if everything runs on the CPU.
  std::unique_ptr<Offload> NewOffload() const;

 private:
  Device choice_;
  std::function<std::shared_ptr<gpu::Device>()> open_;
};

}  // namespace drumlin
