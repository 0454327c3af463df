// Gives mimalloc address space that is backed by transparent huge pages. Its own arenas may not be:
// version 3.2 neither asks for them nor aligns to them. A large result would then spend longer in
// page faults than in decoding.
#pragma once

namespace drumlin {

// Call it once, before the first allocation. It takes no memory, and does nothing where address
// space is limited or counts as memory. False if it did nothing.
bool AddHugePageArena() noexcept;

}  // namespace drumlin
