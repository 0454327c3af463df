// The commands that keep a second copy of a database: replicate and promote.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/output.h"
#include "cli/quantities.h"
#include "cli/refresh_text.h"
#include "cli/text_table.h"

namespace drumlin::cli {
namespace {

// A statement may be as long as a file. JSON has all of it.
constexpr size_t kCommitListWidth = 160;

void PrintCommits(const std::vector<DivergedCommit>& commits) {
  TextTable table(
      {{"version", true}, {"committed_on"}, {"statement_id"}, {"tables"}, {"statement"}},
      Painter(STDOUT_FILENO));
  std::vector<TextTable::Row> rows;
  for (const DivergedCommit& commit : commits) {
    std::string statement = commit.statement;
    std::ranges::replace(statement, '\n', ' ');
    rows.push_back({std::to_string(commit.version), commit.committed_on, commit.statement_id,
                    EscapeControls(fmt::to_string(fmt::join(commit.tables, ", "))),
                    EscapeControls(statement)});
  }
  WriteOutput(table.Draw(rows, {}, kCommitListWidth));
}

}  // namespace

ExitStatus Run(const ReplicateCommand& command, const Context& context) {
  const auto [report, elapsed_ms] =
      WithProgress(context.connection, {.label = "Replicating"}, [&](Connection& connection) {
        return connection.Replicate(command.target, command.settings);
      });
  const Format format = context.arguments.format;
  std::vector<Figure> figures = FiguresOfRefresh(report);
  figures.push_back(Figure::Bare("dry_run", JsonBoolean(command.settings.dry_run)));
  figures.push_back(Figure::Bare("elapsed_ms", JsonNumber(elapsed_ms)));
  PrintOutcome(format, DescribeRefresh(report, command.settings.dry_run), figures);
  if (format == Format::kTable && !report.diverged.empty()) PrintCommits(report.diverged);
  return ExitStatus::kSuccess;
}

ExitStatus Run(const PromoteCommand& /*command*/, const Context& context) {
  const PromotionReport report = context.connection.Promote();
  PrintOutcome(
      context.arguments.format,
      fmt::format("Promoted {} to primary, in epoch {}. It has all that {} had committed "
                  "by {} (version {}), which was {} ago.",
                  report.folder, report.epoch, report.former_primary, report.primary_snapshot_time,
                  report.version, FormatMilliseconds(report.lag_seconds * 1000)),
      {Figure::Text("folder", report.folder), Figure::Text("former_primary", report.former_primary),
       Figure::Bare("epoch", std::to_string(report.epoch)),
       Figure::Bare("version", std::to_string(report.version)),
       Figure::Text("primary_snapshot_time", report.primary_snapshot_time),
       Figure::Bare("lag_seconds", JsonNumber(report.lag_seconds))});
  return ExitStatus::kSuccess;
}

}  // namespace drumlin::cli
