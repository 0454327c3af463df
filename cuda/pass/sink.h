// Where the rows of a pass end up in device memory: the slots of groups, or the top rows. Every
// function here is safe from any number of threads at once.
#pragma once

#include "cuda/compiler/instruction.h"
#include "cuda/pass/values.h"

namespace drumlin::gpu::DRUMLIN_SYSTEM {

// All zero at first.
struct Status {
  uint64_t rows_kept;
  uint64_t faulted;
  uint64_t misfit;  // Thrust's thread blocks are not of kTeamThreads.
  uint64_t candidates;
  uint64_t inverted_threshold;  // A row of a lower rank is not among the top.
};

DRUMLIN_INLINE uint64_t Scramble(uint64_t key) {
  constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;  // 2^64 over the golden ratio.
  key *= kOdd;
  return (key ^ key >> 32) * kOdd;
}

// From 0 to count - 1.
DRUMLIN_INLINE uint32_t Spread(uint64_t key, uint32_t count) {
  return (Scramble(key) >> 32) * count >> 32;
}

// As OrderedBits of core/ordering.h, which a GPU cannot call.
DRUMLIN_INLINE int64_t OrderOf(double value) {
  constexpr int64_t kNaN = 0x7FF8000000000000;
  const int64_t bits = value != value ? kNaN : value == 0 ? 0 : BitCast<int64_t>(value);
  return bits < 0 ? bits ^ INT64_MAX : bits;
}

// A dense array, whose slots are keys, or a hash table with linear probing. The last cell of a
// hashed slot is its key plus one. The host sees to it that a hash table never fills.
struct TableView {
  uint64_t* cells = nullptr;
  uint64_t keys = 0;  // Every key is below it.
  uint32_t slots = 0;
  uint32_t cells_per_slot = 0;
  bool is_hashed = false;

  DRUMLIN_INLINE uint64_t* Slot(uint32_t slot) const {
    return cells + uint64_t{slot} * cells_per_slot;
  }

  DRUMLIN_INLINE uint64_t KeyOf(uint32_t slot) const {
    return is_hashed ? Slot(slot)[cells_per_slot - 1] - 1 : slot;
  }

  DRUMLIN_INLINE uint32_t FindOrInsert(uint64_t key) const {
    for (uint32_t slot = Spread(key, slots);; slot = slot + 1 == slots ? 0 : slot + 1) {
      uint64_t* mark = InDeviceMemory(Slot(slot) + (cells_per_slot - 1));
      uint64_t found = AtomicLoad(mark);
      if (found == 0) found = AtomicSwapIf(mark, 0, key + 1);
      if (found == 0 || found == key + 1) return slot;
    }
  }
};

// Each carry is seen by the one thread that caused it, so the sum is exact once all have ended.
DRUMLIN_INLINE void AddToSum128(uint64_t* state, UInt128 value) {
  const auto low = static_cast<uint64_t>(value);
  const bool carries = AtomicAdd(state, low) + low < low;
  const uint64_t high = static_cast<uint64_t>(value >> 64) + (carries ? 1 : 0);
  if (high != 0) AtomicAdd(state + 1, high);
}

// A writer stores the low half first and a reader loads it last, so what a reader sees is never
// above the maximum, and most values need no lock. The holder of the lock waits for no one.
DRUMLIN_INLINE void RaiseMax128(uint64_t* state, UInt128 value) {
  const auto is_greater = [&] {
    const uint64_t high = AtomicLoad(state + 1);
    Fence();
    return value > Join<UInt128>(AtomicLoad(state), high);
  };
  while (is_greater()) {
    if (AtomicSwapIf(state + 2, 0, 1) != 0) continue;
    Fence();
    if (is_greater()) {
      AtomicStore(state, static_cast<uint64_t>(value));
      Fence();
      AtomicStore(state + 1, static_cast<uint64_t>(value >> 64));
    }
    Fence();
    AtomicStore(state + 2, 0);
  }
}

// `value` is sign-extended.
DRUMLIN_INLINE void AddToState(Opcode op, uint64_t* state, UInt128 value) {
  if (op == Opcode::kSum128) {
    AddToSum128(state, value);
  } else if (op == Opcode::kSumDouble) {
    AtomicAddDouble(state, AsDouble(value));
  } else if (op == Opcode::kMax64) {
    AtomicMax(state, static_cast<uint64_t>(value));
  } else {
    AtomicAdd(state, static_cast<uint64_t>(value));
  }
}

struct Candidate {
  uint64_t rank;
  uint64_t partition;
  uint64_t row;
};

// Finds a threshold for the best k without sorting. Each of k buckets keeps the best rank of the
// items that hash to it. Those are k different items, so the least of them is no better than the
// k-th best; about k ln k items reach it.
struct BucketsView {
  uint64_t* best = nullptr;
  uint32_t count = 0;

  DRUMLIN_INLINE void Offer(uint64_t item, uint64_t rank) const {
    AtomicMax(InDeviceMemory(best + Spread(item, count)), rank);
  }
};

}  // namespace drumlin::gpu::DRUMLIN_SYSTEM
