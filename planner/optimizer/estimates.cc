#include "planner/optimizer/estimates.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "planner/plan_builder.h"
#include "planner/pruning.h"
#include "planner/substitution.h"
#include "storage/table_rows.h"

namespace drumlin {
namespace {

// Keeps planning quick on a table of any size.
constexpr size_t kSampledPartitions = 16;
// A partition with fewer distinct values than this share of its rows has seen most that there are.
constexpr double kSaturatedShare = 0.5;
// Products of sizes stay finite.
constexpr double kMaxRows = 1e30;

double AsNumber(const Value& value) {
  if (value.is_null() || value.type().IsString()) return std::numeric_limits<double>::quiet_NaN();
  return value.type().IsFloating() ? value.floating() : static_cast<double>(value.exact());
}

double RowsOf(const TableSnapshot& table) { return static_cast<double>(RowCount(table)); }

bool IsBound(const Expression& term) {
  return term.kind == ExpressionKind::kCompare && term.op != CompareOp::kEqual &&
         term.op != CompareOp::kNotEqual && IsColumn(term.arguments[0]) &&
         IsConstant(term.arguments[1]);
}

}  // namespace

double JoinedRows(Size left, Size right, std::span<const double> domains) {
  double product = 1;
  // Several keys together seldom have more values than the smaller table has rows.
  double most = std::min(left.source_rows, right.source_rows);
  for (const double domain : domains) {
    product *= domain;
    most = std::max(most, domain);
  }
  return std::clamp(left.rows * right.rows / std::min(product, most), 1.0, kMaxRows);
}

Size Estimates::SizeOf(const PlanPtr& plan) {
  if (const auto known = sizes_.find(plan); known != sizes_.end()) return known->second;
  Size size = Compute(plan);
  size = {std::max(size.rows, 1.0), std::max(size.source_rows, 1.0)};
  return sizes_[plan] = size;
}

Size Estimates::Compute(const PlanPtr& plan) {
  if (const auto* scan = std::get_if<ScanPlan>(&plan->step)) {
    const double total = RowsOf(*scan->table);
    return {ScannedRows(*scan, total), total};
  }
  if (const auto* values = std::get_if<ValuesPlan>(&plan->step)) {
    const auto rows = static_cast<double>(values->rows.size());
    return {rows, rows};
  }
  if (const auto* join = std::get_if<JoinPlan>(&plan->step)) return SizeOfJoin(*plan, *join);
  Size size{0, 0};
  for (const PlanPtr& input : plan->inputs) {
    size.rows += SizeOf(input).rows;
    size.source_rows += SizeOf(input).source_rows;
  }
  if (std::holds_alternative<FilterPlan>(plan->step)) size.rows *= kUnknownSelectivity;
  double most = kMaxRows;
  if (const auto* aggregate = std::get_if<AggregatePlan>(&plan->step)) {
    most = 1;
    for (const ExpressionPtr& key : aggregate->keys) most *= DomainOf(plan->inputs[0], key);
  } else if (const auto* limit = std::get_if<LimitPlan>(&plan->step)) {
    most = static_cast<double>(limit->limit.value_or(UINT64_MAX));
  } else if (const auto* sort = std::get_if<SortPlan>(&plan->step)) {
    most = static_cast<double>(sort->limit.value_or(UINT64_MAX));
  }
  return {std::min(size.rows, most), std::min(size.source_rows, most)};
}

double Estimates::ScannedRows(const ScanPlan& scan, double total) {
  if (scan.filter == nullptr) return total;
  const ZoneMap& zones = scan.table->zones();
  const std::vector<Match> verdicts = Prune(scan.filter, zones);
  uint64_t least = 0;
  uint64_t most = 0;
  for (size_t zone = 0; zone < zones.size(); ++zone) {
    if (verdicts[zone] == Match::kEveryRow) least += zones.row_counts[zone];
    if (verdicts[zone] != Match::kNoRow) most += zones.row_counts[zone];
  }
  return std::clamp(total * Selectivity(*scan.table, scan.filter), static_cast<double>(least),
                    static_cast<double>(most));
}

Size Estimates::SizeOfJoin(const Plan& plan, const JoinPlan& join) {
  const Size left = SizeOf(plan.inputs[0]);
  const Size right = SizeOf(plan.inputs[1]);
  std::vector<double> domains;
  domains.reserve(join.keys.size());
  for (const JoinKey& key : join.keys) {
    domains.push_back(
        std::max(DomainOf(plan.inputs[0], key.left), DomainOf(plan.inputs[1], key.right)));
  }
  double rows = JoinedRows(left, right, domains);
  if (join.condition != nullptr) rows *= kUnknownSelectivity;
  if (join.kind == JoinKind::kSemi) return {std::min(rows, left.rows), left.source_rows};
  if (!GivesRightColumns(join.kind)) return left;
  if (join.kind == JoinKind::kLeft || join.kind == JoinKind::kFull)
    rows = std::max(rows, left.rows);
  if (join.kind == JoinKind::kRight || join.kind == JoinKind::kFull)
    rows = std::max(rows, right.rows);
  return {rows, std::max(left.source_rows, right.source_rows)};
}

double Estimates::DomainOf(const PlanPtr& plan, const ExpressionPtr& expression) {
  double product = 1;
  for (const size_t column : ColumnsOf(*expression)) product *= DomainOf(plan, column);
  return IsColumn(expression) ? product : std::min(product, SizeOf(plan).source_rows);
}

double Estimates::DomainOf(const PlanPtr& plan, size_t column) {
  if (const auto known = domains_.find({plan, column}); known != domains_.end())
    return known->second;
  double domain = SizeOf(plan).source_rows;
  if (const auto* scan = std::get_if<ScanPlan>(&plan->step)) {
    domain = SpreadOf(*scan->table, column).distinct;
  } else if (const auto* project = std::get_if<ProjectPlan>(&plan->step)) {
    domain = DomainOf(plan->inputs[0], project->columns[column]);
  } else if (const auto* aggregate = std::get_if<AggregatePlan>(&plan->step)) {
    if (column < aggregate->keys.size())
      domain = DomainOf(plan->inputs[0], aggregate->keys[column]);
  } else if (!plan->inputs.empty()) {
    const size_t width = plan->inputs[0]->schema.size();
    const auto* join = std::get_if<JoinPlan>(&plan->step);
    if (column < width) {
      domain = DomainOf(plan->inputs[0], column);
    } else if (join != nullptr && GivesRightColumns(join->kind)) {
      domain = DomainOf(plan->inputs[1], column - width);
    }
  }
  return domains_[{plan, column}] = domain;
}

// Two bounds on one column are a range, and not independent.
double Estimates::SelectivityOfAnd(const TableSnapshot& table, const ExpressionPtr& filter) {
  double share = 1;
  std::map<size_t, std::pair<double, double>> ranges;
  for (const ExpressionPtr& term : Conjuncts(filter)) {
    if (!IsBound(*term)) {
      share *= Selectivity(table, term);
      continue;
    }
    const Spread& spread = SpreadOf(table, term->arguments[0]->column);
    const double place =
        (AsNumber(term->arguments[1]->value) - spread.min) / (spread.max - spread.min);
    if (!std::isfinite(place)) {
      share *= kUnknownSelectivity;
      continue;
    }
    auto& [low, high] = ranges.try_emplace(term->arguments[0]->column, 0, 1).first->second;
    if (term->op == CompareOp::kLess || term->op == CompareOp::kLessEqual) {
      high = std::min(high, place);
    } else {
      low = std::max(low, place);
    }
  }
  for (const auto& [column, range] : ranges) {
    share *= std::max(range.second - range.first, 1 / SpreadOf(table, column).distinct);
  }
  return share;
}

double Estimates::Selectivity(const TableSnapshot& table, const ExpressionPtr& filter) {
  using enum ExpressionKind;
  if (filter->kind == kAnd || IsBound(*filter)) return SelectivityOfAnd(table, filter);
  if (filter->kind == kNot) return 1 - Selectivity(table, filter->arguments[0]);
  if (filter->kind == kOr) {
    double none = 1;
    for (const ExpressionPtr& arm : filter->arguments) none *= 1 - Selectivity(table, arm);
    return 1 - none;
  }
  if (filter->arguments.empty() || !IsColumn(filter->arguments[0])) return kUnknownSelectivity;
  const Spread& spread = SpreadOf(table, filter->arguments[0]->column);
  if (filter->kind == kIsNull) return spread.null_share;
  if (filter->kind == kIn)
    return std::min(1.0, static_cast<double>(filter->list->size()) / spread.distinct);
  if (filter->kind != kCompare || !IsConstant(filter->arguments[1])) return kUnknownSelectivity;
  return filter->op == CompareOp::kEqual ? 1 / spread.distinct : 1 - 1 / spread.distinct;
}

const Estimates::Spread& Estimates::SpreadOf(const TableSnapshot& table, size_t column) {
  const auto [entry, is_new] = spreads_.try_emplace({&table, column});
  Spread& spread = entry->second;
  const size_t partitions = table.zones().size();
  if (!is_new || partitions == 0) return spread;
  const size_t samples = std::min(partitions, kSampledPartitions);
  double rows = 0;
  double nulls = 0;
  double sum = 0;
  double most = 0;
  double widest = 0;
  spread.min = spread.max = std::numeric_limits<double>::quiet_NaN();
  for (size_t i = 0; i < samples; ++i) {
    const size_t partition = i * (partitions - 1) / std::max<size_t>(samples - 1, 1);
    const ColumnStatistics statistics = table.Statistics(partition, column);
    rows += static_cast<double>(table.zones().row_counts[partition]);
    nulls += static_cast<double>(statistics.null_count);
    sum += static_cast<double>(statistics.distinct_estimate);
    most = std::max(most, static_cast<double>(statistics.distinct_estimate));
    widest = std::fmax(widest, AsNumber(statistics.max) - AsNumber(statistics.min));
    spread.min = std::fmin(spread.min, AsNumber(statistics.min));
    spread.max = std::fmax(spread.max, AsNumber(statistics.max));
  }
  const double span = spread.max - spread.min;
  const bool are_apart = widest < span / 2;
  const bool is_saturated = !are_apart && sum < rows * kSaturatedShare;
  spread.distinct = is_saturated ? most : sum * RowsOf(table) / rows;
  if (IsIntegerLane(table.schema()[column].type.lane()))
    spread.distinct = std::fmin(spread.distinct, span + 1);
  spread.distinct = std::max(spread.distinct, 1.0);
  spread.null_share = nulls / rows;
  return spread;
}

}  // namespace drumlin
