#include "planner/optimizer/failure_proof.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "functions/evaluator.h"
#include "functions/monotone_argument.h"
#include "planner/plan_builder.h"
#include "planner/pruning.h"
#include "planner/substitution.h"

namespace drumlin {
namespace {

// Two values, in either order, between which lie all that are not NULL. Empty if unknown.
using Ends = std::optional<std::array<Value, 2>>;

Ends EndsOfColumn(size_t column, std::span<const PlanPtr> inputs) {
  for (; column >= inputs.front()->schema.size(); inputs = inputs.subspan(1)) {
    column -= inputs.front()->schema.size();
  }
  const Plan& plan = *inputs.front();
  if (const auto* scan = std::get_if<ScanPlan>(&plan.step)) {
    const ZoneMap& zones = scan->table->zones();
    const ValueRange range =
        RangeOver(ColumnOf(plan.schema, column), zones, FirstColumns(zones.size()));
    return range.min.is_null() || range.max.is_null() ? Ends() : std::array{range.min, range.max};
  }
  if (const auto* project = std::get_if<ProjectPlan>(&plan.step)) {
    const ExpressionPtr& source = project->columns[column];
    return IsColumn(source) ? EndsOfColumn(source->column, plan.inputs) : Ends();
  }
  const auto* join = std::get_if<JoinPlan>(&plan.step);
  const bool is_passed_on =
      join != nullptr && (GivesRightColumns(join->kind) || column < plan.inputs[0]->schema.size());
  return is_passed_on ? EndsOfColumn(column, plan.inputs) : Ends();
}

// Known only if it cannot fail. A monotonic call that succeeds at both ends succeeds between them.
Ends EndsOf(const ExpressionPtr& expression, std::span<const PlanPtr> inputs) {
  if (IsColumn(expression)) return EndsOfColumn(expression->column, inputs);
  if (expression->kind != ExpressionKind::kCall) return {};
  const std::optional<size_t> varying = MonotoneArgument(*expression);
  if (!varying) return {};
  Ends ends = EndsOf(expression->arguments[*varying], inputs);
  if (!ends) return {};
  for (Value& end : *ends) {
    const auto call = std::make_shared<Expression>(*expression);
    call->arguments[*varying] = MakeConstant(end);
    try {
      end = EvaluateConstant(call);
    } catch (const Error&) {
      return {};
    }
    if (end.is_null()) return {};
  }
  return ends;
}

}  // namespace

bool CanFailOn(const ExpressionPtr& expression, std::span<const PlanPtr> inputs) {
  if (expression->kind == ExpressionKind::kCall && expression->function->can_fail) {
    return !EndsOf(expression, inputs);
  }
  return std::ranges::any_of(expression->arguments, [&](const ExpressionPtr& argument) {
    return CanFailOn(argument, inputs);
  });
}

}  // namespace drumlin
