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
enum class Opcode : uint32_t {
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

// Where a value lies in scratch memory: its offset, a multiple of 8, plus its number of 32-bit
// words. That is 1, 2 or 4, and the value is sign-extended.
using Place = uint32_t;
inline constexpr Place kNowhere = 0;
inline constexpr uint32_t kPlaceWordsMask = 7;

// What every dispatch reads, in one load. Narrower fields would each take instructions to extract.
struct alignas(16) Operation {
  Opcode op = Opcode::kEnd;
  uint32_t index = 0;
  Place b = kNowhere;      // Without one, B is the constant.
  Place store = kNowhere;  // For the new A.
};

struct Instruction {
  Operation operation;
  uint64_t constant_low = 0;
  uint64_t constant_high = 0;
  uint32_t x = kAllRows;
  uint32_t y = kAllRows;
  uint32_t z = 0;
  uint32_t flip = 0;  // All ones negates a comparison's result, or the mask of kSelect.
};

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
