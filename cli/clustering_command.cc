#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>

#include "cli/clustering_text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/data_text.h"
#include "cli/output.h"
#include "cli/report_file.h"
#include "drumlin/report.h"

namespace drumlin::cli {
namespace {

constexpr size_t kMostListedTables = 10;
// Most analyses read nothing, and end before a bar is worth showing.
constexpr std::chrono::milliseconds kProgressDelay{300};

[[noreturn]] void FailWithoutTable(const Context& context) {
  Result result = context.connection.Execute("SHOW TABLES");
  const auto column = static_cast<size_t>(
      std::ranges::find(result.columns(), "name", &ResultColumn::name) - result.columns().begin());
  std::vector<std::string> names;
  if (const std::optional<ResultBatch> batch = result.Next()) {
    for (size_t row = 0; row < batch->rows() && row <= kMostListedTables; ++row) {
      names.push_back(row < kMostListedTables ? batch->Text(row, column).value_or("") : "...");
    }
  }
  throw Error(ErrorKind::kUsage, fmt::format("\"{}\" is a database, so name a TABLE after it{}{}",
                                             context.arguments.database, names.empty() ? "" : ": ",
                                             fmt::join(names, ", ")));
}

ClusteringReport Analyse(const ClusteringCommand& command, const Context& context) {
  const ProgressDisplay display(context.connection, {.label = "Reading", .delay = kProgressDelay});
  if (!context.files) {
    if (!command.table) FailWithoutTable(context);
    if (command.settings.unit == ParquetUnit::kFile) {
      ReportNotice("--by is for Parquet; each of a table's partitions is one file");
    }
    return context.connection.Clustering(*command.table, command.settings);
  }
  try {
    ClusteringReport report =
        context.connection.ClusteringOfFiles(*context.files, command.settings);
    if (command.table) report.table = *command.table;
    return report;
  } catch (const Error& error) {
    if (command.settings.key || error.kind() != ErrorKind::kUsage) throw;
    throw Error(error.kind(), fmt::format("{}, with --key", error.what()));
  }
}

std::string Csv(const ClusteringReport& report) {
  const ClusteringDepth& depth = report.depth;
  return CsvLine({"cluster_by_keys", "total_partition_count", "total_constant_partition_count",
                  "total_isolated_partition_count", "average_overlaps", "average_depth",
                  "average_lookup_partitions", "notes"}) +
         CsvLine({ClusterByKeys(report), fmt::to_string(depth.partitions),
                  fmt::to_string(depth.constant_partitions),
                  fmt::to_string(depth.isolated_partitions), fmt::to_string(depth.average_overlaps),
                  fmt::to_string(depth.average_depth),
                  fmt::to_string(depth.average_lookup_partitions),
                  fmt::to_string(fmt::join(report.notes, " "))});
}

std::string_view NounOf(const ClusteringCommand& command, const Context& context) {
  if (!context.files) return "partition";
  return command.settings.unit == ParquetUnit::kFile ? "file" : "row group";
}

std::string Formatted(const ClusteringReport& report, std::string_view noun, Format format) {
  if (format == Format::kJson) return JsonLine(ToJson(report));
  if (format == Format::kCsv) return Csv(report);
  return ClusteringText(report, noun, Painter(STDOUT_FILENO));
}

}  // namespace

ExitStatus Run(const ClusteringCommand& command, const Context& context) {
  const ReportFile page(command.report_file, {context.files});
  const ClusteringReport report = Analyse(command, context);
  page.WriteBeside(Formatted(report, NounOf(command, context), context.arguments.format),
                   [&] { return ToHtml(report); });
  return ExitStatus::kSuccess;
}

}  // namespace drumlin::cli
