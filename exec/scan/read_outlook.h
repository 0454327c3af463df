// What a query's plan tells of how one of its scans will be read. Stateless.
#pragma once

#include "planner/plan_builder.h"

namespace drumlin {

struct ReadOutlook {
  ColumnList columns;           // All that the operators above may ask for.
  bool may_stop_early = false;  // As under a LIMIT.
  bool may_drop_rows = false;   // Before their other columns are read, as a join or a top-k does.
};

ReadOutlook OutlookOf(const Plan& scan, const Plan& query);

}  // namespace drumlin
