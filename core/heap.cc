#include "core/heap.h"

#include <malloc.h>
#include <mimalloc.h>

namespace drumlin {

void ReturnFreedMemory() noexcept {
  // On a thread that has never allocated, collecting would do nothing.
  mi_thread_init();
  mi_collect(/*force=*/true);
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace drumlin
