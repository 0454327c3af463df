// Guesses the sizes of results from statistics. A guess orders joins; no answer depends on one.
// It remembers what it has worked out, so one caller at a time.
#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include "planner/plan.h"

namespace drumlin {

// The share of rows that pass a term about which nothing is known.
inline constexpr double kUnknownSelectivity = 0.25;

struct Size {
  double rows = 1;
  double source_rows = 1;  // Of the largest table that the rows come from, unfiltered.
};

// The rows of an inner join. For each key, `domains` has the number of values that it draws from.
double JoinedRows(Size left, Size right, std::span<const double> domains);

class Estimates {
 public:
  Size SizeOf(const PlanPtr& plan);

  // The distinct values of an expression over `plan`, before any filter. A filter on a dimension
  // then thins the fact rows by the share that it keeps.
  double DomainOf(const PlanPtr& plan, const ExpressionPtr& expression);

  // The share of the table's rows that pass.
  double Selectivity(const TableSnapshot& table, const ExpressionPtr& filter);

 private:
  struct Spread {
    double distinct = 1;
    double null_share = 0;
    // As stored numbers. Equal or NaN if unknown.
    double min = 0;
    double max = 0;
  };

  Size Compute(const PlanPtr& plan);
  double ScannedRows(const ScanPlan& scan, double total);
  Size SizeOfJoin(const Plan& plan, const JoinPlan& join);
  double DomainOf(const PlanPtr& plan, size_t column);
  double SelectivityOfAnd(const TableSnapshot& table, const ExpressionPtr& filter);
  const Spread& SpreadOf(const TableSnapshot& table, size_t column);

  std::unordered_map<PlanPtr, Size> sizes_;
  std::map<std::pair<PlanPtr, size_t>, double> domains_;
  std::map<std::pair<const TableSnapshot*, size_t>, Spread> spreads_;
};

}  // namespace drumlin
