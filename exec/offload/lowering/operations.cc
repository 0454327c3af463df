#include "exec/offload/lowering/operations.h"

#include <algorithm>

#include "core/decimal.h"
#include "functions/building/node.h"

namespace drumlin::lowering {
namespace {

using gpu::NodeId;
using gpu::Op;

// A longer list is quicker as a set of codes.
constexpr size_t kMaxComparedItems = 16;

struct Call {
  NodeId Zero() const { return nodes[arguments[0]].is_double ? nodes.Double(0) : nodes.Integer(0); }

  const Expression& expression;
  const std::vector<NodeId>& arguments;
  NodeList& nodes;
};

using Rule = NodeId (*)(const Call&);

template <Op kOp>
NodeId Arithmetic(const Call& call) {
  const Type type = call.expression.type;
  const NodeId a = call.arguments[0];
  const NodeId b = call.arguments[1];
  return type.IsFloating() ? call.nodes.Floating(kOp, a, b)
                           : call.nodes.Exact(kOp, a, b, RangeOfType(type));
}

NodeId Times(Int128 factor, const Call& call) {
  NodeList& nodes = call.nodes;
  const NodeId value = call.arguments[0];
  const Type type = call.expression.type;
  if (type.IsFloating()) {
    return nodes.Floating(Op::kMultiply, value, nodes.Double(static_cast<double>(factor)));
  }
  if (factor == 1) return nodes.Within(value, RangeOfType(type));
  return nodes.Exact(Op::kMultiply, value, nodes.Integer(factor), RangeOfType(type));
}

NodeId Rescaled(const Call& call) { return Times(call.expression.function->factor, call); }
NodeId Negated(const Call& call) { return Times(-1, call); }
NodeId Unchanged(const Call& call) { return call.arguments[0]; }

// Past 2^53 a division would round twice, so such a value is a fault and goes to the CPU.
NodeId AsDouble(const Call& call) {
  const Int128 factor = call.expression.function->factor;
  const gpu::Range exact =
      factor == 1 ? kWordRange : gpu::Range{-kLargestWholeDouble, kLargestWholeDouble};
  return call.nodes.ToDouble(call.nodes.Within(call.arguments[0], exact),
                             static_cast<double>(factor));
}

NodeId AsBoolean(const Call& call) {
  return call.nodes.Compare(CompareOp::kNotEqual, call.arguments[0], call.Zero());
}

NodeId Absolute(const Call& call) {
  NodeList& nodes = call.nodes;
  const NodeId value = call.arguments[0];
  // Adding zero makes -0.0 positive.
  const NodeId kept = nodes[value].is_double ? nodes.Floating(Op::kAdd, value, call.Zero()) : value;
  return nodes.Choice(Op::kCase,
                      {nodes.Compare(CompareOp::kLess, value, call.Zero()), Negated(call), kept});
}

NodeId NullIf(const Call& call) {
  NodeList& nodes = call.nodes;
  const NodeId value = call.arguments[0];
  return nodes.Choice(Op::kCase, {nodes.Compare(CompareOp::kEqual, value, call.arguments[1]),
                                  nodes.Null(nodes[value].is_double), value});
}

// A CASE that is NULL if either side of `comparison` is. That also computes both for every row.
NodeId StrictCase(NodeId comparison, std::vector<NodeId> arms, NodeList& nodes) {
  if (nodes[comparison].may_be_null || arms[0] != comparison) {
    arms.insert(arms.begin(),
                {nodes.Logic(Op::kIsNull, {comparison}), nodes.Null(nodes[arms[1]].is_double)});
  }
  return nodes.Choice(Op::kCase, std::move(arms));
}

NodeId DivideOrZero(const Call& call) {
  NodeList& nodes = call.nodes;
  const NodeId a = call.arguments[0];
  const NodeId b = call.arguments[1];
  return StrictCase(nodes.Compare(CompareOp::kEqual, a, b),
                    {nodes.Compare(CompareOp::kEqual, b, call.Zero()), call.Zero(),
                     nodes.Floating(Op::kDivide, a, b)},
                    nodes);
}

template <CompareOp kBeats>
NodeId Extreme(const Call& call) {
  NodeId best = call.arguments[0];
  for (const NodeId next : std::span(call.arguments).subspan(1)) {
    const NodeId beats = call.nodes.Compare(kBeats, next, best);
    best = StrictCase(beats, {beats, next, best}, call.nodes);
  }
  return best;
}

bool CompareDirectly(Type a, Type b) {
  if (a.IsFloating() || b.IsFloating()) return a.IsFloating() && b.IsFloating();
  return a == b || (a.IsExactNumber() && b.IsExactNumber() && a.scale == b.scale);
}

Rule RuleByName(const Expression& call) {
  const std::string& name = call.function->name;
  const Type first = call.arguments[0]->type;
  if (name == kCastName && first.IsFloating() && call.type == Type::Double()) return Unchanged;
  if (name == kCastName && first.IsNumber() && call.type == Type::Boolean()) return AsBoolean;
  if (name == "-" && call.arguments.size() == 1) return Negated;
  if (name == "abs") return Absolute;
  if (name == "nullif" && CompareDirectly(first, call.arguments[1]->type)) return NullIf;
  if (name == "div0") return DivideOrZero;
  if (name == "greatest") return Extreme<CompareOp::kGreater>;
  return name == "least" ? Extreme<CompareOp::kLess> : nullptr;
}

// Null if there is none.
Rule RuleOf(const Expression& call) {
  if (call.arguments.empty()) return nullptr;
  switch (call.function->intrinsic) {
    case Intrinsic::kAdd:
      return Arithmetic<Op::kAdd>;
    case Intrinsic::kSubtract:
      return Arithmetic<Op::kSubtract>;
    case Intrinsic::kMultiply:
      return Arithmetic<Op::kMultiply>;
    case Intrinsic::kDivide:
      return Arithmetic<Op::kDivide>;
    case Intrinsic::kRescale:
      return call.function->makes_nulls ? nullptr : Rescaled;
    case Intrinsic::kToDouble:
      return AsDouble;
    case Intrinsic::kNone:
    case Intrinsic::kDivideDown:
    case Intrinsic::kRoundDown:
    case Intrinsic::kRemainder:
    case Intrinsic::kLike:
      break;
  }
  return RuleByName(call);
}

NodeId InList(const Expression& in, NodeId value, NodeList& nodes) {
  std::vector<NodeId> tests;
  for (const Value& item : *in.list) {
    tests.push_back(nodes.Compare(CompareOp::kEqual, value, nodes.Constant(item)));
  }
  return tests.size() == 1 ? tests[0] : nodes.Logic(Op::kOr, std::move(tests));
}

}  // namespace

gpu::Range RangeOfType(Type type) {
  const auto [min, max] = RangeOf(type);
  return {min, max};
}

bool HasOperation(const Expression& expression) {
  const auto is_string = [](const ExpressionPtr& argument) { return argument->type.IsString(); };
  if (expression.type.IsString() || std::ranges::any_of(expression.arguments, is_string)) {
    return false;
  }
  if (expression.kind == ExpressionKind::kIn) return expression.list->size() <= kMaxComparedItems;
  return expression.kind != ExpressionKind::kCall || RuleOf(expression) != nullptr;
}

NodeId LowerOperation(const Expression& expression, std::vector<NodeId> arguments,
                      NodeList& nodes) {
  switch (expression.kind) {
    case ExpressionKind::kCall:
      return RuleOf(expression)({expression, arguments, nodes});
    case ExpressionKind::kCompare:
      return nodes.Compare(expression.op, arguments[0], arguments[1]);
    case ExpressionKind::kIn:
      return InList(expression, arguments[0], nodes);
    case ExpressionKind::kIsNull:
      return nodes.Logic(Op::kIsNull, std::move(arguments));
    case ExpressionKind::kNot:
      return nodes.Logic(Op::kNot, std::move(arguments));
    case ExpressionKind::kAnd:
      return nodes.Logic(Op::kAnd, std::move(arguments));
    case ExpressionKind::kOr:
      return nodes.Logic(Op::kOr, std::move(arguments));
    case ExpressionKind::kCase:
      return nodes.Choice(Op::kCase, std::move(arguments));
    case ExpressionKind::kCoalesce:
      return nodes.Choice(Op::kCoalesce, std::move(arguments));
    case ExpressionKind::kColumn:
    case ExpressionKind::kConstant:
      break;
  }
  return nodes.Constant(expression.value);
}

}  // namespace drumlin::lowering
