// ToJson of drumlin/forecast.h. docs/reference/forecasts.md lists the fields, whose names are a
// promise.

#include "drumlin/forecast.h"
#include "engine/json_line.h"

namespace drumlin {
namespace {

Json AmountJson(const StorageAmount& amount) {
  return {{"table_sizes", OrNull(amount.table_sizes)}, {"bytes", OrNull(amount.bytes)}};
}

Json HistoryJson(const ChangeHistory& history) {
  return {{"days", history.days},
          {"dml_commits", history.dml_commits},
          {"dml_bytes", history.dml_bytes},
          {"reclustering_commits", history.reclustering_commits},
          {"reclustering_bytes", history.reclustering_bytes}};
}

Json ModelJson(const ChangeModel& model) {
  return {{"partitions", model.partitions},
          {"changed_rows", model.changed_rows},
          {"pattern", model.pattern == ChangePattern::kScattered ? "scattered" : "clustered"},
          {"partition_rows", OrNull(model.partition_rows)},
          {"table_bytes", OrNull(model.table_bytes)},
          {"transient", model.transient}};
}

Json CostJson(const RetentionCost& cost) {
  return {{"days", cost.days},
          {"is_current", cost.is_current},
          {"is_allowed", cost.is_allowed},
          {"time_travel", AmountJson(cost.time_travel)},
          {"fail_safe", AmountJson(cost.fail_safe)},
          {"total", AmountJson(cost.total)}};
}

Json CostJson(const SuspendCost& cost) {
  return {{"auto_suspend_seconds", cost.auto_suspend_seconds},
          {"credits", cost.credits},
          {"billed_seconds", cost.billed_seconds},
          {"idle_seconds", cost.idle_seconds},
          {"cold_starts", cost.cold_starts},
          {"mean_latency_seconds", cost.mean_latency_seconds},
          {"p95_latency_seconds", cost.p95_latency_seconds}};
}

// Adds to `json` what every forecast ends with.
template <typename Forecast>
std::string Finish(Json json, const Forecast& forecast) {
  json["settings"] = Json::array();
  for (const auto& cost : forecast.settings) json["settings"].push_back(CostJson(cost));
  json["warnings"] = forecast.warnings;
  json["notes"] = forecast.notes;
  return OneLine(json);
}

}  // namespace

std::string ToJson(const RetentionForecast& forecast) {
  return Finish({{"table", TextOrNull(forecast.table)},
                 {"history", forecast.history ? HistoryJson(*forecast.history) : Json()},
                 {"model", forecast.model ? ModelJson(*forecast.model) : Json()},
                 {"table_bytes", OrNull(forecast.table_bytes)},
                 {"fail_safe_days", forecast.fail_safe_days},
                 {"replaced_per_day", AmountJson(forecast.replaced_per_day)},
                 {"reclustering_share", forecast.reclustering_share}},
                forecast);
}

std::string ToJson(const SuspendForecast& forecast) {
  return Finish({{"queries", forecast.queries},
                 {"span_seconds", forecast.span_seconds},
                 {"cold_seconds", forecast.cold_seconds},
                 {"warm_seconds", forecast.warm_seconds},
                 {"credits_per_hour", forecast.credits_per_hour}},
                forecast);
}

}  // namespace drumlin
