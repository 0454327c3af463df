#include "exec/query.h"

#include "exec/batch_stream.h"
#include "exec/scan/scan.h"

namespace drumlin {
namespace {

OperatorPtr Start(const Plan& plan, const Plan& query, const ExecutionOptions& options) {
  Inputs inputs;
  for (const PlanPtr& input : plan.inputs) inputs.push_back(Start(*input, query, options));
  OperatorPtr started = std::visit(
      [&](const auto& step) { return NewOperator(step, plan, options, std::move(inputs)); },
      plan.step);
  if (plan.inputs.empty() && started->AsScan() != nullptr) started->AsScan()->Foresee(query);
  return started;
}

}  // namespace

struct Query::State {
  State(PlanPtr query_plan, const ExecutionOptions& query_options)
      : plan(std::move(query_plan)), options(query_options) {}

  PlanPtr plan;
  ExecutionOptions options;
  OperatorPtr root = Start(*plan, *plan, options);
  BatchStream stream{*root};
};

Query::Query(PlanPtr plan, const ExecutionOptions& options)
    : state_(std::make_unique<State>(std::move(plan), options)) {}

Query::~Query() = default;

std::optional<Batch> Query::Next() {
  CheckNotCancelled(state_->options);
  return state_->stream.Next();
}

QueryProfile Query::Profile() const {
  QueryProfile profile;
  state_->root->AddTo(profile);
  return profile;
}

}  // namespace drumlin
