// Builds a program's nodes: works out each one's bounds and NULLs, and shares equal ones.
// One thread.
#pragma once

#include <vector>

#include "core/value.h"
#include "cuda/program.h"

namespace drumlin::lowering {

class NodeList {
 public:
  using NodeId = gpu::NodeId;

  const gpu::Node& operator[](NodeId id) const { return nodes_[id]; }
  const std::vector<gpu::Node>& all() const { return nodes_; }

  NodeId Input(uint32_t input, bool is_double, bool may_be_null, gpu::Range bounds);
  NodeId IsMissing(uint32_t input);
  NodeId Integer(Int128 value);
  NodeId Double(double value);
  NodeId Null(bool is_double);
  // Not a string.
  NodeId Constant(const Value& value);

  // kAdd, kSubtract or kMultiply of integers. A result outside `allowed` is a fault.
  NodeId Exact(gpu::Op op, NodeId a, NodeId b, gpu::Range allowed);
  // The same, or kDivide, of doubles.
  NodeId Floating(gpu::Op op, NodeId a, NodeId b);
  // The integer as it is, or a fault if it is outside `allowed`.
  NodeId Within(NodeId value, gpu::Range allowed);
  NodeId ToDouble(NodeId value, double divisor);

  NodeId Compare(CompareOp op, NodeId a, NodeId b);
  // kIsNull, kNot, kAnd or kOr.
  NodeId Logic(gpu::Op op, std::vector<NodeId> arguments);
  // kCase or kCoalesce.
  NodeId Choice(gpu::Op op, std::vector<NodeId> arguments);

  // The inputs that these nodes read, through any others: ascending and distinct.
  std::vector<uint32_t> InputsOf(const std::vector<NodeId>& roots) const;

 private:
  NodeId Add(gpu::Node node);
  bool AnyMayBeNull(const std::vector<NodeId>& ids) const;

  std::vector<gpu::Node> nodes_;
};

// The nodes that are computed for the rows that pass the filter.
std::vector<gpu::NodeId> OutputsOf(const gpu::Program& program);

inline bool Covers(gpu::Range outer, gpu::Range inner) {
  return outer.min <= inner.min && inner.max <= outer.max;
}

inline constexpr gpu::Range kWordRange = {INT64_MIN, INT64_MAX};

}  // namespace drumlin::lowering
