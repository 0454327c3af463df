// The machine that evaluates a program. Each thread works on a few rows at once, so that they share
// the cost of dispatch. It has one value for each row in registers, called A. Other values lie in
// the team's scratch memory, as do masks, which have a bit for each row and stand for booleans and
// NULLs. Nothing jumps: CASE computes each branch, and masks say which rows may fault.
#pragma once

#include <cstdint>

namespace drumlin::gpu {

inline constexpr uint32_t kTeamThreads = 256;
// The most that a kernel may declare.
inline constexpr uint32_t kScratchBytes = 48 * 1024;

// The two forms of the machine. The general one has 128-bit values, and room for more of them.
inline constexpr int kFastRows = 8;
inline constexpr int kGeneralRows = 2;

// Scratch memory starts with the kernel's arguments. Masks follow, a byte for each thread.
inline constexpr uint32_t kMasksAt = 256;
inline constexpr uint8_t kNoRows = 0;
inline constexpr uint8_t kAllRows = 1;
inline constexpr uint8_t kFixedMasks = 2;

// B is the second operand, X and Y are the masks read, and Z is the mask written. A double is held
// as its bits. Integer arithmetic wraps.
enum class Opcode : uint8_t {
  // Into the state at cell `index` of each row's slot.
  kCount,
  kSum64,
  kSum128,
  kSumDouble,
  kMax64,  // Unsigned.
  kMax128,

  kEnd,    // The rows of X are kept.
  kGroup,  // Finds the slot of key A + constant.
  kRank,   // Offers the row, with the unsigned rank A, as a top row.
  kFault,  // If X has a row.

  kValidity,  // Z = where input `index` is not NULL.
  kAnd,
  kOr,
  kAndNot,
  // Z = the rows of X in which it holds of A and B.
  kLess,
  kGreater,
  kEqual,
  kAddOverflows,  // 128 bits.
  kSubtractOverflows,
  kMultiplyOverflows,

  // Those from here on change A.
  kLoad,      // Of input `index`.
  kToDouble,  // Of 64 bits.
  kOrder,     // An integer that orders as the double does.
  // And these have B.
  kCopy,
  kAdd,
  kSubtract,
  kSubtractFrom,
  kMultiply32,  // Both operands fit 32 bits.
  kMultiply64,  // The product fits 64.
  kMultiply128,
  kAddMultiple,  // A += B x constant, in 64 bits.
  kXor,
  kAddDouble,
  kSubtractDouble,
  kMultiplyDouble,
  kDivideDouble,
  kSelect,  // A = X ? A : B.
};

// A value in scratch memory has 1, 2 or 4 words of 32 bits, and is sign-extended.
struct alignas(16) Operation {
  Opcode op = Opcode::kEnd;
  uint8_t b_words = 0;      // 0: B is the constant.
  uint8_t store_words = 0;  // 0: A is not stored afterwards.
  bool negated = false;     // Of a comparison's result, or of the mask of kSelect.
  uint16_t b_at = 0;
  uint16_t store_at = 0;
  uint32_t index = 0;
  uint8_t x = kAllRows;
  uint8_t y = kAllRows;
  uint16_t z = 0;
};

struct Instruction {
  Operation operation;
  uint64_t constant_low = 0;
  uint64_t constant_high = 0;
};
static_assert(sizeof(Instruction) == 32);

// A group's slot is a row of 64-bit cells, all zero at first. The first counts its rows. A minimum
// or maximum is held as the maximum of an unsigned rank, so that zero is neutral for it too.
struct StateCell {
  Opcode op = Opcode::kCount;
  uint16_t cell = 0;
};

// The third of kMax128 is a lock.
constexpr uint32_t CellsOf(Opcode op) {
  return op == Opcode::kMax128 ? 3 : op == Opcode::kSum128 ? 2 : 1;
}

}  // namespace drumlin::gpu
