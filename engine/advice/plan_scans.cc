#include "engine/advice/plan_scans.h"

#include <algorithm>

#include "core/error.h"
#include "exec/join/key_filter.h"
#include "planner/plan_builder.h"
#include "planner/substitution.h"
#include "storage/table_rows.h"

namespace drumlin {
namespace {

// The side of a join runs only if it reads and gives no more rows, which takes milliseconds.
constexpr uint64_t kMaxJoinSideRows = 1'000'000;

using Terms = std::vector<ExpressionPtr>;

bool IsHarmless(const ExpressionPtr& term) { return !CanFail(*term) && !IsVolatile(*term); }

uint64_t RowsUnder(const Plan& plan) {
  uint64_t rows = 0;
  if (const auto* scan = std::get_if<ScanPlan>(&plan.step)) rows = RowCount(*scan->table);
  for (const PlanPtr& input : plan.inputs) rows += RowsUnder(*input);
  return rows;
}

// Empty if they are too many, or fail for a row.
std::optional<Column> ValuesOf(const ExpressionPtr& key, const PlanPtr& side,
                               const ExecutionOptions& execution) {
  if (RowsUnder(*side) > kMaxJoinSideRows) return std::nullopt;
  Column values(key->type);
  try {
    Query query(MakeProjection(side, {key}), execution);
    while (std::optional<Batch> batch = query.Next()) {
      values.AppendRange(batch->columns[0], 0, batch->rows);
      if (values.size() > kMaxJoinSideRows) return std::nullopt;
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kData) throw;
    return std::nullopt;
  }
  return values;
}

// Hands terms down the plan as the operators' OfferFilter does.
struct ScanCollector {
  void Visit(const Plan& plan, const ColumnList& wanted, const Terms& offered) {
    if (const auto* scan = std::get_if<ScanPlan>(&plan.step)) {
      if (is_target(*scan->table)) Add(*scan, ColumnsRead(plan, wanted), offered);
      return;
    }
    for (size_t i = 0; i < plan.inputs.size(); ++i) {
      if (!ReadsTarget(*plan.inputs[i])) continue;
      Visit(*plan.inputs[i], ColumnsRead(plan, wanted, i), OfferedTo(plan, i, offered));
    }
  }

  bool ReadsTarget(const Plan& plan) const {
    if (const auto* scan = std::get_if<ScanPlan>(&plan.step)) return is_target(*scan->table);
    return std::ranges::any_of(plan.inputs, [&](const PlanPtr& in) { return ReadsTarget(*in); });
  }

  Terms OfferedTo(const Plan& plan, size_t input, Terms offered) const {
    if (const auto* project = std::get_if<ProjectPlan>(&plan.step)) {
      for (ExpressionPtr& term : offered) term = Substitute(term, project->columns);
      std::erase_if(offered, std::not_fn(IsHarmless));
      return offered;
    }
    if (const auto* join = std::get_if<JoinPlan>(&plan.step)) {
      return input == 0 ? OfferedToLeft(plan, *join, std::move(offered)) : Terms();
    }
    const bool passes_on = std::holds_alternative<FilterPlan>(plan.step) ||
                           std::holds_alternative<UnionAllPlan>(plan.step);
    return passes_on ? offered : Terms();
  }

  Terms OfferedToLeft(const Plan& plan, const JoinPlan& join, Terms offered) const {
    using enum JoinKind;
    std::erase_if(offered, [&](const ExpressionPtr& term) {
      const ColumnList columns = ColumnsOf(*term);
      return join.kind == kRight || join.kind == kFull ||
             (!columns.empty() && columns.back() >= plan.inputs[0]->schema.size());
    });
    if (!execution || (join.kind != kInner && join.kind != kRight && join.kind != kSemi)) {
      return offered;
    }
    for (const JoinKey& key : join.keys) {
      if (key.nulls_match || !IsHarmless(key.left)) continue;
      const std::optional<Column> values = ValuesOf(key.right, plan.inputs[1], *execution);
      if (values) offered.push_back(AmongKeys(key.left, *values));
    }
    return offered;
  }

  void Add(const ScanPlan& scan, ColumnList columns, const Terms& offered) {
    const auto is_address = [this](size_t column) { return column >= width; };
    std::erase_if(columns, is_address);
    Terms terms = Conjuncts(scan.filter);
    terms.insert(terms.end(), offered.begin(), offered.end());
    std::erase_if(terms, [&](const ExpressionPtr& term) {
      return std::ranges::any_of(ColumnsOf(*term), is_address);
    });
    // An operator above may know a column by another name.
    const Schema& schema = scan.table->schema();
    const ExpressionPtr filter = ReplaceColumns(
        AllOf(std::move(terms)), [&](const Expression& of) { return ColumnOf(schema, of.column); });
    scans.push_back({filter, std::move(columns)});
  }

  const std::function<bool(const TableSnapshot&)>& is_target;
  const size_t width;
  const std::optional<ExecutionOptions>& execution;
  std::vector<WorkloadScan> scans;
};

}  // namespace

std::vector<WorkloadScan> ScansIn(const Plan& plan,
                                  const std::function<bool(const TableSnapshot&)>& is_target,
                                  size_t width, const std::optional<ExecutionOptions>& execution) {
  ScanCollector collector{is_target, width, execution};
  collector.Visit(plan, FirstColumns(plan.schema.size()), {});
  return std::move(collector.scans);
}

}  // namespace drumlin
