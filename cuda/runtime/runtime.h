// A Device made of a driver and one build of the device code.
#pragma once

#include "cuda/runtime/driver.h"

namespace drumlin::gpu {

using PassStarter =
    std::function<std::unique_ptr<Pass>(const Program&, std::unique_ptr<Workspace>)>;

std::shared_ptr<Device> NewDevice(std::shared_ptr<Driver> driver, const DeviceOptions& options,
                                  PassStarter start);

}  // namespace drumlin::gpu
