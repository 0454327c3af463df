#include "functions/building/comparison.h"

#include <algorithm>

#include "functions/building/coercion.h"
#include "functions/building/comparer.h"
#include "functions/building/neighbours.h"

namespace drumlin {
namespace {

// Whether the node is a cast whose result compares with anything as its argument does.
bool IsLosslessCast(const Expression& node) {
  if (!IsCallOf(node, kCastName) || IsConstant(node.arguments[0])) return false;
  const Type from = node.arguments[0]->type;
  const Type to = node.type;
  if (from.id == TypeId::kFloat && to.id == TypeId::kDouble) return true;
  // This one fails only beyond the year 294,000, and the comparison is right there too.
  if (from.id == TypeId::kDate && to.IsTimestamp() && to.scale == kMicroseconds) return true;
  const bool one_family =
      (from.IsExactNumber() && to.IsExactNumber()) || (IsTemporal(from) && IsTemporal(to));
  return one_family && node.function->intrinsic == Intrinsic::kRescale && !node.function->can_fail;
}

ExpressionPtr WithoutLosslessCasts(ExpressionPtr node) {
  while (IsLosslessCast(*node)) node = node->arguments[0];
  return node;
}

// `outcome` for every value, and NULL for NULL.
ExpressionPtr MakeForegone(bool outcome, const ExpressionPtr& argument, Position at) {
  return MakeCompareNode(outcome ? CompareOp::kGreaterEqual : CompareOp::kLess, argument,
                         MakeConstant(LeastValue(argument->type)), at);
}

ExpressionPtr CompareWithConstant(CompareOp op, const ExpressionPtr& left, const Value& constant,
                                  Position at) {
  using enum CompareOp;
  const Neighbours near = NeighboursIn(left->type, constant);
  const auto against = [&](CompareOp adjusted, const std::optional<Value>& bound) {
    return bound ? MakeCompareNode(adjusted, left, MakeConstant(*bound), at)
                 : MakeForegone(false, left, at);
  };
  if (near.IsExact()) return against(op, near.floor);
  if (near.floor && near.ceiling && Compare(*near.floor, *near.ceiling) > 0) {
    return MakeCompareNode(op, CastImplicitly(left, Type::Double(), at),
                           CastImplicitly(MakeConstant(constant), Type::Double(), at), at);
  }
  if (op == kEqual || op == kNotEqual) return MakeForegone(op == kNotEqual, left, at);
  if (op == kLess || op == kLessEqual) return against(kLessEqual, near.floor);
  return against(kGreaterEqual, near.ceiling);
}

// Neither side is a constant.
ExpressionPtr CompareRows(CompareOp op, ExpressionPtr left, ExpressionPtr right, Position at) {
  if (left->type.IsFloating() != right->type.IsFloating()) {
    ExpressionPtr& exact = left->type.IsFloating() ? right : left;
    exact = CastImplicitly(exact, Type::Double(), at);
  } else if (StepsPerUnit(left->type) != StepsPerUnit(right->type)) {
    const bool left_is_coarse = StepsPerUnit(left->type) < StepsPerUnit(right->type);
    ExpressionPtr& coarse = left_is_coarse ? left : right;
    Type fine = (left_is_coarse ? right : left)->type;
    if (coarse->type.IsExactNumber()) fine = DecimalWith(WholeDigits(*coarse), fine.scale);
    ExpressionPtr cast = CastImplicitly(coarse, fine, at);
    if (cast->function->can_fail) {
      return MakeCompareNode(op, MakeThreeWay(left, right, at),
                             MakeConstant(Value::Exact(Type::TinyInt(), 0)), at);
    }
    coarse = std::move(cast);
  }
  return MakeCompareNode(op, std::move(left), std::move(right), at);
}

// `items` are comparable constants, none NULL.
ExpressionPtr MakeInConstants(ExpressionPtr argument, std::span<const ExpressionPtr> items,
                              Position at) {
  const auto is_floating = [](const ExpressionPtr& node) { return node->type.IsFloating(); };
  argument = WithoutLosslessCasts(std::move(argument));
  if (!is_floating(argument) && std::ranges::any_of(items, is_floating)) {
    argument = CastImplicitly(argument, Type::Double(), at);
  }
  std::vector<Value> values;
  values.reserve(items.size());
  for (const ExpressionPtr& item : items) {
    Neighbours near = NeighboursIn(argument->type, item->value);
    if (near.IsExact()) values.push_back(*std::move(near.floor));
  }
  return MakeInNode(std::move(argument), std::move(values), at);
}

}  // namespace

ExpressionPtr MakeCompareNode(CompareOp op, ExpressionPtr left, ExpressionPtr right, Position at) {
  if (IsConstant(left) && IsConstant(right)) {
    return MakeBoolean(Satisfies(op, Compare(left->value, right->value)));
  }
  return std::make_shared<Expression>(Expression{.kind = ExpressionKind::kCompare,
                                                 .type = Type::Boolean(),
                                                 .arguments = {std::move(left), std::move(right)},
                                                 .op = op,
                                                 .position = at});
}

ExpressionPtr MakeInNode(ExpressionPtr argument, std::vector<Value> values, Position at) {
  const auto less = [](const Value& a, const Value& b) { return Compare(a, b) < 0; };
  const auto equal = [](const Value& a, const Value& b) { return Compare(a, b) == 0; };
  std::sort(values.begin(), values.end(), less);
  values.erase(std::unique(values.begin(), values.end(), equal), values.end());
  if (values.empty()) return MakeForegone(false, argument, at);
  if (values.size() == 1) {
    return MakeCompareNode(CompareOp::kEqual, std::move(argument), MakeConstant(values[0]), at);
  }
  if (IsConstant(argument)) {
    return MakeBoolean(std::binary_search(values.begin(), values.end(), argument->value, less));
  }
  return std::make_shared<Expression>(
      Expression{.kind = ExpressionKind::kIn,
                 .type = Type::Boolean(),
                 .arguments = {std::move(argument)},
                 .list = std::make_shared<std::vector<Value>>(std::move(values)),
                 .position = at});
}

ExpressionPtr MakeThreeWay(const ExpressionPtr& left, const ExpressionPtr& right, Position at) {
  const Comparer comparer(left->type, right->type);
  return MakeCallNode(
      {.name = std::string(kThreeWayName),
       .kernel = RowKernel([comparer](Int128 a, Int128 b) { return comparer.CompareExact(a, b); }),
       .can_fail = false,
       .monotonicity = {Monotonicity::kIncreasing, Monotonicity::kDecreasing}},
      Type::TinyInt(), {left, right}, at);
}

ExpressionPtr MakeInCall(std::vector<ExpressionPtr> arguments, Position at) {
  Kernel kernel = [comparers = ComparersWithFirst(arguments)](const CallFrame& frame) {
    const Vector& subject = frame.arguments[0];
    Mask found{};
    Mask none_null = RowsNotNull(subject, frame.active);
    for (size_t i = 1; i < comparers.size(); ++i) {
      found |= comparers[i].EqualRows(subject, frame.arguments[i], frame.active - found);
      none_null = RowsNotNull(frame.arguments[i], none_null);
    }
    frame.active.ForEach([&](size_t row) { frame.result.Set<int64_t>(row, found.Test(row)); });
    (frame.active - found - none_null).ForEach([&](size_t row) { frame.result.SetNull(row); });
  };
  return MakeCallNode({.name = std::string(kInAnyName),
                       .kernel = std::move(kernel),
                       .propagates_nulls = false,
                       .can_fail = false},
                      Type::Boolean(), std::move(arguments), at);
}

ExpressionPtr MakeDecodeCall(std::vector<ExpressionPtr> arguments, Position at) {
  Kernel kernel = [comparers = ComparersWithFirst(arguments)](const CallFrame& frame) {
    const Vector& subject = frame.arguments[0];
    Mask open = frame.active;
    for (size_t i = 1; i + 1 < comparers.size(); i += 2) {
      const Vector& search = frame.arguments[i];
      const Mask both_null = open - RowsNotNull(subject, open) - RowsNotNull(search, open);
      const Mask matched = comparers[i].EqualRows(subject, search, open) | both_null;
      CopyRows(frame.arguments[i + 1], matched, frame.result);
      open -= matched;
    }
    CopyRows(frame.arguments.back(), open, frame.result);
  };
  const Type type = arguments.back()->type;
  return MakeCallNode(
      {.name = "decode", .kernel = std::move(kernel), .propagates_nulls = false, .can_fail = false},
      type, std::move(arguments), at);
}

ExpressionPtr MakeCompare(CompareOp op, ExpressionPtr left, ExpressionPtr right, Position at) {
  MakeComparable(left, right, at);
  if (IsNullConstant(left) || IsNullConstant(right)) return MakeNull(Type::Boolean());
  if (IsConstant(left) && !IsConstant(right)) {
    left.swap(right);
    op = Mirror(op);
  }
  left = WithoutLosslessCasts(std::move(left));
  if (IsConstant(right)) return CompareWithConstant(op, left, right->value, at);
  return CompareRows(op, std::move(left), WithoutLosslessCasts(std::move(right)), at);
}

ExpressionPtr MakeIsDistinct(ExpressionPtr left, ExpressionPtr right, Position at) {
  MakeComparable(left, right, at);
  if (IsConstant(left) && !IsNullConstant(right)) left.swap(right);
  if (IsNullConstant(right)) return MakeNot(MakeIsNull(std::move(left)), at);
  if (!IsRepeatable(left) || !IsRepeatable(right)) {
    return MakeDecodeCall({left, right, MakeBoolean(false), MakeBoolean(true)}, at);
  }
  ExpressionPtr differ = MakeCompare(CompareOp::kNotEqual, left, right, at);
  if (IsConstant(right)) return MakeOr({MakeIsNull(left), differ}, at);
  ExpressionPtr one_is_null =
      MakeCompare(CompareOp::kNotEqual, MakeIsNull(left), MakeIsNull(right), at);
  return MakeCall("coalesce", {differ, one_is_null}, {}, at);
}

ExpressionPtr MakeIn(ExpressionPtr argument, std::vector<ExpressionPtr> items, Position at) {
  std::vector<ExpressionPtr> constants;
  std::vector<ExpressionPtr> others;
  bool has_null = false;
  for (ExpressionPtr& item : items) {
    ExpressionPtr subject = argument;
    MakeComparable(subject, item, at);
    if (IsNullConstant(item) || IsNullConstant(subject)) {
      has_null = true;
    } else {
      (IsConstant(item) && subject == argument ? constants : others).push_back(item);
    }
  }
  if (others.size() + (constants.empty() ? 0 : 1) > 1 && !IsRepeatable(argument)) {
    items.insert(items.begin(), std::move(argument));
    return MakeInCall(std::move(items), at);
  }
  std::vector<ExpressionPtr> terms;
  if (!constants.empty()) terms.push_back(MakeInConstants(argument, constants, at));
  for (const ExpressionPtr& item : others) {
    terms.push_back(MakeCompare(CompareOp::kEqual, argument, item, at));
  }
  if (has_null) terms.push_back(MakeNull(Type::Boolean()));
  return MakeOr(std::move(terms), at);
}

}  // namespace drumlin
