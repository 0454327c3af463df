// A team's own states for a few groups, in its scratch memory. Each state has up to 32 copies side
// by side, so that the threads of a warp meet neither in a word nor in a bank. Integer sums are
// held as limbs of 32 bits, the only size that shared memory adds natively.
#pragma once

#include <type_traits>

#include "cuda/pass/sink.h"

namespace drumlin::gpu::DRUMLIN_SYSTEM {

// It has the slots of the dense array, and then a spare one, which takes the rows that are not
// there and is never read. Cell `c` of a slot takes 8 x copies bytes: a word of 64 bits for each
// copy, or else each copy's lower limb and then each copy's upper one.
struct AccumulatorsView {
  const StateCell* states = nullptr;
  uint32_t state_count = 0;
  uint32_t at = 0;
  uint32_t copies = 0;  // A power of two. 0: rows go straight to device memory.
  uint32_t slot_bytes = 0;

  DRUMLIN_INLINE uint32_t CellAt(uint32_t cell) const { return at + cell * 8 * copies; }

  DRUMLIN_INLINE void Clear(uint8_t* scratch, uint32_t slots) const {
    auto* words = reinterpret_cast<uint64_t*>(scratch + at);
    const uint32_t count = slots * slot_bytes / 8;
    for (uint32_t i = Team::rank(); i < count; i += Team::size()) words[i] = 0;
  }

  // Adds the lowest 32 bits of each value to its limb. False if nothing is left for the next.
  template <typename Value, typename Rest, int kRows>
  DRUMLIN_INLINE static bool AddLimb(uint8_t* limb, const uint32_t (&offsets)[kRows],
                                     const Value (&values)[kRows], Rest (&rest)[kRows]) {
    using Wide = std::conditional_t<sizeof(Value) == sizeof(Int128), Int128, int64_t>;
    Rest any = 0;
    DRUMLIN_UNROLL
    for (int i = 0; i < kRows; ++i) {
      const auto low = static_cast<uint32_t>(values[i]);
      const uint32_t old = AtomicAdd(reinterpret_cast<uint32_t*>(limb + offsets[i]), low);
      const auto carry = static_cast<Wide>((uint64_t{old} + low) >> 32);
      rest[i] = static_cast<Rest>((static_cast<Wide>(values[i]) >> 32) + carry);
      any |= rest[i];
    }
    return any != 0;
  }

  // Adds values[i] to the integer at `offsets[i]` past `limb`. The upper half of a 64-bit value
  // must have room for a carry.
  template <typename Word, int kRows>
  DRUMLIN_INLINE void AddIntegers(uint8_t* limb, uint32_t limbs, const uint32_t (&offsets)[kRows],
                                  const Word (&values)[kRows]) const {
    std::conditional_t<sizeof(Word) == sizeof(Int128), Int128, int32_t> rest[kRows];
    if (!AddLimb(limb, offsets, values, rest)) return;
    const uint32_t stride = 4 * copies;
    DRUMLIN_ROLLED
    for (limb += stride; limbs > 2; --limbs, limb += stride) {
      if (!AddLimb(limb, offsets, rest, rest)) return;
    }
    DRUMLIN_UNROLL
    for (int i = 0; i < kRows; ++i) {
      AtomicAdd(reinterpret_cast<uint32_t*>(limb + offsets[i]), static_cast<uint32_t>(rest[i]));
    }
  }

  // All copies of one state, as one value.
  DRUMLIN_INLINE UInt128 Total(Opcode op, const uint8_t* state, uint32_t first_copy) const {
    UInt128 total = 0;
    DRUMLIN_ROLLED
    for (uint32_t i = 0; i < copies; ++i) {
      const uint32_t copy = (first_copy + i) & (copies - 1);
      if (op == Opcode::kSumDouble || op == Opcode::kMax64) {
        const uint64_t word = reinterpret_cast<const uint64_t*>(state)[copy];
        const uint64_t greater = word > total ? word : static_cast<uint64_t>(total);
        total =
            op == Opcode::kMax64 ? greater : BitCast<uint64_t>(AsDouble(total) + AsDouble(word));
        continue;
      }
      const uint32_t* limbs = reinterpret_cast<const uint32_t*>(state) + copy;
      total += uint64_t{limbs[copies]} << 32 | limbs[0];
      if (op != Opcode::kSum128) continue;
      total += Join<UInt128>(0, uint64_t{limbs[3 * copies]} << 32 | limbs[2 * copies]);
    }
    return total;
  }

  DRUMLIN_INLINE void Flush(const uint8_t* scratch, const TableView& table) const {
    DRUMLIN_ROLLED
    for (uint32_t i = Team::rank(); i < table.slots * state_count; i += Team::size()) {
      const uint32_t slot = i / state_count;
      const StateCell state = InDeviceMemory(states)[i % state_count];
      const UInt128 total = Total(state.op, scratch + CellAt(state.cell) + slot * slot_bytes, i);
      if (total != 0) AddToState(state.op, InDeviceMemory(table.Slot(slot) + state.cell), total);
    }
  }
};

}  // namespace drumlin::gpu::DRUMLIN_SYSTEM
