#include "engine/warehouses/thread_arena.h"

#include <memory>

#include "drumlin/fork.h"

namespace drumlin {

tbb::task_arena& OwnArena() {
  // Ending an arena takes oneTBB's locks, which a thread that a forked child lacks may hold.
  const auto end = [](tbb::task_arena* arena) {
    if (!IsForkedChild()) delete arena;
  };
  thread_local const std::unique_ptr<tbb::task_arena, decltype(end)> kAlone(new tbb::task_arena(1));
  return *kAlone;
}

}  // namespace drumlin
