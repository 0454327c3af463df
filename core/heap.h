// The process's allocators. Safe from any thread.
#pragma once

namespace drumlin {

// Gives the system the pages that have been freed. The allocators would keep them until their next
// use, which an idle process never makes. It takes milliseconds.
void ReturnFreedMemory() noexcept;

}  // namespace drumlin
