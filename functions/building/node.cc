#include "functions/building/node.h"

#include <algorithm>

#include "core/error.h"
#include "core/limits.h"
#include "core/text.h"
#include "core/utf8.h"

namespace drumlin {
namespace {

constexpr int kMostRepeatableNodes = 32;
constexpr size_t kMostCharactersShown = 80;

bool IsSmallAndStable(const Expression& node, int& budget) {
  if (--budget < 0 || (node.function != nullptr && node.function->is_volatile)) return false;
  return std::ranges::all_of(node.arguments, [&](const ExpressionPtr& argument) {
    return IsSmallAndStable(*argument, budget);
  });
}

// Empty if the call fails. One row needs none of the evaluator's block-sized state, which would
// dominate the cost of a long IN list or VALUES clause.
std::optional<Value> CallOnce(const BoundFunction& function, Type type,
                              std::span<const Value> values) {
  static constexpr Mask kOneRow = Mask::FirstRows(1);
  std::vector<Column> columns;
  std::vector<Vector> vectors;
  columns.reserve(values.size());
  vectors.reserve(values.size());
  for (const Value& value : values) {
    vectors.push_back(columns.emplace_back(Column::Repeat(value, 1)).View());
  }
  Column result(type, 1);
  try {
    function.kernel({.arguments = vectors, .rows = 1, .active = kOneRow, .result = result});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kData) throw;
    return {};
  }
  Value value = result.GetValue(0);
  // The evaluator refuses it, if a row reaches it.
  if (type.IsString() && !value.is_null() && value.string().size() > kMaxValueBytes) return {};
  return value;
}

// Tries the arguments that give the greatest result, or else the least.
bool SucceedsAtExtreme(const BoundFunction& function, Type type,
                       std::span<const ExpressionPtr> arguments, bool greatest) {
  std::vector<Value> values;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Expression& argument = *arguments[i];
    if (argument.kind == ExpressionKind::kConstant) {
      values.push_back(argument.value);
      continue;
    }
    const Monotonicity direction = function.monotonicity[i];
    if (direction == Monotonicity::kNone || !IsIntegerLane(argument.type.lane())) return false;
    const IntegerRange range = RangeOf(argument.type);
    const bool high = greatest == (direction == Monotonicity::kIncreasing);
    values.push_back(Value::Exact(argument.type, high ? range.max : range.min));
  }
  return CallOnce(function, type, values).has_value();
}

}  // namespace

ExpressionPtr MakeColumn(size_t column, Type type, std::string name) {
  return std::make_shared<Expression>(Expression{
      .kind = ExpressionKind::kColumn, .type = type, .column = column, .name = std::move(name)});
}

ExpressionPtr MakeConstant(Value value) {
  const Type type = value.type();
  return std::make_shared<Expression>(
      Expression{.kind = ExpressionKind::kConstant, .type = type, .value = std::move(value)});
}

ExpressionPtr MakeNull(Type type) { return MakeConstant(Value::Null(type)); }

ExpressionPtr MakeBoolean(bool value) { return MakeConstant(Value::Boolean(value)); }

ExpressionPtr MakeNode(ExpressionKind kind, Type type, std::vector<ExpressionPtr> arguments,
                       Position at) {
  return std::make_shared<Expression>(
      Expression{.kind = kind, .type = type, .arguments = std::move(arguments), .position = at});
}

ExpressionPtr MarkImplicit(const ExpressionPtr& node) {
  auto copy = std::make_shared<Expression>(*node);
  copy->implicit = true;
  return copy;
}

bool IsRepeatable(const ExpressionPtr& node) {
  int budget = kMostRepeatableNodes;
  return IsSmallAndStable(*node, budget);
}

ExpressionPtr MakeCallNode(BoundFunction function, Type type, std::vector<ExpressionPtr> arguments,
                           Position at) {
  if (function.propagates_nulls && std::ranges::any_of(arguments, IsNullConstant)) {
    return MakeNull(type);
  }
  if (!function.monotonicity.empty()) function.monotonicity.resize(arguments.size());
  if (!function.is_volatile && std::ranges::all_of(arguments, IsConstant)) {
    std::vector<Value> values;
    values.reserve(arguments.size());
    for (const ExpressionPtr& argument : arguments) values.push_back(argument->value);
    if (std::optional<Value> result = CallOnce(function, type, values)) {
      return MakeConstant(*std::move(result));
    }
  } else if (function.can_fail && !function.monotonicity.empty()) {
    function.can_fail = !SucceedsAtExtreme(function, type, arguments, false) ||
                        !SucceedsAtExtreme(function, type, arguments, true);
  }
  return std::make_shared<Expression>(
      Expression{.kind = ExpressionKind::kCall,
                 .type = type,
                 .arguments = std::move(arguments),
                 .function = std::make_shared<BoundFunction>(std::move(function)),
                 .position = at});
}

std::string Describe(std::string_view text) {
  const size_t shown = SkipCharacters(text, 0, kMostCharactersShown);
  return "'" + std::string(text.substr(0, shown)) + (shown < text.size() ? "...'" : "'");
}

std::string Describe(const Value& value) {
  const bool bare = value.type().IsNumber() || value.type().id == TypeId::kBoolean;
  return bare || value.is_null() ? ToString(value) : Describe(ToString(value));
}

}  // namespace drumlin
