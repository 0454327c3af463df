#include "planner/optimizer/deferral.h"

#include <algorithm>

#include "functions/builder.h"
#include "planner/optimizer/failure_proof.h"
#include "planner/optimizer/merging.h"
#include "planner/plan_builder.h"
#include "planner/substitution.h"

namespace drumlin {
namespace {

using Columns = std::vector<ExpressionPtr>;

// The left input of a join, as a plan and the work that is left for later.
struct Parted {
  // Has the input's columns in their places, with NULL for the deferred ones, and then more.
  PlanPtr plan;
  // The input's columns, over `plan`.
  Columns columns;
};

Parted PartProjection(const PlanPtr& plan, const ColumnList& read, bool is_padded) {
  Columns below = std::get<ProjectPlan>(plan->step).columns;
  const size_t width = below.size();
  const Schema& source = plan->inputs[0]->schema;
  // A padded row lacks this TRUE, and must give NULL whatever the expression makes of NULLs.
  const ExpressionPtr is_present = MakeColumn(width + source.size(), Type::Boolean(), "present");
  Parted parted{plan, AllColumnsOf(plan->schema)};
  bool defers = false;
  for (size_t i = 0; i < width; ++i) {
    if (std::ranges::binary_search(read, i) || IsVolatile(*below[i]) ||
        !CanFailOn(below[i], plan->inputs)) {
      continue;
    }
    const ExpressionPtr null = MakeConstant(Value::Null(below[i]->type));
    const ExpressionPtr value = ShiftColumns(std::exchange(below[i], null), 0, width);
    parted.columns[i] = is_padded ? MakeCase({is_present, value, null}) : value;
    defers = true;
  }
  if (!defers) return parted;
  std::ranges::copy(AllColumnsOf(source), std::back_inserter(below));
  below.push_back(MakeConstant(Value::Boolean(true)));
  std::vector<std::string> names = NamesOf(plan->schema);
  std::ranges::copy(NamesOf(source), std::back_inserter(names));
  names.push_back(is_present->name);
  parted.plan = MakeProjection(plan->inputs[0], std::move(below), names);
  return parted;
}

// The columns `read` stay where they are.
Parted Part(const PlanPtr& plan, const ColumnList& read, bool is_padded) {
  if (std::holds_alternative<FilterPlan>(plan->step)) {
    Parted parted = Part(plan->inputs[0], ColumnsRead(*plan, read), is_padded);
    parted.plan = parted.plan == plan->inputs[0] ? plan : MakeRowSelection(plan->step, parted.plan);
    return parted;
  }
  const auto* project = std::get_if<ProjectPlan>(&plan->step);
  if (project == nullptr) return {plan, AllColumnsOf(plan->schema)};
  const Parted input = Part(plan->inputs[0], ColumnsRead(*plan, read), /*is_padded=*/false);
  const auto fits = [&](const ExpressionPtr& column) { return StaysSmall(*column, input.columns); };
  if (input.plan == plan->inputs[0] || !std::ranges::all_of(project->columns, fits)) {
    return PartProjection(plan, read, is_padded);
  }
  Columns columns = project->columns;
  for (ExpressionPtr& column : columns) column = Substitute(column, input.columns);
  return PartProjection(MakePlan(ProjectPlan{std::move(columns)}, {input.plan}, plan->schema), read,
                        is_padded);
}

PlanPtr DeferPastJoin(const PlanPtr& plan, JoinPlan step) {
  using enum JoinKind;
  const JoinKind kind = step.kind;
  const Parted left =
      Part(plan->inputs[0], ColumnsRead(*plan, {}), kind == kRight || kind == kFull);
  if (left.plan == plan->inputs[0]) return plan;

  const size_t old_width = left.columns.size();
  const size_t width = left.plan->schema.size();
  if (step.condition != nullptr) {
    step.condition = ReplaceColumns(step.condition, [&](const Expression& column) {
      const size_t shift = column.column < old_width ? 0 : width - old_width;
      return MakeColumn(column.column + shift, column.type, column.name);
    });
  }
  PlanPtr join = MakeJoin(left.plan, plan->inputs[1], std::move(step));
  Columns columns = left.columns;
  for (size_t i = width; i < join->schema.size(); ++i) columns.push_back(ColumnOf(join->schema, i));
  return MakeProjection(std::move(join), std::move(columns), NamesOf(plan->schema));
}

}  // namespace

PlanPtr DeferFailures(const PlanPtr& plan) {
  const PlanPtr rewritten = RewriteInputs(plan, DeferFailures);
  const auto* join = std::get_if<JoinPlan>(&rewritten->step);
  return join != nullptr ? DeferPastJoin(rewritten, *join) : rewritten;
}

}  // namespace drumlin
