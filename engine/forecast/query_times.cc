#include "engine/forecast/query_times.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "core/ascii.h"
#include "core/error.h"
#include "engine/advice/plain_text.h"

namespace drumlin {
namespace {

using Json = nlohmann::json;

constexpr double kMillisPerSecond = 1e3;
constexpr double kMicrosPerSecond = 1e6;
// Of a query's bytes that came from the cache. A run between the two shows neither time.
constexpr double kMostColdPercent = 10;
constexpr double kLeastWarmPercent = 90;

[[noreturn]] void FailMeasurement(std::string_view reason) {
  Fail(ErrorKind::kData, "the measurement is not what `drumlin measure --format json` prints: {}",
       reason);
}

Json ParseMeasurement(std::string_view bytes) {
  const std::string text = DecodeText(bytes, TextEncoding::kDetect, "the measurement");
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    // `byte` counts from 1.
    const std::string_view before = std::string_view(text).substr(0, error.byte - 1);
    FailMeasurement(fmt::format("line {} is not JSON", 1 + std::ranges::count(before, '\n')));
  } catch (const Json::out_of_range&) {
    FailMeasurement("it has a number that is too large");
  }
}

// Null where `object` lacks it, or is no object.
const Json& Member(const Json& object, const char* name) {
  static const Json kNull;
  const auto found = object.find(name);
  return found == object.end() ? kNull : *found;
}

std::optional<double> MedianSeconds(const Json& table, const char* temperature) {
  const Json& median = Member(Member(table, temperature), "median_ms");
  if (median.is_null()) return std::nullopt;
  if (!median.is_number() || median.get<double>() < 0) {
    FailMeasurement(fmt::format("a {} \"median_ms\" is not a number from 0", temperature));
  }
  return median.get<double>() / kMillisPerSecond;
}

double Median(std::vector<double>& values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

struct Runs {
  std::vector<double> cold_ms;
  std::vector<double> warm_ms;
};

// Only the same query on both sides shows what the cache is worth.
QueryTimes TimesOfRuns(std::map<std::string, Runs>& runs_by_text) {
  double cold_ms = 0;
  double warm_ms = 0;
  double count = 0;
  for (auto& [text, runs] : runs_by_text) {
    if (runs.cold_ms.empty() || runs.warm_ms.empty()) continue;
    const auto weight = static_cast<double>(runs.cold_ms.size() + runs.warm_ms.size());
    cold_ms += weight * Median(runs.cold_ms);
    warm_ms += weight * Median(runs.warm_ms);
    count += weight;
  }
  if (count == 0) return {};
  return {cold_ms / count / kMillisPerSecond, warm_ms / count / kMillisPerSecond,
          fmt::format("from {} runs of queries that the history shows both with and without "
                      "Drumlin's cache; the system's page cache may have served all of them",
                      count)};
}

}  // namespace

QueryTimes TimesOfMeasurement(std::string_view json, const std::optional<std::string>& table) {
  const Json measurement = ParseMeasurement(json);
  const Json& tables = Member(measurement, "tables");
  if (!tables.is_array() || tables.empty()) FailMeasurement("it lists no \"tables\"");
  std::vector<std::string> names;
  for (const Json& measured : tables) {
    if (!Member(measured, "name").is_string()) FailMeasurement("a table has no \"name\"");
    names.push_back(Member(measured, "name").get<std::string>());
    if (table && !EqualsIgnoringAsciiCase(*table, names.back())) continue;
    return {MedianSeconds(measured, "cold"), MedianSeconds(measured, "warm"),
            fmt::format("as measured on {}", names.back())};
  }
  Fail(ErrorKind::kUsage, "the measurement has no table \"{}\"; it has \"{}\"", table.value_or(""),
       fmt::join(names, "\", \""));
}

PastWork WorkOfHistory(const QueryHistory& history) {
  PastWork work;
  std::map<std::string, Runs> runs_by_text;
  history.ForEach([&](StatementRecord& record) {
    const StatementProfile& profile = record.profile;
    const bool wrote = record.rows_inserted + record.rows_updated + record.rows_deleted > 0;
    if (profile.result_reused || (profile.bytes_scanned == 0 && !wrote)) return;
    work.arrival_seconds.push_back(static_cast<double>(record.start_micros) / kMicrosPerSecond);
    if (wrote || record.error_kind) return;
    if (profile.percentage_scanned_from_cache <= kMostColdPercent) {
      runs_by_text[record.text + record.parameters].cold_ms.push_back(profile.elapsed_ms);
    } else if (profile.percentage_scanned_from_cache >= kLeastWarmPercent) {
      runs_by_text[record.text + record.parameters].warm_ms.push_back(profile.elapsed_ms);
    }
  });
  work.times = TimesOfRuns(runs_by_text);
  return work;
}

}  // namespace drumlin
