// Writes the views of a batch, with its lookups and sets, into bytes that go to the device at once.
#pragma once

#include <vector>

#include "cuda/batch.h"
#include "cuda/compiler/compiler.h"

namespace drumlin::gpu {

struct Description {
  std::vector<uint8_t> bytes;
  uint32_t partitions = 0;
  uint32_t blocks = 0;
  uint64_t rows = 0;
};

// The device address of batch[p].chunks[c] is addresses[p][c]. Throws kOutOfMemory for a batch
// that is too long to count in 32 bits, and kUnsupported for one that does not fit the program.
Description Describe(const CompiledProgram& program, const Batch& batch,
                     const std::vector<std::vector<const uint8_t*>>& addresses);

}  // namespace drumlin::gpu
