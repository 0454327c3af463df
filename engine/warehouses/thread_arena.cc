#include "engine/warehouses/thread_arena.h"

#include <memory>
#include <new>

#include "core/error.h"
#include "drumlin/fork.h"

namespace drumlin {

tbb::task_arena& ThreadArena() {
  // Ending an arena takes oneTBB's locks, which a thread that a forked child lacks may hold.
  const auto end = [](tbb::task_arena* arena) {
    if (!IsForkedChild()) delete arena;
  };
  thread_local const std::unique_ptr<tbb::task_arena, decltype(end)> kAlone(new tbb::task_arena(1));
  return *kAlone;
}

void RunIn(tbb::task_arena& arena, const std::function<void()>& work) {
  try {
    arena.execute(work);
  } catch (const std::bad_alloc&) {
    Fail(ErrorKind::kOutOfMemory,
         "the system has no more memory to give; set a lower memory limit");
  }
}

}  // namespace drumlin
