// How large a plan is once every part that it shares is written out. WITH queries and views that
// build on one another are not nested in the text, but they are in the plan, and one that reads
// another twice doubles it. One caller at a time.
#pragma once

#include <cstddef>
#include <optional>
#include <unordered_map>

#include "planner/plan.h"
#include "planner/syntax/query.h"

namespace drumlin {

inline constexpr size_t kMaxPlanHeight = syntax::kMaxDepth;

struct PlanExtent {
  size_t height = 1;  // In operators.
  // The height with each operator's highest expression. A column is computed when the one above
  // asks for it, so these add up on the stack.
  size_t levels = 0;
  size_t operators = 1;
  size_t columns = 0;  // Of all operators together.
  // The most that are joined to one another, which the optimizer may put in one chain.
  size_t sources = 1;
};

// Remembers the parts that it has seen, so that measuring a growing plan takes linear time.
class PlanGauge {
 public:
  PlanExtent Measure(const PlanPtr& plan);

  // Refuses a plan that is over a limit, or too deep for this thread's stack.
  void Admit(const PlanPtr& plan, size_t position);

 private:
  std::unordered_map<PlanPtr, PlanExtent> extents_;
};

// Each throws if the count is over its limit.
void CheckPlanHeight(size_t height, std::optional<size_t> position = std::nullopt);
void CheckQueryColumns(size_t columns, size_t position);

}  // namespace drumlin
