// Writes a Program over a table, and works out each node's bounds and whether it may be NULL.
// One thread.
#pragma once

#include <string>

#include "cuda/check/table.h"
#include "cuda/program.h"

namespace drumlin::gpu::check {

// Of a decimal of 38 digits.
inline constexpr Range kWidestBounds{1 - kPowersOfTen[38], kPowersOfTen[38] - 1};

class ProgramBuilder {
 public:
  // `table` must outlive it.
  explicit ProgramBuilder(const Table& table);

  // With the bounds of its values in the table.
  NodeId Input(uint32_t input);
  NodeId LookupOfDoubles(uint32_t input);
  NodeId IsMissing(uint32_t input);
  NodeId Constant(Int128 value);
  NodeId RealConstant(double value);
  NodeId Null(bool is_double);
  NodeId ToDouble(NodeId value, double divisor = 1);
  NodeId Compare(NodeId left, CompareOp op, NodeId right);
  NodeId Compare(NodeId left, CompareOp op, int right) {
    return Compare(left, op, Constant(right));
  }
  // Any other operation. Integer arithmetic that might pass `limit` is checked.
  NodeId Apply(Op op, std::vector<NodeId> arguments, Range limit = kWidestBounds);

  void Filter(NodeId term) { program_.terms.emplace_back(term); }
  // A term that has no node.
  void FilterByCodes() { program_.terms.emplace_back(); }
  void GroupBy(NodeId value) { program_.keys.push_back({value}); }
  void Reduce(Reduction reduction, NodeId value) {
    program_.aggregates.push_back({reduction, value});
  }
  // COUNT, MIN and MAX, and SUM unless that might pass 38 digits.
  void ReduceEveryWay(NodeId value);
  bool CanSum(NodeId value) const;

  Node& node(NodeId id) { return program_.nodes[id]; }
  Program& program() { return program_; }

 private:
  NodeId Add(Node node);
  NodeId AddInput(uint32_t input, bool is_double);

  const Table& table_;
  Program program_;
};

// One line for each node, and one for what is asked of them.
std::string Describe(const Program& program);

}  // namespace drumlin::gpu::check
