#include "exec/scan/inversion.h"

#include <algorithm>

#include "core/error.h"
#include "exec/scan/passing_range.h"
#include "functions/builder.h"
#include "functions/evaluator.h"
#include "functions/monotone_argument.h"

namespace drumlin {
namespace {

// To evaluate so many values at once costs little more than one.
constexpr Int128 kProbes = 64;

struct Monotone {
  ExpressionPtr function;
  ExpressionPtr column;
  int slope = 1;  // Or -1.
};

std::optional<Monotone> AsMonotone(const ExpressionPtr& function) {
  Monotone result{function, function};
  while (result.column->kind == ExpressionKind::kCall) {
    const Expression& call = *result.column;
    const std::optional<size_t> varying = MonotoneArgument(call);
    if (!varying) return std::nullopt;
    if (call.function->monotonicity[*varying] == Monotonicity::kDecreasing) {
      result.slope = -result.slope;
    }
    result.column = call.arguments[*varying];
  }
  const bool is_usable = result.column != function &&
                         result.column->kind == ExpressionKind::kColumn &&
                         result.column->type.lane() == Lane::kInt64;
  return is_usable ? std::optional(result) : std::nullopt;
}

// Nothing if it fails or is NULL for one.
std::optional<Column> ValuesAt(const Monotone& monotone, std::span<const Int128> places) {
  Column values(monotone.column->type);
  for (const Int128 place : places) values.Append(static_cast<int64_t>(place));
  std::optional<Column> results =
      TryEvaluateOver(monotone.function, monotone.column->column, values);
  if (results && results->CountNulls() > 0) results.reset();
  return results;
}

// The first value from `begin` on at which the function has passed `target`, or with `or_equal`,
// reached it. `end` if there is none before that.
Int128 FirstPast(const Monotone& monotone, const Value& target, bool or_equal, Int128 begin,
                 Int128 end) {
  while (begin < end) {
    const Int128 step = (end - begin + kProbes - 1) / kProbes;
    std::vector<Int128> places;
    for (Int128 place = begin; place < end; place += step) places.push_back(place);
    const std::optional<Column> values = ValuesAt(monotone, places);
    Invariant(values.has_value(), "a monotone function succeeds between two values where it does");
    for (size_t i = 0; i < places.size(); ++i) {
      if (Compare(values->GetValue(i), target) * monotone.slope >= (or_equal ? 0 : 1)) {
        end = places[i];
        break;
      }
      begin = places[i] + 1;
    }
  }
  return end;
}

ExpressionPtr InvertComparison(const ExpressionPtr& comparison, const ZoneMap& zones,
                               std::span<const size_t> partitions) {
  using enum CompareOp;
  const ExpressionPtr& constant = comparison->arguments[1];
  const std::optional<Monotone> monotone = AsMonotone(comparison->arguments[0]);
  if (!monotone || !IsConstant(constant) || constant->value.is_null()) return comparison;
  const ExpressionPtr& column = monotone->column;
  const ValueRange range = RangeOver(column, zones, partitions);
  if (range.min.is_null() || range.max.is_null()) return comparison;
  const Int128 min = range.min.exact();
  const Int128 max = range.max.exact();
  if (!ValuesAt(*monotone, std::array{min, max})) return comparison;

  const CompareOp op = monotone->slope > 0 ? comparison->op : Mirror(comparison->op);
  PassingRange<Int128> values{min, max + 1};
  values.Narrow(op, [&](bool or_equal) {
    return FirstPast(*monotone, constant->value, or_equal, values.begin, values.end);
  });
  const auto against = [&](CompareOp test, Int128 bound) {
    return MakeCompare(test, column, MakeConstant(Value::Exact(column->type, bound)));
  };
  const ExpressionPtr inside =
      values.begin == values.end
          ? against(kLess, min)
          : MakeAnd({against(kGreaterEqual, values.begin), against(kLessEqual, values.end - 1)});
  return op == kNotEqual ? MakeNot(inside) : inside;
}

}  // namespace

ExpressionPtr InvertComparisons(const ExpressionPtr& predicate, const ZoneMap& zones,
                                std::span<const size_t> partitions) {
  if (predicate->kind == ExpressionKind::kCompare)
    return InvertComparison(predicate, zones, partitions);
  const bool is_and = predicate->kind == ExpressionKind::kAnd;
  if (!is_and && predicate->kind != ExpressionKind::kOr) return predicate;
  std::vector<ExpressionPtr> terms = predicate->arguments;
  for (ExpressionPtr& term : terms) term = InvertComparisons(term, zones, partitions);
  if (terms == predicate->arguments) return predicate;
  return is_and ? MakeAnd(std::move(terms)) : MakeOr(std::move(terms));
}

}  // namespace drumlin
