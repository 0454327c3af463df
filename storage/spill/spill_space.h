// Spills to files that have no name, which the system frees however their process ends.
#pragma once

#include <memory>
#include <string>

#include "core/spill.h"

namespace drumlin {

// On the disk of `folder`. Touches nothing until the first write.
std::unique_ptr<SpillSpace> OpenSpillSpace(std::string folder);

}  // namespace drumlin
