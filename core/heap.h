// The process's allocators. Safe from any thread.
#pragma once

namespace drumlin {

// Gives the system the pages that have been freed. The allocators would keep them until their next
// use, which an idle process never makes. It takes milliseconds.
void ReturnFreedMemory() noexcept;

// Keeps freed pages for the next statement, for half a minute and not for a second. The system's
// clearing of new ones can take a quarter of a large GROUP BY. MIMALLOC_PURGE_DELAY overrules it.
void KeepFreedMemoryLonger() noexcept;

}  // namespace drumlin
