// Gives mimalloc address space that is backed by transparent huge pages. Its own arenas may not be:
// version 3.2 neither asks for them nor aligns to them. A large result would then spend longer in
// page faults than in decoding.
#pragma once

namespace drumlin {

// Call it once, before the first allocation. It takes no memory, and does nothing where address
// space is limited or counts as memory. False if it did nothing.
bool AddHugePageArena() noexcept;

// Huge pages start nearer to the arena's beginning from now on, for a process with memory to spare.
// Safe from any thread, before or after the arena is added.
void UseHugePagesSooner() noexcept;

}  // namespace drumlin
