// Reads scattered rows of packed blocks. Stateless.
#pragma once

#include <cstdint>
#include <span>

namespace drumlin {

// Packed blocks of at most 32 bits that lie end to end, padded as a Buffer is.
struct PackedBlocks {
  const uint32_t* words;
  const uint32_t* starts;  // Of each block and of the end, in rows of words.
  const uint32_t* bounds;  // Each block's reference, and then a word that is not read.
};

// out[i] = base + step * the code of rows[i], modulo 2^32. The rows ascend. It streams the blocks
// through the cache, so it suits rows that touch a good part of their cache lines.
void PickPacked(const PackedBlocks& blocks, std::span<const uint32_t> rows, uint32_t base,
                uint32_t step, uint32_t* out);

}  // namespace drumlin
