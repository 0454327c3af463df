// Times lineitem's queries on a device, cold and resident, and checks every answer.
#pragma once

#include <ostream>

#include "cuda/check/settings.h"

namespace drumlin::gpu::check {

// True if every answer was right, whatever the speed. Throws kUnavailable without a device, and
// std::invalid_argument if `settings.only` names no query.
bool RunBenchmark(const Settings& settings, std::ostream& out);

}  // namespace drumlin::gpu::check
