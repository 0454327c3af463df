// The partitions that a device takes at once, still encoded, with what the CPU has worked out for
// each. Plain values, which keep the bytes that they point at alive.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "kernels/chunk_layout.h"

namespace drumlin::gpu {

// Chunks with equal ids have equal bytes, for ever.
using ChunkId = std::array<uint64_t, 3>;

struct HostChunk {
  std::optional<ChunkId> id;  // Without one, it is copied for each use.
  std::span<const uint8_t> bytes;
  ChunkLayout layout;
  std::shared_ptr<const void> owner;
};

// A function of one coded chunk, by code. If the chunk has NULLs, one more entry stands for them.
struct Lookup {
  std::vector<int64_t> values;   // The bits of a double.
  std::vector<uint8_t> is_null;  // Empty if no entry is.
};

struct Input {
  uint32_t chunk = 0;                    // A place in Partition::chunks.
  std::shared_ptr<const Lookup> lookup;  // Null for the stored values.
};

// A term of the filter, moved into the codes of one chunk.
struct CodeTest {
  uint32_t chunk = 0;
  bool keeps_nulls = false;
  // With no `set`: codes from `low` to `high` pass, or if not `inside`, all others.
  uint64_t low = 0;
  uint64_t high = UINT64_MAX;
  bool inside = true;
  // Bit code % 32 of word code / 32, for each code up to the greatest.
  std::vector<uint32_t> set;
};

struct EveryRow {};
struct Evaluate {};  // The term's node.
using TermTest = std::variant<EveryRow, Evaluate, CodeTest>;

struct Partition {
  uint64_t number = 0;  // The caller's name for it.
  uint32_t rows = 0;
  std::vector<HostChunk> chunks;
  // Empty where no node that runs in this partition reads it.
  std::vector<std::optional<Input>> inputs;
  std::vector<TermTest> terms;
};

using Batch = std::vector<Partition>;

}  // namespace drumlin::gpu
