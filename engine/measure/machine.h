// What a measurement records of the machine. Stateless.
#pragma once

#include "drumlin/database.h"
#include "drumlin/measurement.h"

namespace drumlin {

// What the system does not tell stays empty.
Machine DescribeMachine(uint64_t threads, Device device);

}  // namespace drumlin
