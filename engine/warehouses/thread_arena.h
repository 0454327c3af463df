// Work in oneTBB arenas. Safe from any thread.
#pragma once

#include <oneapi/tbb/task_arena.h>

#include <functional>

namespace drumlin {

// The calling thread's arena of one slot, in which it works alone. After terminate(), its next use
// makes it anew.
tbb::task_arena& ThreadArena();

// Passes on what `work` throws. A failed allocation becomes kOutOfMemory.
void RunIn(tbb::task_arena& arena, const std::function<void()>& work);

}  // namespace drumlin
