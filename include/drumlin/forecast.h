// What a setting would cost before it is chosen: a table's retention in bytes, and AUTO_SUSPEND in
// credits and latency. docs/reference/forecasts.md states each model. Plain values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "drumlin/csv_options.h"  // IWYU pragma: export
#include "drumlin/export.h"

namespace drumlin {

struct RetentionSettings {
  // Values of DATA_RETENTION_TIME_IN_DAYS, from 0 to 90. A table's own is added.
  std::vector<uint64_t> days = {1, 7, 30, 90};
};

// The numbers are stable.
enum class ChangePattern : uint8_t {
  kScattered = 0,  // Each changed row is as likely in one partition as in another.
  kClustered = 1,  // The changed rows lie side by side.
};

// A table that need not exist, and one batch of changes to it each day.
struct ChangeModel {
  uint64_t partitions = 1;
  uint64_t changed_rows = 0;
  ChangePattern pattern = ChangePattern::kScattered;
  std::optional<uint64_t> partition_rows;  // Only kClustered depends on it. Empty: 100.
  std::optional<uint64_t> table_bytes;
  bool transient = false;
};

// The part of a real table's past that a forecast rests on.
struct ChangeHistory {
  double days = 0;
  // The commits that gave up partitions, and the bytes of those.
  uint64_t dml_commits = 0;
  uint64_t dml_bytes = 0;
  uint64_t reclustering_commits = 0;  // Merges of small partitions too.
  uint64_t reclustering_bytes = 0;
};

// At least one of the two is known.
struct StorageAmount {
  std::optional<double> table_sizes;  // Unknown for a table that is empty now.
  std::optional<double> bytes;        // Unknown for a model without `table_bytes`.
};

// What one retention keeps beside the table itself, once that has stopped growing.
struct RetentionCost {
  uint64_t days = 0;
  bool is_current = false;  // The table has this setting now.
  bool is_allowed = true;   // A transient or temporary table takes at most 1 day.
  StorageAmount time_travel;
  StorageAmount fail_safe;
  StorageAmount total;
};

struct RetentionForecast {
  // Either of a real table, or of a model, in which a default has been filled in if it matters.
  std::string table;
  std::optional<ChangeHistory> history;
  std::optional<ChangeModel> model;

  std::optional<uint64_t> table_bytes;
  uint64_t fail_safe_days = 0;
  StorageAmount replaced_per_day;
  double reclustering_share = 0;  // Of every amount, from 0 to 1. The rest is DML's.

  std::vector<RetentionCost> settings;  // Shortest first.
  std::vector<std::string> warnings;    // Reasons to doubt the figures.
  std::vector<std::string> notes;
};

// For a real table, see Connection::ForecastRetention.
DRUMLIN_API RetentionForecast ForecastRetention(const ChangeModel& model,
                                                const RetentionSettings& settings = {});

struct SuspendSettings {
  // The text of a file with one time on each line, in seconds or as a timestamp, or of a workload
  // with `-- at:` comments. Empty: the database's own query history.
  std::optional<std::string> arrivals;
  std::vector<uint64_t> auto_suspend_seconds = {60, 300, 600, 1800, 3600};  // Each from 1.
  double credits_per_hour = 1;

  // How long a query takes. Empty: as `measurement` shows, or without one, the query history.
  std::optional<double> cold_seconds;
  std::optional<double> warm_seconds;
  std::optional<std::string> measurement;     // The JSON of a Measurement.
  std::optional<std::string> measured_table;  // The name of one of its tables. Empty: the first.

  TextOptions text;  // How `arrivals` is written.
};

struct SuspendCost {
  uint64_t auto_suspend_seconds = 0;
  double credits = 0;
  double billed_seconds = 0;
  double idle_seconds = 0;  // Those of them in which no query ran.
  uint64_t cold_starts = 0;
  double mean_latency_seconds = 0;
  double p95_latency_seconds = 0;
};

struct SuspendForecast {
  uint64_t queries = 0;
  double span_seconds = 0;  // From the first arrival to the last.
  double cold_seconds = 0;
  double warm_seconds = 0;
  double credits_per_hour = 0;

  std::vector<SuspendCost> settings;  // Shortest first.
  std::vector<std::string> warnings;  // Reasons to doubt the figures.
  std::vector<std::string> notes;
};

// On one line. Members keep their names, and what is unknown is null.
DRUMLIN_API std::string ToJson(const RetentionForecast& forecast);
DRUMLIN_API std::string ToJson(const SuspendForecast& forecast);

}  // namespace drumlin
