// Asks the processor for memory that lies ahead of a stream. Stateless.
#pragma once

#include <cstddef>
#include <cstdint>

namespace drumlin {

// `start` may be null, and the address may pass the end of its array. A prefetch never faults, but
// pointer arithmetic that goes there is undefined.
template <bool kToWrite = false>
[[gnu::always_inline]] inline void PrefetchAhead(const void* start, size_t bytes) {
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(start) + bytes),
                     kToWrite ? 1 : 0);
}

}  // namespace drumlin
