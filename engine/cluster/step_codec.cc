#include "engine/cluster/step_codec.h"

#include <algorithm>
#include <array>

#include "engine/cluster/expression_codec.h"
#include "engine/cluster/row_codec.h"
#include "functions/rebinding.h"
#include "planner/join_kind.h"
#include "planner/plan_builder.h"

namespace drumlin {
namespace {

// The numbers are sent to workers.
enum class StepKind : uint8_t { kFilter = 0, kProject = 1, kJoin = 2, kAggregate = 3, kSort = 4 };

void Put(const FilterPlan& filter, const Plan& /*plan*/, Buffer& out) {
  PutFixed(StepKind::kFilter, out);
  PutExpression(filter.condition, out);
}

void Put(const ProjectPlan& project, const Plan& /*plan*/, Buffer& out) {
  PutFixed(StepKind::kProject, out);
  PutExpressions(project.columns, out);
}

void Put(const JoinPlan& join, const Plan& plan, Buffer& out) {
  PutFixed(StepKind::kJoin, out);
  PutSchema(plan.inputs[1]->schema, out);
  PutFixed(join.kind, out);
  PutFlag(join.mark_as_in, out);
  PutVarint(join.keys.size(), out);
  for (const JoinKey& key : join.keys) {
    PutExpression(key.left, out);
    PutExpression(key.right, out);
    PutFlag(key.nulls_match, out);
  }
  PutExpression(join.condition, out);
}

void Put(const AggregatePlan& aggregate, const Plan& /*plan*/, Buffer& out) {
  PutFixed(StepKind::kAggregate, out);
  PutExpressions(aggregate.keys, out);
  PutVarint(aggregate.aggregates.size(), out);
  for (const AggregateCall& call : aggregate.aggregates) {
    PutText(NameOf(call), out);
    PutExpressions(call.arguments, out);
    PutFlag(call.distinct, out);
    PutValues(call.parameters, out);
  }
}

void Put(const SortPlan& sort, const Plan& /*plan*/, Buffer& out) {
  PutFixed(StepKind::kSort, out);
  PutVarint(sort.keys.size(), out);
  for (const SortKey& key : sort.keys) {
    PutVarint(key.column, out);
    PutFlag(key.descending, out);
    PutFlag(key.nulls_first, out);
  }
  PutVarint(sort.limit.value_or(UINT64_MAX), out);
}

void Put(const auto& /*step*/, const Plan& /*plan*/, Buffer& /*out*/) {
  Invariant(false, "only steps that a worker can run are sent");
}

ExpressionPtr ReadCondition(WireReader& in, const Schema& input) {
  ExpressionPtr condition = ReadExpression(in, input);
  RequireWellFormed(condition == nullptr || condition->type == Type::Boolean(),
                    "a condition is not BOOLEAN");
  return condition;
}

PlanPtr ReadFilter(WireReader& in, PlanPtr input) {
  const FilterPlan filter{ReadCondition(in, input->schema)};
  RequireWellFormed(filter.condition != nullptr, "a filter has no condition");
  return MakeRowSelection(filter, std::move(input));
}

PlanPtr ReadProject(WireReader& in, PlanPtr input) {
  std::vector<ExpressionPtr> columns = ReadExpressions(in, input->schema);
  const std::vector<std::string> no_names(columns.size());
  return MakeProjection(std::move(input), std::move(columns), no_names);
}

PlanPtr ReadJoin(WireReader& in, PlanPtr left) {
  PlanPtr right = PlaceholderOf(ReadValidSchema(in));
  JoinPlan join{.kind = ReadEnum(in, JoinKind::kMark), .mark_as_in = ReadFlag(in)};
  join.keys.resize(ReadCount(in));
  for (JoinKey& key : join.keys) {
    key = {ReadExpression(in, left->schema), ReadExpression(in, right->schema), ReadFlag(in)};
    RequireWellFormed(key.left && key.right && key.left->type.lane() == key.right->type.lane(),
                      "the keys of a join do not fit together");
  }
  Schema both = left->schema;
  both.insert(both.end(), right->schema.begin(), right->schema.end());
  join.condition = ReadCondition(in, both);
  const bool may_be_in = join.kind == JoinKind::kMark && join.keys.size() == 1;
  RequireWellFormed(!KeepsUnmatchedRight(join.kind) && (may_be_in || !join.mark_as_in),
                    "a worker cannot run such a join");
  return MakeJoin(std::move(left), std::move(right), std::move(join));
}

AggregateCall ReadCall(WireReader& in, const Schema& input) {
  const std::string name = ReadText(in);
  std::vector<ExpressionPtr> arguments = ReadExpressions(in, input);
  const bool distinct = ReadFlag(in);
  const std::vector<Value> parameters = ReadValues(in);
  std::optional<AggregateCall> call;
  try {
    call = RebindAggregate(name, std::move(arguments), distinct, parameters);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kBinding) throw;
  }
  if (!call) FailMalformedTask("it calls no aggregate that a worker has");
  return *std::move(call);
}

PlanPtr ReadAggregate(WireReader& in, PlanPtr input) {
  AggregatePlan aggregate{.keys = ReadExpressions(in, input->schema)};
  for (size_t left = ReadCount(in); left > 0; --left) {
    aggregate.aggregates.push_back(ReadCall(in, input->schema));
  }
  return MakeAggregation(std::move(input), std::move(aggregate));
}

PlanPtr ReadSort(WireReader& in, PlanPtr input) {
  SortPlan sort{.keys = std::vector<SortKey>(ReadCount(in))};
  for (SortKey& key : sort.keys) {
    key = {ReadIndex(in, input->schema.size()), ReadFlag(in), ReadFlag(in)};
  }
  RequireWellFormed(!sort.keys.empty(), "a sort has no key");
  sort.limit = in.Varint();
  return MakeRowSelection(std::move(sort), std::move(input));
}

}  // namespace

