// Runs a piece of a query on a worker. Safe from any thread.
#pragma once

#include "engine/cluster/task.h"

namespace drumlin {

// The handler of kFragment. Its `counts.details` are the work's tag and its ChainCounts, or empty
// if it handed its partitions back.
std::vector<Buffer> RunFragment(TaskContext& task);

}  // namespace drumlin
