// Decides whether a step that can spill keeps more rows in memory. Stateless.
#pragma once

#include "exec/query.h"

namespace drumlin {

// What a step may hold even if others have taken the whole budget, so that it always moves on.
inline size_t GuaranteedBytes(const ExecutionOptions& options) {
  return options.memory->limit_bytes() / 16;
}

// Resizes `memory` to `bytes`, unless that is more than it would leave free for other steps and
// statements: then it is time to spill. Where the query cannot spill, it takes all or throws.
inline bool TryHold(Reservation& memory, size_t bytes, const ExecutionOptions& options) {
  if (options.spill == nullptr || bytes <= memory.bytes()) {
    memory.Resize(bytes);
    return true;
  }
  const size_t available = options.memory->free_bytes() + memory.bytes();
  const bool is_guaranteed = bytes <= GuaranteedBytes(options);
  const bool is_fair = bytes <= (is_guaranteed ? available : available / 2);
  return (is_fair && memory.TryResize(bytes)) || is_guaranteed;
}

// Counts `bytes` that are held in any case, as far as the budget has room for them.
inline void CountHeld(Reservation& memory, size_t bytes, const ExecutionOptions& options) {
  memory.TryResize(std::min(bytes, options.memory->free_bytes() + memory.bytes()));
}

}  // namespace drumlin
