// Moves the computed columns that can fail above the joins that stream them. A join reads a column
// for every left row that it spills or pairs up, and a row that it then drops must raise no error.
// Those of a right input stay, to be computed once for all of a row's matches. Stateless.
#pragma once

#include "planner/plan.h"

namespace drumlin {

// A column that the join itself reads stays below it. The plan has unread columns until Simplify.
PlanPtr DeferFailures(const PlanPtr& plan);

}  // namespace drumlin
