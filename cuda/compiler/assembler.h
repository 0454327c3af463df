// Takes steps whose results are named once, drops those that nothing needs, and gives the rest
// their places in the registers and scratch memory of the machine.
#pragma once

#include <compare>
#include <map>
#include <optional>
#include <vector>

#include "core/int128.h"
#include "cuda/compiler/instruction.h"

namespace drumlin::gpu {

// The result of a step, or else a constant.
struct Operand {
  std::optional<uint32_t> step;
  Int128 constant = 0;

  auto operator<=>(const Operand&) const = default;
};

inline Operand Constant(Int128 value) { return {.step = std::nullopt, .constant = value}; }

// kNoRows, kAllRows, or kFixedMasks plus the step that writes it.
using MaskId = uint32_t;

struct Statement {
  Opcode op = Opcode::kEnd;
  std::optional<Operand> a = {};
  std::optional<Operand> b = {};
  MaskId x = kAllRows;
  MaskId y = kAllRows;
  bool negated = false;
  uint32_t index = 0;
  uint64_t constant = 0;  // Of kGroup and kAddMultiple, whose B is never a constant.
  uint8_t words = 0;      // Of its value, if it gives one.

  auto operator<=>(const Statement&) const = default;
};

// The offset of each of its places is still 8 times a number of words, from the first value's.
struct Assembly {
  std::vector<Instruction> instructions;
  uint32_t masks = kFixedMasks;
  uint32_t words = 0;
};

class Assembler {
 public:
  // With `shares`, a step that repeats an earlier one is not run again, but holds memory meanwhile.
  explicit Assembler(bool shares) : shares_(shares) {}

  Operand Value(const Statement& step) { return {.step = Add(step)}; }
  MaskId Mask(const Statement& step) { return kFixedMasks + Add(step); }
  void Effect(const Statement& step) { Add(step); }

  MaskId And(MaskId x, MaskId y);
  MaskId Or(MaskId x, MaskId y);
  MaskId AndNot(MaskId x, MaskId y);

  // Appends the steps and a kEnd that keeps the rows of `kept`. Once only.
  void Finish(MaskId kept, Assembly& out);

 private:
  uint32_t Add(const Statement& step);

  bool shares_;
  std::vector<Statement> steps_;
  std::map<Statement, uint32_t> known_;
};

}  // namespace drumlin::gpu
