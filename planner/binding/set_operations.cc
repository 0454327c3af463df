#include "planner/binding/set_operations.h"

#include <algorithm>

#include "core/error.h"
#include "core/stack_room.h"
#include "planner/plan_extent.h"

namespace drumlin {
namespace {

using enum syntax::SetOperator;

std::string NameOf(const syntax::SetOperation& operation) {
  std::string name = operation.op == kExcept ? "EXCEPT" : "INTERSECT";
  if (operation.op == kUnion) name = "UNION";
  return operation.all ? name + " ALL" : name;
}

// A constant where the plan shows one, since a literal converts more freely than a column.
ExpressionPtr TypicalValue(const Plan& plan, size_t column) {
  const auto* project = std::get_if<ProjectPlan>(&plan.step);
  return project != nullptr && IsConstant(project->columns[column]) ? project->columns[column]
                                                                    : ColumnOf(plan.schema, column);
}

// Converts `arms` to the schema that it gives.
Schema Unify(const syntax::SetOperation& operation, std::vector<PlanPtr>& arms) {
  Schema schema = arms.front()->schema;
  std::vector<ExpressionPtr> values(arms.size());
  for (size_t column = 0; column < schema.size(); ++column) {
    for (size_t arm = 0; arm < arms.size(); ++arm) values[arm] = TypicalValue(*arms[arm], column);
    schema[column].type =
        CommonTypeOf(values, NameOf(operation), column, operation.arms[1]->position);
  }
  const std::vector<std::string> names = NamesOf(schema);
  for (size_t arm = 0; arm < arms.size(); ++arm) {
    if (std::ranges::equal(arms[arm]->schema, schema, {}, &Field::type, &Field::type)) continue;
    std::vector<ExpressionPtr> columns = AllColumnsOf(arms[arm]->schema);
    for (size_t column = 0; column < schema.size(); ++column) {
      columns[column] = MakeCast(columns[column], schema[column].type, CastMode::kExplicit,
                                 operation.arms[arm]->position);
    }
    arms[arm] = MakeProjection(arms[arm], std::move(columns), names);
  }
  return schema;
}

// Numbers the copies of each row, so that a join pairs them off one to one.
PlanPtr NumberCopies(const PlanPtr& plan) {
  const WindowCall number = MakeWindowCall("row_number", {}, {.has_order = true});
  return MakeWindow(plan, {FirstColumns(plan->schema.size()), {}, {number}});
}

// The rows of `left` that are, or are not, in `right`.
PlanPtr Compared(JoinKind kind, const PlanPtr& left, const PlanPtr& right) {
  JoinPlan step{kind};
  for (size_t i = 0; i < left->schema.size(); ++i) {
    if (left->schema[i].type == Type::Null()) continue;
    step.keys.push_back({ColumnOf(left->schema, i), ColumnOf(right->schema, i), true});
  }
  return MakeJoin(left, right, std::move(step));
}

}  // namespace

PlanPtr BindSetOperation(const syntax::SetOperation& operation, QueryBinder& queries) {
  std::vector<PlanPtr> arms;
  for (const syntax::QueryPtr& arm : operation.arms) {
    arms.push_back(queries.Bind(*arm));
    if (arms.back()->schema.size() != arms.front()->schema.size()) {
      FailAt(arm->position, ErrorKind::kBinding, "this part of the {} has {}, but the first has {}",
             NameOf(operation), CountOf(arms.back()->schema.size(), "column"),
             arms.front()->schema.size());
    }
  }
  const Schema schema = Unify(operation, arms);
  PlanPtr plan = arms.front();
  if (operation.op == kUnion) {
    plan = MakePlan(UnionAllPlan{}, std::move(arms), schema);
  } else {
    CheckPlanHeight(arms.size(), operation.arms.back()->position);
    RequireStack(arms.size(), operation.arms.back()->position);
    const JoinKind kind = operation.op == kExcept ? JoinKind::kAnti : JoinKind::kSemi;
    for (const PlanPtr& arm : std::span(arms).subspan(1)) {
      plan = operation.all ? MakeProjection(Compared(kind, NumberCopies(plan), NumberCopies(arm)),
                                            AllColumnsOf(schema))
                           : Compared(kind, plan, arm);
    }
  }
  return operation.all ? plan : MakeAggregation(plan, {AllColumnsOf(schema), {}});
}

}  // namespace drumlin
