#include "planner/optimizer/optimizer.h"

#include "planner/name_columns.h"
#include "planner/optimizer/deferral.h"
#include "planner/plan_builder.h"

namespace drumlin {

PlanPtr Optimize(const PlanPtr& plan) {
  const PlanPtr ordered = OrderJoins(PushFiltersDown(IgnoreCaseOfNames(plan)));
  return WithSchema(Simplify(DeferFailures(ordered)), plan->schema);
}

}  // namespace drumlin
