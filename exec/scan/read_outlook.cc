#include "exec/scan/read_outlook.h"

namespace drumlin {
namespace {

bool MayStopEarly(const Plan& plan, size_t input, bool itself) {
  if (const auto* limit = std::get_if<LimitPlan>(&plan.step)) return itself || limit->limit;
  const bool is_held = std::holds_alternative<SortPlan>(plan.step) ||
                       std::holds_alternative<WindowPlan>(plan.step) ||
                       (std::holds_alternative<JoinPlan>(plan.step) && input == 1);
  return itself && !is_held;
}

bool MayDropRows(const Plan& plan, size_t input, bool itself) {
  if (const auto* sort = std::get_if<SortPlan>(&plan.step)) return sort->limit.has_value();
  if (std::holds_alternative<JoinPlan>(plan.step)) return input == 0;
  if (std::holds_alternative<AggregatePlan>(plan.step)) return false;
  return itself || std::holds_alternative<FilterPlan>(plan.step);
}

// A plan may use one step in several places, which then share an outlook.
void Gather(const Plan& scan, const Plan& plan, const ReadOutlook& above, ReadOutlook& found) {
  if (&plan == &scan) {
    found.columns.insert(found.columns.end(), above.columns.begin(), above.columns.end());
    found.may_stop_early |= above.may_stop_early;
    found.may_drop_rows |= above.may_drop_rows;
  }
  for (size_t i = 0; i < plan.inputs.size(); ++i) {
    Gather(scan, *plan.inputs[i],
           {ColumnsRead(plan, above.columns, i), MayStopEarly(plan, i, above.may_stop_early),
            MayDropRows(plan, i, above.may_drop_rows)},
           found);
  }
}

}  // namespace

ReadOutlook OutlookOf(const Plan& scan, const Plan& query) {
  ReadOutlook found;
  Gather(scan, query, {FirstColumns(query.schema.size())}, found);
  found.columns = SortedColumns(std::move(found.columns));
  return found;
}

}  // namespace drumlin
