#include "planner/plan_extent.h"

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "core/error.h"
#include "core/limits.h"
#include "core/stack_room.h"

namespace drumlin {
namespace {

// Finds the height of an operator's highest expression. It does not recurse, as it runs before
// the stack is known to suffice.
class ExpressionGauge {
 public:
  void operator()(const ScanPlan& scan) { Add(scan.filter); }
  void operator()(const ValuesPlan& values) {
    for (const std::vector<ExpressionPtr>& row : values.rows) AddAll(row);
  }
  void operator()(const FilterPlan& filter) { Add(filter.condition); }
  void operator()(const ProjectPlan& project) { AddAll(project.columns); }
  void operator()(const AggregatePlan& aggregate) {
    AddAll(aggregate.keys);
    for (const AggregateCall& call : aggregate.aggregates) AddAll(call.arguments);
  }
  void operator()(const SortPlan& /*sort*/) {}
  void operator()(const LimitPlan& /*limit*/) {}
  void operator()(const UnionAllPlan& /*all*/) {}
  void operator()(const JoinPlan& join) {
    Add(join.condition);
    for (const JoinKey& key : join.keys) {
      Add(key.left);
      Add(key.right);
    }
  }
  void operator()(const WindowPlan& window) {
    for (const WindowCall& call : window.calls) AddAll(call.arguments);
  }

  size_t height() const { return height_; }

 private:
  void Add(const ExpressionPtr& expression) {
    if (expression != nullptr) waiting_.emplace_back(expression.get(), 1);
    while (!waiting_.empty()) {
      const auto [node, depth] = waiting_.back();
      waiting_.pop_back();
      height_ = std::max(height_, depth);
      for (const ExpressionPtr& argument : node->arguments) {
        waiting_.emplace_back(argument.get(), depth + 1);
      }
    }
  }

  void AddAll(const std::vector<ExpressionPtr>& expressions) {
    for (const ExpressionPtr& expression : expressions) Add(expression);
  }

  size_t height_ = 1;
  std::vector<std::pair<const Expression*, size_t>> waiting_;
};

void CheckSize(size_t count, size_t limit, std::string_view unit, std::optional<size_t> position) {
  if (count <= limit) return;
  FailAt(position, ErrorKind::kUnsupported,
         "the query is too large once its WITH queries, views and subqueries are written out: the "
         "limit is {} {}; keep a part of it in a table",
         LimitText(limit), unit);
}

}  // namespace

PlanExtent PlanGauge::Measure(const PlanPtr& plan) {
  if (const auto known = extents_.find(plan); known != extents_.end()) return known->second;
  RequireStack(1);
  PlanExtent extent{.columns = plan->schema.size()};
  size_t all_sources = 0;
  for (const PlanPtr& input : plan->inputs) {
    const PlanExtent below = Measure(input);
    extent.height = std::max(extent.height, below.height + 1);
    extent.levels = std::max(extent.levels, below.levels);
    extent.operators += below.operators;
    extent.columns += below.columns;
    extent.sources = std::max(extent.sources, below.sources);
    all_sources += below.sources;
  }
  if (std::holds_alternative<JoinPlan>(plan->step)) extent.sources = all_sources;
  ExpressionGauge expressions;
  std::visit(expressions, plan->step);
  extent.levels += expressions.height();
  return extents_[plan] = extent;
}

void PlanGauge::Admit(const PlanPtr& plan, size_t position) {
  CheckQueryColumns(plan->schema.size(), position);
  const PlanExtent extent = Measure(plan);
  CheckPlanHeight(extent.height, position);
  CheckSize(extent.levels, kMaxPlanLevels, "levels of steps and expressions", position);
  CheckSize(extent.sources, kMaxJoinedSources, "joined sources", position);
  CheckSize(extent.operators, kMaxPlanOperators, "steps in all", position);
  CheckSize(extent.columns, kMaxPlanColumns, "columns in all steps", position);
  RequireStack(std::max(extent.levels, extent.sources), position);
}

void CheckPlanHeight(size_t height, std::optional<size_t> position) {
  CheckSize(height, kMaxPlanHeight, "steps on top of one another", position);
}

void CheckQueryColumns(size_t columns, size_t position) {
  if (columns <= kMaxQueryColumns) return;
  FailAt(position, ErrorKind::kUnsupported, "the query has too many columns: the limit is {}",
         LimitText(kMaxQueryColumns));
}

}  // namespace drumlin
