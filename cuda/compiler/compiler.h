// Decides how a program runs: the machine's form and instructions, the cells of a group's states,
// and where groups gather.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cuda/compiler/instruction.h"
#include "cuda/program.h"

namespace drumlin::gpu {

// The threshold of a top takes a bucket for each.
inline constexpr uint64_t kMaxTopCount = 1 << 20;

// Where a slot holds one aggregate.
struct Output {
  StateCell state;
  std::optional<uint16_t> count_cell;  // If a value may be NULL.
  bool is_count = false;               // Then `state` is that count.
  bool is_double = false;
  UInt128 flip = 0;  // A rank, with these bits flipped, is the minimum or maximum.
};

struct CompiledProgram {
  bool is_general = false;
  std::vector<Instruction> instructions;
  std::vector<std::optional<uint32_t>> terms;  // The first instruction of each that has a node.
  std::optional<uint32_t> body;

  std::optional<Top> top_rows;
  uint64_t max_rows = 0;
  uint64_t expected_groups = 0;

  bool has_keys = false;
  uint64_t keys = 1;  // The product of the radices.
  bool is_hashed = false;
  uint32_t cells = 1;             // Of a slot, without a hashed one's key.
  std::vector<StateCell> states;  // Those that the body adds to.
  std::vector<Output> outputs;

  uint32_t accumulators_at = 0;  // In scratch memory.
  uint32_t copies = 0;           // Of each accumulator there. 0 without any.

  std::string Method() const;
};

// Throws kUnsupported. A dense array takes no more than a quarter of `memory_bytes`.
CompiledProgram Compile(const Program& program, uint64_t memory_bytes);

}  // namespace drumlin::gpu