void PutStep(const Plan& plan, Buffer& out) {
  std::visit([&](const auto& step) { Put(step, plan, out); }, plan.step);
}

PlanPtr ReadStep(WireReader& in, PlanPtr input) {
  constexpr std::array kReaders = {ReadFilter, ReadProject, ReadJoin, ReadAggregate, ReadSort};
  return kReaders[static_cast<size_t>(ReadEnum(in, StepKind::kSort))](in, std::move(input));
}

PlanPtr PlaceholderOf(Schema schema) { return MakePlan(ValuesPlan{}, {}, std::move(schema)); }

std::vector<ExpressionPtr> ExpressionsOf(const Plan& plan) {
  std::vector<ExpressionPtr> all;
  if (const auto* scan = std::get_if<ScanPlan>(&plan.step)) {
    all = {scan->filter};
  } else if (const auto* filter = std::get_if<FilterPlan>(&plan.step)) {
    all = {filter->condition};
  } else if (const auto* project = std::get_if<ProjectPlan>(&plan.step)) {
    all = project->columns;
  } else if (const auto* join = std::get_if<JoinPlan>(&plan.step)) {
    all = {join->condition};
    for (const JoinKey& key : join->keys) all.insert(all.end(), {key.left, key.right});
  } else if (const auto* aggregate = std::get_if<AggregatePlan>(&plan.step)) {
    all = aggregate->keys;
    for (const AggregateCall& call : aggregate->aggregates) {
      all.insert(all.end(), call.arguments.begin(), call.arguments.end());
    }
  }
  std::erase(all, nullptr);
  return all;
}

bool CanSend(const Plan& plan) {
  if (const auto* scan = std::get_if<ScanPlan>(&plan.step)) {
    return CanSend(scan->filter, plan.schema);
  }
  Buffer bytes;
  PutStep(plan, bytes);
  return CanRead(bytes, [&](WireReader& in) { ReadStep(in, plan.inputs[0]); });
}

}  // namespace drumlin
