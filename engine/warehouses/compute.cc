#include "engine/warehouses/compute.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <utility>

#include "core/limits.h"
#include "core/resident_limit.h"
#include "core/stack_room.h"
#include "engine/warehouses/own_arena.h"
#include "engine/warehouses/thread_arena.h"
#include "exec/offload/offload.h"

namespace drumlin {
namespace {

// A worker takes on other work until half of its stack is used, and must then still have room for
// the deepest plan. Pages that are never touched cost nothing.
void GiveWorkersDeepStacks() {
  constexpr size_t kBytes = size_t{16} << 20;
  static_assert(kBytes / 2 > kStackReserveBytes + kMaxPlanLevels * kStackBytesPerLevel);
  // Never destroyed, as workers may outlive every static object.
  [[maybe_unused]] static const auto* const kControl =
      new tbb::global_control(tbb::global_control::thread_stack_size, kBytes);
}

}  // namespace

// The threads, and a bound on the freed memory that allocators keep for them.
class Compute::Arena {
 public:
  explicit Arena(const Capacity& capacity)
      : threads_(capacity.threads),
        shared_(static_cast<int>(threads_)),
        resident_(capacity.memory_bytes) {
    GiveWorkersDeepStacks();
  }

  tbb::task_arena& ForThisThread() {
    if (threads_ > 1) return shared_;
    // For a second caller, an arena of one slot would bring in a worker, for which no operator has
    // any state. So each caller works alone.
    return ThreadArena();
  }

 private:
  const size_t threads_;
  tbb::task_arena shared_;
  ResidentLimit resident_;
};

Compute::Compute(const Capacity& capacity, std::string disk_folder, const ProcessDevice& device)
    : capacity_(capacity),
      arena_(std::make_unique<Arena>(capacity)),
      cache_(
          std::make_shared<DataCache>(DataCacheOptions{.memory_bytes = capacity.memory_bytes,
                                                       .disk_folder = std::move(disk_folder),
                                                       .disk_bytes = capacity.disk_cache_bytes})),
      memory_(capacity.memory_bytes, *cache_),
      offload_(device.NewOffload()) {}

Compute::~Compute() = default;

void Compute::DropResidentChunks() {
  cache_->ClearMemory();
  if (offload_ != nullptr) offload_->DropCache();
}

void Compute::Run(const std::function<void()>& work) {
  if (!wants_own_arena) return RunIn(arena_->ForThisThread(), work);
  tbb::task_arena own(static_cast<int>(capacity_.threads));
  RunIn(own, work);
}

void Compute::RunAlone(const std::function<void()>& work) { RunIn(ThreadArena(), work); }

}  // namespace drumlin
