// What a plan's scans would read, found from statistics alone. Stateless.
#pragma once

#include <vector>

#include "drumlin/query_plan.h"
#include "planner/plan_builder.h"

namespace drumlin {

struct ScanForecast {
  PlannedScan plan;
  std::vector<size_t> partitions;  // Those that pruning does not rule out, in the table's order.
};

// `outputs` are the table's columns that the operators above the scan read.
ScanForecast PruneScan(const ScanPlan& scan, const ColumnList& outputs, bool pruning);

// Each scan of an optimized plan, in the order of its profile.
std::vector<ScanForecast> PruneScans(const Plan& query, bool pruning);

}  // namespace drumlin
