#include "drumlin/clustering.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "drumlin/connection.h"
#include "engine/api/handle_guard.h"
#include "engine/clustering/analysis.h"
#include "engine/cursor.h"
#include "engine/json_line.h"
#include "engine/system/history_entry.h"
#include "io/parquet/parquet_table.h"

namespace drumlin {
namespace {

// `source` says in the query history what is measured.
template <typename Analyse>
ClusteringReport RunAnalysis(const std::shared_ptr<Session>& session, std::string_view source,
                             const ClusteringSettings& settings, Analyse analyse) {
  std::string text = fmt::format("CLUSTERING OF {}", source);
  if (settings.key) text += " BY " + *settings.key;
  if (settings.filter) text += " WHERE " + *settings.filter;
  return RunExecuted(session, text, analyse);
}

// It is no statement, and so leaves no record.
template <typename FindTable>
std::vector<ResultColumn> ColumnsOf(const std::shared_ptr<Session>& session, FindTable find_table) {
  StatementRun run(session);
  std::vector<ResultColumn> columns;
  run.Execute([&] { columns = DescribeColumns(find_table(run)->schema()); });
  return columns;
}

}  // namespace

std::vector<ResultColumn> Connection::Columns(std::string_view table) {
  return ColumnsOf(Usable(session_),
                   [&](StatementRun& run) { return run.RequireTable(run.QualifyArgument(table)); });
}

std::vector<ResultColumn> Connection::ColumnsOfFiles(const std::string& path, bool folder_columns) {
  return ColumnsOf(Usable(session_), [&](StatementRun& /*run*/) {
    return ParquetTable::Open(path, path, folder_columns);
  });
}

ClusteringReport Connection::Clustering(std::string_view table,
                                        const ClusteringSettings& settings) {
  return RunAnalysis(Usable(session_), table, settings,
                     [&](StatementRun& run) { return AnalyseTable(run, table, settings); });
}

ClusteringReport Connection::ClusteringOfFiles(const std::string& path,
                                               const ClusteringSettings& settings) {
  return RunAnalysis(Usable(session_), "'" + path + "'", settings,
                     [&](StatementRun& run) { return AnalyseFiles(run, path, settings); });
}

std::string ClusterByKeys(const ClusteringReport& report) { return "LINEAR(" + report.key + ")"; }

std::string ToJson(const ClusteringReport& report) {
  const ClusteringDepth& depth = report.depth;
  Json histogram = Json::object();
  for (const auto& [bucket, count] : depth.depth_histogram) {
    histogram[fmt::format("{:05}", bucket)] = count;
  }
  const Json json = {{"cluster_by_keys", ClusterByKeys(report)},
                     {"total_partition_count", depth.partitions},
                     {"total_constant_partition_count", depth.constant_partitions},
                     {"total_isolated_partition_count", depth.isolated_partitions},
                     {"average_overlaps", depth.average_overlaps},
                     {"average_depth", depth.average_depth},
                     {"average_lookup_partitions", depth.average_lookup_partitions},
                     {"partition_depth_histogram", std::move(histogram)},
                     {"notes", fmt::format("{}", fmt::join(report.notes, " "))}};
  return OneLine(json);
}

}  // namespace drumlin
