// The projections between a step and its scan, as expressions over the table.
// Immutable once made.
#pragma once

#include "planner/plan.h"

namespace drumlin::lowering {

class ScanChain {
 public:
  // `input` is a scan, or projections over one.
  ScanChain(const PlanPtr& input, bool pruning);

  // Of an expression over `input`. Refuses where that could hide an error or repeat a RANDOM().
  ExpressionPtr OverTable(const ExpressionPtr& expression) const;

  // Of an expression over the table.
  bool MayFail(const ExpressionPtr& expression) const;

 private:
  void Add(const PlanPtr& plan);

  bool pruning_;
  PlanPtr scan_;
  std::optional<std::vector<ExpressionPtr>> columns_;  // Of the top projection, if there is one.
};

}  // namespace drumlin::lowering
