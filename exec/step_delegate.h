// How a query's steps are started, and how some are left to run elsewhere, as on a cluster.
#pragma once

#include <functional>
#include <string>

#include "exec/operator.h"

namespace drumlin {

// One thread at a time.
class StepDelegate {
 public:
  virtual ~StepDelegate() = default;

  // An operator that stands for `plan` and all below it, or null if the step is to run as usual.
  // `options` outlive the operator.
  virtual OperatorPtr Start(const Plan& plan, const ExecutionOptions& options) = 0;

  // Where the step runs and why, for EXPLAIN: "on the client: ...".
  virtual std::string PlaceOf(const Plan& plan) const = 0;
};

// The operator of one step, over running inputs.
OperatorPtr StartStep(const Plan& plan, const ExecutionOptions& options, Inputs inputs);

// The operators of `plan`, which is a part of `query`, and of all below it. `options_of` is asked
// about each step before its inputs, and what it gives must outlive them.
using OptionsOfStep = std::function<const ExecutionOptions&(const Plan&)>;
OperatorPtr StartSteps(const Plan& plan, const Plan& query, const OptionsOfStep& options_of);

}  // namespace drumlin
