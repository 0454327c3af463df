#include "exec/offload/lowering/node_list.h"

#include <algorithm>

#include "exec/offload/lowering/refused.h"

namespace drumlin::lowering {
namespace {

using gpu::NodeId;
using gpu::Op;

// More than any device takes. It keeps the search for an equal node short.
constexpr size_t kMaxNodes = 1024;
constexpr gpu::Range kTruthRange = {0, 1};
// Outside every type's range.
constexpr Int128 kHuge = static_cast<Int128>(~UInt128{0} >> 1);

Int128 Saturated(Op op, Int128 a, Int128 b) {
  Int128 result = 0;
  if (op == Op::kMultiply) {
    if (!__builtin_mul_overflow(a, b, &result)) return result;
    return (a < 0) == (b < 0) ? kHuge : -kHuge;
  }
  const bool overflows = op == Op::kAdd ? __builtin_add_overflow(a, b, &result)
                                        : __builtin_sub_overflow(a, b, &result);
  if (!overflows) return result;
  return a < 0 ? -kHuge : kHuge;
}

bool Same(const gpu::Node& a, const gpu::Node& b) {
  return a.op == b.op && a.arguments == b.arguments && a.is_double == b.is_double &&
         a.is_checked == b.is_checked && a.bounds.min == b.bounds.min &&
         a.bounds.max == b.bounds.max && a.input == b.input && a.integer == b.integer &&
         std::bit_cast<uint64_t>(a.floating) == std::bit_cast<uint64_t>(b.floating) &&
         a.compare == b.compare;
}

}  // namespace

NodeId NodeList::Add(gpu::Node node) {
  const auto found = std::ranges::find_if(nodes_, [&](const auto& old) { return Same(old, node); });
  if (found != nodes_.end()) return found - nodes_.begin();
  if (nodes_.size() == kMaxNodes) throw Refused("the expressions are too large for a device");
  nodes_.push_back(std::move(node));
  return nodes_.size() - 1;
}

bool NodeList::AnyMayBeNull(const std::vector<NodeId>& ids) const {
  return std::ranges::any_of(ids, [this](NodeId id) { return nodes_[id].may_be_null; });
}

NodeId NodeList::Input(uint32_t input, bool is_double, bool may_be_null, gpu::Range bounds) {
  return Add({.op = Op::kInput,
              .is_double = is_double,
              .may_be_null = may_be_null,
              .bounds = bounds,
              .input = input});
}

NodeId NodeList::IsMissing(uint32_t input) {
  return Add({.op = Op::kIsMissing, .bounds = kTruthRange, .input = input});
}

NodeId NodeList::Integer(Int128 value) {
  return Add({.op = Op::kConstant, .bounds = {value, value}, .integer = value});
}

NodeId NodeList::Double(double value) {
  return Add({.op = Op::kConstant, .is_double = true, .floating = value});
}

NodeId NodeList::Null(bool is_double) {
  return Add({.op = Op::kNull, .is_double = is_double, .may_be_null = true});
}

NodeId NodeList::Constant(const Value& value) {
  const bool is_double = value.type().IsFloating();
  if (value.is_null()) return Null(is_double);
  return is_double ? Double(value.floating()) : Integer(value.exact());
}

NodeId NodeList::Exact(Op op, NodeId a, NodeId b, gpu::Range allowed) {
  const gpu::Range x = nodes_[a].bounds;
  const gpu::Range y = nodes_[b].bounds;
  const auto [min, max] = std::minmax({Saturated(op, x.min, y.min), Saturated(op, x.min, y.max),
                                       Saturated(op, x.max, y.min), Saturated(op, x.max, y.max)});
  return Add({.op = op,
              .arguments = {a, b},
              .may_be_null = AnyMayBeNull({a, b}),
              .bounds = {std::clamp(min, allowed.min, allowed.max),
                         std::clamp(max, allowed.min, allowed.max)},
              .is_checked = !Covers(allowed, {min, max})});
}

NodeId NodeList::Floating(Op op, NodeId a, NodeId b) {
  return Add(
      {.op = op, .arguments = {a, b}, .is_double = true, .may_be_null = AnyMayBeNull({a, b})});
}

NodeId NodeList::Within(NodeId value, gpu::Range allowed) {
  if (Covers(allowed, nodes_[value].bounds)) return value;
  return Exact(Op::kAdd, value, Integer(0), allowed);
}

NodeId NodeList::ToDouble(NodeId value, double divisor) {
  return Add({.op = Op::kToDouble,
              .arguments = {value},
              .is_double = true,
              .may_be_null = nodes_[value].may_be_null,
              .floating = divisor});
}

NodeId NodeList::Compare(CompareOp op, NodeId a, NodeId b) {
  return Add({.op = Op::kCompare,
              .arguments = {a, b},
              .may_be_null = AnyMayBeNull({a, b}),
              .bounds = kTruthRange,
              .compare = op});
}

NodeId NodeList::Logic(Op op, std::vector<NodeId> arguments) {
  const bool may_be_null = op != Op::kIsNull && AnyMayBeNull(arguments);
  return Add({.op = op,
              .arguments = std::move(arguments),
              .may_be_null = may_be_null,
              .bounds = kTruthRange});
}

NodeId NodeList::Choice(Op op, std::vector<NodeId> arguments) {
  std::vector<NodeId> results;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (op == Op::kCoalesce || i % 2 == 1 || i + 1 == arguments.size()) {
      results.push_back(arguments[i]);
    }
  }
  std::optional<gpu::Range> bounds;
  for (const NodeId result : results) {
    if (nodes_[result].op == Op::kNull) continue;
    const gpu::Range own = nodes_[result].bounds;
    const gpu::Range others = bounds.value_or(own);
    bounds = {std::min(own.min, others.min), std::max(own.max, others.max)};
  }
  const auto may_be_null = [this](NodeId id) { return nodes_[id].may_be_null; };
  return Add({.op = op,
              .arguments = std::move(arguments),
              .is_double = nodes_[results[0]].is_double,
              .may_be_null = op == Op::kCase ? std::ranges::any_of(results, may_be_null)
                                             : std::ranges::all_of(results, may_be_null),
              .bounds = bounds.value_or(gpu::Range{})});
}

std::vector<uint32_t> NodeList::InputsOf(const std::vector<NodeId>& roots) const {
  std::vector<bool> is_read(nodes_.size());
  for (const NodeId root : roots) is_read[root] = true;
  std::vector<uint32_t> inputs;
  for (size_t id = nodes_.size(); id-- > 0;) {
    if (!is_read[id]) continue;
    const gpu::Node& node = nodes_[id];
    for (const NodeId argument : node.arguments) is_read[argument] = true;
    if (node.op == Op::kInput || node.op == Op::kIsMissing) inputs.push_back(node.input);
  }
  std::ranges::sort(inputs);
  inputs.erase(std::unique(inputs.begin(), inputs.end()), inputs.end());
  return inputs;
}

std::vector<NodeId> OutputsOf(const gpu::Program& program) {
  std::vector<NodeId> outputs;
  if (program.top_rows) outputs.push_back(program.top_rows->value);
  for (const gpu::Key& key : program.keys) outputs.push_back(key.value);
  for (const gpu::Aggregate& aggregate : program.aggregates) outputs.push_back(aggregate.value);
  return outputs;
}

}  // namespace drumlin::lowering
