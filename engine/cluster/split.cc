#include "engine/cluster/split.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/cluster/chain.h"
#include "engine/cluster/portable_table.h"
#include "engine/cluster/step_codec.h"
#include "exec/aggregate/common_partials.h"
#include "exec/sort/top_k.h"
#include "planner/join_kind.h"

namespace drumlin {
namespace {

// Every task builds its own hash table of a right side, and the client holds one besides the rows.
constexpr uint64_t kMaxBroadcastBytes = uint64_t{64} << 20;
constexpr uint64_t kLimitPerBroadcastByte = 16;
// Merging this many groups from every task takes the client about as long as one more round of
// tasks would.
constexpr double kMaxMergedGroups = 16384;
constexpr uint64_t kGuessedStringBytes = 32;

constexpr std::string_view kInputOnClient = "its input is there";

PlanPtr UnshareBelow(const PlanPtr& plan, std::unordered_set<const Plan*>& seen) {
  const bool is_new = seen.insert(plan.get()).second;
  std::vector<PlanPtr> inputs;
  for (const PlanPtr& input : plan->inputs) inputs.push_back(UnshareBelow(input, seen));
  if (is_new && inputs == plan->inputs) return plan;
  return MakePlan(plan->step, std::move(inputs), plan->schema);
}

// The inputs whose rows stream through it.
std::span<const PlanPtr> StreamedInputs(const Plan& plan) {
  return std::span(plan.inputs).first(Is<JoinPlan>(plan) ? 1 : plan.inputs.size());
}

bool FollowsExchange(const Plan& plan) {
  const auto follows = [](const PlanPtr& input) { return FollowsExchange(*input); };
  return Is<AggregatePlan>(plan) || std::ranges::any_of(StreamedInputs(plan), follows);
}

// Whether computing these columns of a stream can raise an error.
bool ColumnsCanFail(const Plan& plan, const ColumnList& columns) {
  if (columns.empty() || Is<AggregatePlan>(plan)) return false;
  if (const auto* project = std::get_if<ProjectPlan>(&plan.step)) {
    const auto can_fail = [&](size_t column) { return CanFail(*project->columns[column]); };
    if (std::ranges::any_of(columns, can_fail)) return true;
  }
  return std::ranges::any_of(StreamedInputs(plan), [&](const PlanPtr& input) {
    return ColumnsCanFail(*input, ColumnsRead(plan, columns));
  });
}

std::string ObstacleOfExpressions(const Plan& plan) {
  const auto is_volatile = [](const ExpressionPtr& each) { return IsVolatile(*each); };
  if (std::ranges::any_of(ExpressionsOf(plan), is_volatile)) {
    return "it calls a volatile function, whose values a retried task would change";
  }
  return CanSend(plan) ? "" : "it has an expression that cannot be sent";
}

// How the client uses that input of a step that it runs.
Fragment UseOfInput(const Plan& plan, const Fragment& use, size_t input) {
  // An aggregation computes all its aggregates.
  const ColumnList outputs =
      Is<AggregatePlan>(plan) ? FirstColumns(plan.schema.size()) : use.columns;
  const bool holds_input = Is<SortPlan>(plan) || Is<LimitPlan>(plan) || Is<WindowPlan>(plan) ||
                           (Is<JoinPlan>(plan) && input == 1);
  Fragment below{.columns = ColumnsRead(plan, outputs, input),
                 .reads_every_row = holds_input || (Is<UnionAllPlan>(plan) && use.reads_every_row)};
  if (const auto* limit = std::get_if<LimitPlan>(&plan.step); limit != nullptr && limit->limit) {
    below.max_rows = limit->offset + std::min(*limit->limit, UINT64_MAX - limit->offset);
  }
  if (const auto* sort = std::get_if<SortPlan>(&plan.step); sort != nullptr && IsTopK(*sort)) {
    below.top_k = &plan;
  }
  return below;
}

}  // namespace

PlanPtr Unshare(const PlanPtr& plan) {
  std::unordered_set<const Plan*> seen;
  return UnshareBelow(plan, seen);
}

uint64_t GuessRowBytes(const Schema& schema) {
  uint64_t bytes = 1;
  for (const Field& field : schema) {
    bytes += field.type.IsString() ? kGuessedStringBytes : BytesPerValue(field.type.lane());
  }
  return bytes;
}

Split::Split(PlanPtr plan, uint64_t memory_bytes)
    : plan_(std::move(plan)),
      max_broadcast_bytes_(std::min(kMaxBroadcastBytes, memory_bytes / kLimitPerBroadcastByte)) {
  Place(plan_, {.columns = FirstColumns(plan_->schema.size())});
}

const Fragment* Split::FragmentAt(const Plan& plan) const {
  const auto found = fragments_.find(&plan);
  return found == fragments_.end() ? nullptr : &found->second.second;
}

void Split::KeepOnClient(const Plan& fragment, const Plan& join) {
  large_joins_.insert(&join);
  obstacles_.clear();
  const auto [plan, use] = std::move(fragments_.extract(&fragment).mapped());
  Place(plan, use);
}

const std::string& Split::Obstacle(const PlanPtr& plan) {
  if (const auto known = obstacles_.find(plan.get()); known != obstacles_.end()) {
    return known->second;
  }
  std::string obstacle = FindObstacle(plan);
  return obstacles_[plan.get()] = std::move(obstacle);
}

std::string Split::FindObstacle(const PlanPtr& plan) {
  if (Is<ValuesPlan>(*plan)) return "it reads no table";
  if (Is<WindowPlan>(*plan)) return "a window needs its rows in one place";
  if (Is<SortPlan>(*plan)) return "a sort needs its rows in one place";
  if (Is<LimitPlan>(*plan)) return "it counts rows in order";
  if (const auto* scan = std::get_if<ScanPlan>(&plan->step); scan && !IsPortable(*scan->table)) {
    return "it reads more than the files of a table";
  }
  for (const PlanPtr& input : StreamedInputs(*plan)) {
    if (!Obstacle(input).empty()) return std::string(kInputOnClient);
  }
  if (Is<UnionAllPlan>(*plan)) return "";
  if (const auto* join = std::get_if<JoinPlan>(&plan->step)) {
    if (std::string obstacle = ObstacleOfJoin(*plan, *join); !obstacle.empty()) return obstacle;
  }
  std::string obstacle = ObstacleOfExpressions(*plan);
  const auto* aggregate = std::get_if<AggregatePlan>(&plan->step);
  if (aggregate == nullptr || !obstacle.empty()) return obstacle;
  const GroupRoute& route = routes_[plan.get()] = ChooseRoute(plan, *aggregate);
  return route.kind == GroupRoute::Kind::kGroupsExchanged ? "" : "it is finished there";
}

std::string Split::ObstacleOfJoin(const Plan& plan, const JoinPlan& join) {
  if (KeepsUnmatchedRight(join.kind)) return "it must know which right rows matched on any worker";
  if (FollowsExchange(*plan.inputs[0])) return "its left side is the outcome of an exchange";
  const PlanPtr& right = plan.inputs[1];
  const double bytes =
      estimates_.SizeOf(right).rows * static_cast<double>(GuessRowBytes(right->schema));
  if (!large_joins_.contains(&plan) && bytes <= static_cast<double>(max_broadcast_bytes_))
    return "";
  return fmt::format("its right side {} over the {} bytes that may be broadcast",
                     large_joins_.contains(&plan) ? "proved to be" : "is likely to be",
                     max_broadcast_bytes_);
}

GroupRoute Split::ChooseRoute(const PlanPtr& plan, const AggregatePlan& aggregate) {
  const PlanPtr& input = plan->inputs[0];
  const double rows = estimates_.SizeOf(input).rows;
  const double groups = estimates_.SizeOf(plan).rows;
  const bool keeps_values = KeepsValues(aggregate);
  GroupRoute route{.entries = keeps_values ? rows : groups};
  for (const AggregateCall& call : aggregate.aggregates) {
    if (!call.distinct) continue;
    double values = groups;
    for (const ExpressionPtr& argument : call.arguments)
      values *= estimates_.DomainOf(input, argument);
    route = {GroupRoute::Kind::kValuesExchanged, route.entries + std::min(values, rows)};
  }
  if (!aggregate.keys.empty() && (keeps_values || groups > kMaxMergedGroups)) {
    route.kind = GroupRoute::Kind::kGroupsExchanged;
  }
  return route;
}

void Split::Place(const PlanPtr& plan, const Fragment& use) {
  std::string reason = Obstacle(plan);
  if (reason.empty() && !use.reads_every_row && ColumnsCanFail(*plan, use.columns)) {
    reason = "a column can fail, and only the rows that the step above reads may raise its error";
  }
  const bool is_merged = routes_.contains(plan.get()) && Obstacle(plan->inputs[0]).empty();
  if (reason.empty() || is_merged) {
    fragments_[plan.get()] = {plan, use};
    PlaceOnWorkers(plan);
    return;
  }
  reasons_[plan.get()] = std::move(reason);
  for (size_t i = 0; i < plan->inputs.size(); ++i) {
    // The right side of a join that was to be broadcast has begun, and stays as it is.
    const PlanPtr& input = plan->inputs[i];
    if (fragments_.contains(input.get()) || reasons_.contains(input.get())) continue;
    Place(input, UseOfInput(*plan, use, i));
  }
}

void Split::PlaceOnWorkers(const PlanPtr& plan) {
  for (const PlanPtr& input : StreamedInputs(*plan)) PlaceOnWorkers(input);
  if (!Is<JoinPlan>(*plan)) return;
  const PlanPtr& right = plan->inputs[1];
  if (fragments_.contains(right.get()) || reasons_.contains(right.get())) return;
  Place(right, {.columns = FirstColumns(right->schema.size())});
}

std::string Split::PlaceOnWorkersOf(const Plan& plan) const {
  if (Is<JoinPlan>(plan)) return "on the workers, to which its right side is broadcast";
  if (!Is<AggregatePlan>(plan)) return "on the workers";
  const GroupRoute::Kind kind = RouteOf(plan).kind;
  if (kind == GroupRoute::Kind::kGroupsExchanged) {
    return "on the workers, which exchange the groups by hash and finish them";
  }
  if (kind == GroupRoute::Kind::kValuesExchanged) {
    return "on the workers, which exchange DISTINCT values by hash; the client finishes it";
  }
  if (KeepsValues(std::get<AggregatePlan>(plan.step))) {
    return "on the workers, which collect the values; the client finishes it";
  }
  return "on the workers, whose states are merged in a tree; the client finishes it";
}

std::string Split::PlaceOf(const Plan& plan) const {
  const auto reason = reasons_.find(&plan);
  if (reason == reasons_.end()) return PlaceOnWorkersOf(plan);
  const Fragment* below = plan.inputs.empty() ? nullptr : FragmentAt(*plan.inputs[0]);
  const auto route = below == nullptr ? routes_.end() : routes_.find(plan.inputs[0].get());
  const bool streams =
      below != nullptr &&
      (route == routes_.end() || route->second.kind == GroupRoute::Kind::kGroupsExchanged);
  if (streams && below->top_k != nullptr) {
    return "on the workers for each task's rows, and on the client for the first of those";
  }
  if (streams && below->max_rows != UINT64_MAX) {
    return "on the client, and each task stops once it has enough rows";
  }
  return "on the client: " + reason->second;
}

}  // namespace drumlin
