// What bounds say of up to 32 neighbouring blocks, as a bit for each. Plain values.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "planner/pruning.h"

namespace drumlin {

// Calls `visit(i)` for each set bit i.
template <typename Visitor>
void ForEachBlock(uint32_t blocks, Visitor visit) {
  for (; blocks != 0; blocks &= blocks - 1) visit(static_cast<size_t>(std::countr_zero(blocks)));
}

// A block that is in neither has no row that passes.
struct BlockVerdicts {
  // For the blocks first + i, where bit i of `wanted` is set.
  template <typename VerdictOf>
  static BlockVerdicts Of(size_t first, uint32_t wanted, VerdictOf verdict_of) {
    BlockVerdicts verdicts;
    ForEachBlock(wanted, [&](size_t i) {
      const Match verdict = verdict_of(first + i);
      verdicts.some_rows |= static_cast<uint32_t>(verdict == Match::kSomeRows) << i;
      verdicts.every_row |= static_cast<uint32_t>(verdict == Match::kEveryRow) << i;
    });
    return verdicts;
  }

  uint32_t some_rows = 0;
  uint32_t every_row = 0;
};

}  // namespace drumlin
