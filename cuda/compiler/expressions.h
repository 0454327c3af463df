// Turns the nodes of a program into steps of the machine, as narrow as their bounds allow.
#pragma once

#include <map>
#include <optional>
#include <utility>

#include "cuda/compiler/assembler.h"
#include "cuda/program.h"

namespace drumlin::gpu {

inline constexpr Int128 kGreatest = ~UInt128{0} >> 1;

// How many words of 32 bits hold every number of the range: 1, 2 or 4.
uint8_t WordsFor(Range range);

// What a node gives. It has `value`, or for a boolean `is_true`, or both.
struct Evaluated {
  std::optional<Operand> value = {};
  std::optional<MaskId> is_true = {};  // Never where it is NULL.
  MaskId valid = kAllRows;
};

// For one term of the filter, or for the body.
class Expressions {
 public:
  Expressions(const Program& program, bool shares)
      : program_(program), shares_(shares), code_(shares) {}

  Assembler& code() { return code_; }
  // Whether a step needs values of 128 bits.
  bool is_wide() const { return is_wide_; }

  // Only the rows of `reach` may fault.
  Evaluated Evaluate(NodeId id, MaskId reach = kAllRows);

  Operand ValueOf(const Evaluated& evaluated);
  MaskId TruthOf(const Evaluated& evaluated);
  // An integer that orders as the double does.
  Operand Ordered(Operand value);
  Operand Select(MaskId mask, Operand chosen, Operand other, uint8_t words);
  void FaultOutside(Operand value, Range range, Range allowed, MaskId rows);

 private:
  Evaluated Compute(const Node& node, MaskId reach);
  std::pair<Evaluated, Evaluated> BothArguments(const Node& node, MaskId reach);
  Evaluated IntegerArithmetic(const Node& node, MaskId reach);
  Evaluated DoubleArithmetic(const Node& node, MaskId reach);
  Evaluated Comparison(const Node& node, MaskId reach);
  Evaluated Logic(const Node& node, MaskId reach);
  Evaluated Choice(const Node& node, MaskId reach);
  // The bounds of what Compute gives, before any check.
  Range Unchecked(const Node& node) const;
  void FaultIn(MaskId rows);

  const Program& program_;
  bool shares_;
  Assembler code_;
  bool is_wide_ = false;
  uint32_t depth_ = 0;
  uint32_t visits_ = 0;
  std::map<std::pair<NodeId, MaskId>, Evaluated> known_;
};

}  // namespace drumlin::gpu
