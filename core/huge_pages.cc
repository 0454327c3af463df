#include "core/huge_pages.h"

#include <mimalloc.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <cstddef>
#include <fstream>
#include <memory>
#include <mutex>

namespace drumlin {
namespace {

// Just under the most that one arena of mimalloc can have. Beyond it, mimalloc adds its own.
constexpr size_t kArenaBytes = size_t{15} << 30;
// mimalloc frees in steps of this size, which must not cut through a huge page.
constexpr size_t kAlignment = size_t{4} << 20;
// The arena fills from its start, so a short statement clears no huge page.
constexpr size_t kLeastSmallPagedBytes = size_t{8} << 20;
// Half-used huge pages hold some 25 MB, which a low memory limit could not spare.
constexpr size_t kMostSmallPagedBytes = size_t{256} << 20;

std::mutex mutex;
char* arena = nullptr;
size_t small_paged_bytes = kMostSmallPagedBytes;

bool AskForHugePages(char* start) {
  return madvise(start + small_paged_bytes, kArenaBytes - small_paged_bytes, MADV_HUGEPAGE) == 0;
}

bool IsAddressSpaceFree() {
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY) return false;
  }
  constexpr int kStrict = 2;
  int overcommit = 0;
  return std::ifstream("/proc/sys/vm/overcommit_memory") >> overcommit && overcommit != kStrict;
}

}  // namespace

bool AddHugePageArena() noexcept {
  if (!IsAddressSpaceFree()) return false;
  constexpr size_t kMappedBytes = kArenaBytes + kAlignment;
  void* const mapped = mmap(nullptr, kMappedBytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED) return false;
  void* start = mapped;
  size_t room = kMappedBytes;
  std::align(kAlignment, kArenaBytes, start, room);
  const std::scoped_lock lock(mutex);
  const bool is_added =
      AskForHugePages(static_cast<char*>(start)) &&
      mi_manage_os_memory(start, kArenaBytes, /*is_committed=*/true, /*is_pinned=*/false,
                          /*is_zero=*/true, /*numa_node=*/-1);
  if (!is_added) munmap(mapped, kMappedBytes);
  arena = is_added ? static_cast<char*>(start) : nullptr;
  return is_added;
}

void UseHugePagesSooner() noexcept {
  const std::scoped_lock lock(mutex);
  if (small_paged_bytes == kLeastSmallPagedBytes) return;
  small_paged_bytes = kLeastSmallPagedBytes;
  if (arena != nullptr) AskForHugePages(arena);
}

}  // namespace drumlin
