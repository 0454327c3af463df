#include "exec/offload/lowering/scan_chain.h"

#include <algorithm>
#include <unordered_set>

#include "exec/offload/lowering/refused.h"
#include "planner/optimizer/failure_proof.h"

namespace drumlin::lowering {
namespace {

// Adds the columns that are read for only some of the rows.
void FindGuardedColumns(const Expression& expression, std::unordered_set<const Expression*>& seen,
                        std::vector<size_t>& columns) {
  using enum ExpressionKind;
  if (!seen.insert(&expression).second) return;
  const ExpressionKind kind = expression.kind;
  const bool guards = kind == kAnd || kind == kOr || kind == kCase || kind == kCoalesce;
  for (size_t i = 0; i < expression.arguments.size(); ++i) {
    if (guards && i > 0) {
      std::ranges::copy(ColumnsOf(*expression.arguments[i]), std::back_inserter(columns));
    } else {
      FindGuardedColumns(*expression.arguments[i], seen, columns);
    }
  }
}

void RefuseVolatile(const Expression& expression) {
  if (IsVolatile(expression)) throw Refused(expression, "is volatile");
}

}  // namespace

ScanChain::ScanChain(const PlanPtr& input, bool pruning) : pruning_(pruning) { Add(input); }

void ScanChain::Add(const PlanPtr& plan) {
  if (std::holds_alternative<ScanPlan>(plan->step)) {
    scan_ = plan;
    return;
  }
  Add(plan->inputs[0]);
  std::vector<ExpressionPtr> columns = std::get<ProjectPlan>(plan->step).columns;
  for (ExpressionPtr& column : columns) column = OverTable(column);
  columns_ = std::move(columns);
}

// The CPU computes a projected column for all rows or none, even under a CASE.
ExpressionPtr ScanChain::OverTable(const ExpressionPtr& expression) const {
  RefuseVolatile(*expression);
  if (!columns_) return expression;
  ExpressionPtr result =
      ReplaceColumns(expression, [this](const Expression& c) { return (*columns_)[c.column]; });
  std::vector<size_t> guarded;
  std::unordered_set<const Expression*> seen;
  FindGuardedColumns(*expression, seen, guarded);
  // A comparison with a projected NULL folds away its other side.
  if (!CanFail(*result)) guarded = ColumnsOf(*expression);
  for (const size_t column : guarded) {
    if (MayFail((*columns_)[column])) {
      throw Refused(*(*columns_)[column], "could fail in a row that the device would skip");
    }
  }
  return result;
}

bool ScanChain::MayFail(const ExpressionPtr& expression) const {
  return CanFail(*expression) && (!pruning_ || CanFailOn(expression, {&scan_, 1}));
}

}  // namespace drumlin::lowering
