// The commands that move rows in and out: load, generate and export.
#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/outcome.h"
#include "cli/quantities.h"
#include "datasets/datasets.h"
#include "drumlin/script.h"

namespace drumlin::cli {
namespace {

// Beyond this many, the skipped files of a daily load would bury its outcome. JSON lists them all.
constexpr size_t kMostSkipNotices = 20;

std::vector<Figure> LoadFigures(const LoadReport& report, double elapsed_ms) {
  return {Figure::Text("statement_id", report.statement_id),
          Figure::Text("table", report.table),
          Figure::Bare("created", JsonBoolean(report.created)),
          Figure::Count("rows", report.rows),
          Figure::Count("partitions", report.partitions),
          Figure::Count("bytes", report.stored_bytes),
          Figure::Bare("elapsed_ms", JsonNumber(elapsed_ms))};
}

std::string Destination(const LoadReport& report, double elapsed_ms) {
  return fmt::format("into {}table {} in {}: {}, {}.", report.created ? "new " : "", report.table,
                     FormatMilliseconds(elapsed_ms), FormatCount(report.partitions, "partition"),
                     FormatBytes(report.stored_bytes));
}

void NoticeSkipped(const std::vector<std::string>& paths) {
  const size_t listed = std::min(paths.size(), kMostSkipNotices);
  for (size_t i = 0; i < listed; ++i) ReportNotice("skipped " + paths[i] + ": already loaded");
  if (listed < paths.size()) {
    ReportNotice("skipped " + FormatCount(paths.size() - listed, "more file") +
                 "; --format json lists them");
  }
}

// The only text that an error of a load can point into is its key.
template <typename Load>
LoadReport PointingIntoKey(const LoadSettings& settings, Load load) {
  try {
    return load();
  } catch (const Error& error) {
    if (!settings.cluster_by || !error.position()) throw;
    throw Error(error.kind(), "in --cluster-by: " + FormatError(error, *settings.cluster_by));
  }
}

}  // namespace

ExitStatus Run(const LoadCommand& command, const Context& context) {
  const auto [report, elapsed_ms] = WithProgress(
      context.connection, {.label = "Loading " + command.table}, [&](Connection& connection) {
        return PointingIntoKey(command.settings, [&] {
          return connection.LoadFiles(command.table, command.files, command.settings);
        });
      });
  NoticeSkipped(report.files_skipped);

  std::string sentence = report.files_loaded.empty()
                             ? "Nothing new to load into table " + report.table + "."
                             : fmt::format("Loaded {} from {} {}", FormatCount(report.rows, "row"),
                                           FormatCount(report.files_loaded.size(), "file"),
                                           Destination(report, elapsed_ms));
  if (!report.files_skipped.empty()) {
    sentence += " Skipped " + FormatCount(report.files_skipped.size(), "file") + ".";
  }
  std::vector<Figure> figures = LoadFigures(report, elapsed_ms);
  figures.push_back(Figure::Files("files_loaded", report.files_loaded));
  figures.push_back(Figure::Files("files_skipped", report.files_skipped));
  PrintOutcome(context.arguments.format, sentence, figures);
  return ExitStatus::kSuccess;
}

ExitStatus Run(const GenerateCommand& command, const Context& context) {
  const std::vector<DatasetInfo> datasets = ListDatasets();
  const uint64_t rows = command.rows.value_or(
      std::ranges::find(datasets, command.dataset, &DatasetInfo::name)->default_rows);
  const std::string table = command.table.value_or(command.dataset);
  // Making the rows of a sorted load is half of its work.
  const uint64_t steps = command.settings.cluster_by ? 2 * rows : rows;
  const auto [report, elapsed_ms] =
      WithProgress(context.connection, {.label = "Generating " + table, .total_rows = steps},
                   [&](Connection& connection) {
                     ArrowArrayStream stream{};
                     GenerateDataset(command.dataset, rows, command.seed, &stream);
                     return PointingIntoKey(command.settings, [&] {
                       return connection.LoadStream(table, &stream, command.settings);
                     });
                   });
  PrintOutcome(
      context.arguments.format,
      "Generated " + FormatCount(report.rows, "row") + " " + Destination(report, elapsed_ms),
      LoadFigures(report, elapsed_ms));
  return ExitStatus::kSuccess;
}

ExitStatus Run(const ExportCommand& command, const Context& context) {
  const auto [report, elapsed_ms] = WithProgress(
      context.connection, {.label = "Exporting " + command.table}, [&](Connection& connection) {
        return connection.Export(command.table, command.file,
                                 {.spreadsheet_safe = context.arguments.spreadsheet_safe});
      });
  PrintOutcome(
      context.arguments.format,
      fmt::format("Exported {} to {} in {}: {}.", FormatCount(report.rows, "row"), command.file,
                  FormatMilliseconds(elapsed_ms), FormatBytes(report.file_bytes)),
      {Figure::Text("table", command.table), Figure::Text("file", command.file),
       Figure::Count("rows", report.rows), Figure::Count("bytes", report.file_bytes),
       Figure::Bare("elapsed_ms", JsonNumber(elapsed_ms))});
  return ExitStatus::kSuccess;
}

}  // namespace drumlin::cli
