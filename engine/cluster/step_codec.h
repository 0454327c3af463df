// One step of a plan as bytes, without its inputs: a filter, a projection, a join, an aggregation
// or a sort. Stateless.
#pragma once

#include "planner/plan.h"
#include "storage/wire.h"

namespace drumlin {

void PutStep(const Plan& plan, Buffer& out);
// Over `input`. A join's right input is a PlaceholderOf its schema. Throws kCorruption.
PlanPtr ReadStep(WireReader& in, PlanPtr input);

// Stands for rows that come from elsewhere.
PlanPtr PlaceholderOf(Schema schema);

// All that the step evaluates. None is null.
std::vector<ExpressionPtr> ExpressionsOf(const Plan& plan);

// Whether a worker would read the same back: of a scan, its filter.
bool CanSend(const Plan& plan);

}  // namespace drumlin
