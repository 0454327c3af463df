#include "drumlin/forecast.h"

#include <fmt/format.h>

#include "engine/api/handle_guard.h"
#include "engine/forecast/suspend_forecast.h"
#include "engine/system/history_entry.h"
#include "layout/forecast/retention.h"

namespace drumlin {

RetentionForecast ForecastRetention(const ChangeModel& model, const RetentionSettings& settings) {
  return RetentionOfModel(model, settings);
}

RetentionForecast Connection::ForecastRetention(std::string_view table,
                                                const RetentionSettings& settings) {
  const std::string text = fmt::format("FORECAST RETENTION {}", table);
  return RunRecorded(Usable(session_), text, [&](StatementRun& run, StatementRecord& /*record*/) {
    TableSummary summary;
    run.Execute([&] {
      // Without the open transaction's work, of which the history knows nothing.
      summary = run.view().SummaryOf(run.RequireTable(run.QualifyArgument(table))->summary().id);
    });
    return RetentionOfTable(summary, ReadRemovals(run.storage(), summary.id), settings);
  });
}

SuspendForecast Connection::ForecastSuspend(const SuspendSettings& settings) {
  return ForecastSuspension(settings, Usable(session_)->engine->history());
}

}  // namespace drumlin
