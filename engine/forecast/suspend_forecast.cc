#include "engine/forecast/suspend_forecast.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/error.h"
#include "engine/forecast/arrivals.h"
#include "engine/forecast/query_times.h"
#include "layout/forecast/suspension.h"

namespace drumlin {
namespace {

// Sums of products of these must stay finite.
constexpr double kMostAmount = 1e9;

void CheckAmount(double amount, std::string_view what) {
  if (amount >= 0 && amount <= kMostAmount) return;
  Fail(ErrorKind::kUsage, "{} is a number from 0 to 1e9, not {}", what, amount);
}

void CheckSettings(const SuspendSettings& settings) {
  if (settings.auto_suspend_seconds.empty()) {
    Fail(ErrorKind::kUsage, "a forecast needs at least one AUTO_SUSPEND setting");
  }
  if (std::ranges::min(settings.auto_suspend_seconds) == 0) {
    Fail(ErrorKind::kUsage, "an AUTO_SUSPEND setting to forecast is at least 1 second");
  }
  if (settings.measured_table && !settings.measurement) {
    Fail(ErrorKind::kUsage, "a measured table was named, but no measurement was given");
  }
  CheckAmount(settings.credits_per_hour, "the price of an hour in credits");
}

// `temperature` is "cold" or "warm".
double ChooseTime(std::optional<double> given, std::optional<double> found,
                  std::string_view temperature, bool has_measurement) {
  if (!given) given = found;
  if (given) {
    CheckAmount(*given, fmt::format("the {} time in seconds", temperature));
    return *given;
  }
  if (has_measurement) {
    Fail(ErrorKind::kData, "the measurement has no {0} time; give one with --{0}", temperature);
  }
  Fail(ErrorKind::kUsage,
       "the {} time of a query is unknown, as no query history shows one both cold and warm; give "
       "--cold and --warm, or --measurement",
       temperature);
}

void SetTimes(const SuspendSettings& settings, const QueryTimes& found, SuspendForecast& forecast) {
  const bool has_measurement = settings.measurement.has_value();
  forecast.cold_seconds =
      ChooseTime(settings.cold_seconds, found.cold_seconds, "cold", has_measurement);
  forecast.warm_seconds =
      ChooseTime(settings.warm_seconds, found.warm_seconds, "warm", has_measurement);
  if (!settings.cold_seconds || !settings.warm_seconds) {
    const std::string_view subject = settings.cold_seconds   ? "warm time is"
                                     : settings.warm_seconds ? "cold time is"
                                                             : "cold and warm times are";
    forecast.notes.push_back(fmt::format("The {} {}.", subject, found.origin));
  }
  if (forecast.cold_seconds < forecast.warm_seconds) {
    forecast.warnings.emplace_back(
        "The cold time is below the warm one, so each suspension seems to speed a query up.");
  }
}

}  // namespace

SuspendForecast ForecastSuspension(const SuspendSettings& settings, const QueryHistory& history) {
  CheckSettings(settings);
  SuspendForecast forecast{.credits_per_hour = settings.credits_per_hour};
  const bool has_times = settings.measurement || (settings.cold_seconds && settings.warm_seconds);
  PastWork work = settings.arrivals && has_times ? PastWork() : WorkOfHistory(history);
  std::vector<double> arrivals = settings.arrivals
                                     ? ReadArrivals(*settings.arrivals, settings.text, forecast)
                                     : std::move(work.arrival_seconds);
  if (arrivals.empty()) {
    Fail(ErrorKind::kData, "the query history has no statement that read or wrote a table's data");
  }
  if (settings.measurement) {
    work.times = TimesOfMeasurement(*settings.measurement, settings.measured_table);
  }
  SetTimes(settings, work.times, forecast);

  std::ranges::sort(arrivals);
  forecast.queries = arrivals.size();
  forecast.span_seconds = arrivals.back() - arrivals.front();
  const WarehouseModel warehouse{forecast.cold_seconds, forecast.warm_seconds,
                                 forecast.credits_per_hour};
  const std::set<uint64_t> choices(settings.auto_suspend_seconds.begin(),
                                   settings.auto_suspend_seconds.end());
  for (const uint64_t seconds : choices) {
    forecast.settings.push_back(ReplayArrivals(arrivals, warehouse, seconds));
  }
  if (forecast.span_seconds < static_cast<double>(*choices.rbegin())) {
    forecast.warnings.emplace_back(
        "The arrivals span less than the longest setting, so most of its cost is the wait after "
        "the last query.");
  }
  return forecast;
}

}  // namespace drumlin
