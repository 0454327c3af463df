#include "core/resident_limit.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <utility>

#include "core/heap.h"
#include "core/huge_pages.h"

namespace drumlin {
namespace {

// A full cache takes the whole limit, and statements beside it should still reuse freed pages.
constexpr size_t kLimitOverSlack = 8;
// The process is measured each time that this part of the limit has been allocated.
constexpr size_t kChecksPerLimit = 16;
// A thread adds to the shared count in steps, so that threads do not contend for it.
constexpr size_t kStepBytes = size_t{256} << 10;
// Under the very least limits, checks would otherwise cost more than the work.
constexpr size_t kMinCheckBytes = size_t{2} << 20;
// Beside this, the memory that is traded for speed does not count.
constexpr size_t kRoomyLimitBytes = size_t{2} << 30;

std::atomic<size_t> limit_bytes = 0;
std::atomic<size_t> idle_bytes = 0;
std::atomic<size_t> unchecked_bytes = 0;

// 0 where the system does not tell.
size_t ResidentBytes() {
  size_t mapped_pages = 0;
  size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * static_cast<size_t>(sysconf(_SC_PAGESIZE));
}

}  // namespace

ResidentLimit::ResidentLimit(size_t bytes) : bytes_(bytes) {
  if (limit_bytes == 0) idle_bytes = ResidentBytes();
  limit_bytes += bytes;
  if (bytes < kRoomyLimitBytes) return;
  UseHugePagesSooner();
  KeepFreedMemoryLonger();
}

ResidentLimit::~ResidentLimit() { limit_bytes -= bytes_; }

void ResidentLimit::NoteAllocation(size_t bytes) {
  thread_local size_t own_bytes = 0;
  own_bytes += bytes;
  if (own_bytes < kStepBytes) return;
  const size_t limit = limit_bytes;
  const size_t unchecked = unchecked_bytes += std::exchange(own_bytes, 0);
  if (limit == 0 || unchecked < std::max(kMinCheckBytes, limit / kChecksPerLimit)) return;
  unchecked_bytes = 0;
  if (ResidentBytes() + bytes > idle_bytes + limit + limit / kLimitOverSlack) ReturnFreedMemory();
}

}  // namespace drumlin
