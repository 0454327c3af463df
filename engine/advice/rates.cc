#include "engine/advice/rates.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

#include "core/calendar.h"
#include "planner/plan_builder.h"
#include "planner/pruning.h"
#include "storage/table_rows.h"

namespace drumlin {
namespace {

constexpr uint64_t kAssumedQueriesPerDay = 1000;
constexpr double kAssumedLoadsPerDay = 1;
constexpr double kAssumedDaysOfRows = 365;

// Queries within a shorter time are one sitting, which says nothing of a day.
constexpr double kLeastQueryDays = 1.0 / 24;
// What a table gets in its first hour is its past, and half a day more shows how it grows.
constexpr int64_t kFirstFillMicros = kMicrosPerDay / 24;
constexpr double kLeastVersionDays = 0.5;
// A column that spans more holds birthdays, or a date that stands for "never".
constexpr double kMostColumnDays = 40 * 365;
// A column follows the order of arrival if a partition spans at most this share of it, on average.
constexpr double kMostOrderedShare = 0.5;
constexpr size_t kMeasuredPartitions = 64;

double InDays(int64_t micros) { return static_cast<double>(micros) / kMicrosPerDay; }

std::optional<double> QueriesPerDay(std::span<const WorkloadQuery> queries) {
  int64_t first = INT64_MAX;
  int64_t last = INT64_MIN;
  double weight = 0;
  for (const WorkloadQuery& query : queries) {
    if (!query.at_micros) return std::nullopt;
    first = std::min(first, *query.at_micros);
    last = std::max(last, *query.at_micros);
    weight += query.weight;
  }
  const double days = InDays(last) - InDays(first);
  if (days < kLeastQueryDays) return std::nullopt;
  // Some hours of queries may be all that a day has.
  return weight / std::max(days, 1.0);
}

struct Growth {
  double rows_per_day = 0;
  std::optional<double> loads_per_day;
  std::string note;
  std::optional<size_t> time_column;
};

std::optional<Growth> GrowthOfVersions(const StoredTable& table, const Storage::View& view) {
  const std::vector<TableVersionSummary> versions =
      view.ListVersions(table.summary().id, Reach::kUnpurged);
  if (versions.empty()) return std::nullopt;
  const int64_t start =
      std::max(versions[0].commit.time_micros, table.summary().created_micros + kFirstFillMicros);
  const double days = InDays(view.now_micros() - start);
  double rows = 0;
  double loads = 0;
  for (size_t i = 1; i < versions.size(); ++i) {
    if (versions[i].commit.time_micros <= start || versions[i].rows <= versions[i - 1].rows)
      continue;
    rows += static_cast<double>(versions[i].rows - versions[i - 1].rows);
    ++loads;
  }
  // A table that has stood still may be a copy of one that grows.
  if (days < kLeastVersionDays || loads < 2) return std::nullopt;
  return Growth{rows / days, loads / days,
                fmt::format("The table's growth is that of its last {} loads", loads)};
}

// From the column's least value to its greatest, in those partitions.
std::optional<double> DaysSpanned(const TableSnapshot& table, size_t column,
                                  std::span<const size_t> partitions) {
  const ValueRange range = RangeOver(ColumnOf(table.schema(), column), table.zones(), partitions);
  if (range.min.is_null() || range.max.is_null()) return std::nullopt;
  return static_cast<double>(range.max.exact() - range.min.exact()) /
         static_cast<double>(TicksPerDay(range.min.type()));
}

// Prefers a column that follows the order of the rows, and then one that queries filter on.
std::optional<Growth> GrowthOfTimeColumn(const TableSnapshot& table, double rows,
                                         std::span<const WorkloadQuery> queries) {
  std::set<size_t> filtered;
  for (const WorkloadQuery& query : queries) {
    for (const WorkloadScan& scan : query.scans) {
      if (scan.filter == nullptr) continue;
      for (const size_t column : ColumnsOf(*scan.filter)) filtered.insert(column);
    }
  }
  const ColumnList all = FirstColumns(table.zones().size());
  const size_t measured = std::min(all.size(), kMeasuredPartitions);
  std::optional<Growth> best;
  double best_share = INFINITY;
  for (size_t column = 0; column < table.schema().size(); ++column) {
    const Field& field = table.schema()[column];
    if (field.type.id != TypeId::kDate && !field.type.IsTimestamp()) continue;
    const double days = DaysSpanned(table, column, all).value_or(0);
    if (days < 1 || days > kMostColumnDays) continue;
    double share = 0;
    for (size_t i = 0; i < measured; ++i) {
      const size_t partition = i * all.size() / measured;
      share += DaysSpanned(table, column, {&partition, 1}).value_or(days) / days / measured;
    }
    if (share >= best_share || (share > kMostOrderedShare && !filtered.contains(column))) continue;
    best_share = share;
    best = {
        .rows_per_day = rows / days,
        .note = fmt::format("The rows are taken to have arrived over the {:.0f} days that {} spans",
                            days, field.name),
        .time_column = column};
  }
  return best;
}

Growth GrowthOf(const TableSnapshot& table, double rows, const Storage::View& view,
                std::span<const WorkloadQuery> queries) {
  std::optional<Growth> growth = GrowthOfTimeColumn(table, rows, queries);
  if (const auto* stored = dynamic_cast<const StoredTable*>(&table)) {
    if (std::optional<Growth> observed = GrowthOfVersions(*stored, view)) {
      if (growth) observed->time_column = growth->time_column;
      growth = std::move(observed);
    }
  }
  return growth.value_or(Growth{.rows_per_day = rows / kAssumedDaysOfRows,
                                .note = "The table is assumed to double in a year"});
}

}  // namespace

advisor::Rates EstimateRates(const TableSnapshot& table, const Storage::View& view,
                             std::span<const WorkloadQuery> queries, const AdviceSettings& settings,
                             std::vector<std::string>& notes) {
  const uint64_t rows = RowCount(table);
  if (rows == 0) return {};
  const Growth growth = GrowthOf(table, static_cast<double>(rows), view, queries);
  const double scale =
      static_cast<double>(settings.full_rows.value_or(rows)) / static_cast<double>(rows);
  const std::optional<double> observed_queries = QueriesPerDay(queries);
  const advisor::Rates rates{
      .rows_per_day = settings.rows_per_day.value_or(growth.rows_per_day * scale),
      .loads_per_day =
          settings.loads_per_day.value_or(growth.loads_per_day.value_or(kAssumedLoadsPerDay)),
      .queries_per_day =
          settings.queries_per_day.value_or(observed_queries.value_or(kAssumedQueriesPerDay)),
      .time_column = growth.time_column};

  if (!settings.rows_per_day) notes.push_back(growth.note + "; --rows-per-day sets the rate.");
  if (!settings.loads_per_day && !growth.loads_per_day && rates.rows_per_day > 0) {
    notes.emplace_back("One load a day is assumed; --loads-per-day sets the rate.");
  }
  if (!settings.queries_per_day && !observed_queries) {
    notes.push_back(fmt::format(
        "The workload shows no rate, so {} queries a day are assumed; --queries-per-day sets it.",
        fmt::group_digits(kAssumedQueriesPerDay)));
  }
  return rates;
}

}  // namespace drumlin
