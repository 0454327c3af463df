#include "core/heap.h"

#include <malloc.h>
#include <mimalloc.h>

#include <cstdlib>
#include <mutex>

namespace drumlin {

void ReturnFreedMemory() noexcept {
  // On a thread that has never allocated, collecting would do nothing.
  mi_thread_init();
  mi_collect(/*force=*/true);
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

void KeepFreedMemoryLonger() noexcept {
  constexpr int kKeptMs = 30'000;
  static std::once_flag is_set;
  std::call_once(is_set, [] {
    if (std::getenv("MIMALLOC_PURGE_DELAY") != nullptr) return;
    mi_option_set(mi_option_purge_delay, kKeptMs);
  });
}

}  // namespace drumlin
