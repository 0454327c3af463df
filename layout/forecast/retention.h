// What Time Travel and fail-safe hold of a table that gives up partitions at a steady rate: that
// rate times their days. docs/reference/forecasts.md has the model. Stateless.
#pragma once

#include "drumlin/forecast.h"
#include "storage/maintenance/removals.h"

namespace drumlin {

// Each throws kUsage for a setting out of its range.
RetentionForecast RetentionOfModel(ChangeModel model, const RetentionSettings& settings);
RetentionForecast RetentionOfTable(const TableSummary& table, const RemovalHistory& history,
                                   const RetentionSettings& settings);

}  // namespace drumlin
