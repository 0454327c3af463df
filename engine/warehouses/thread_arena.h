// Each thread's oneTBB arena of one slot, in which it works alone.
#pragma once

#include <oneapi/tbb/task_arena.h>

namespace drumlin {

// After terminate(), its next use makes it anew.
tbb::task_arena& OwnArena();

}  // namespace drumlin
