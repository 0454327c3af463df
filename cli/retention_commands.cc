// The commands that act on a database's past: maintain and recover.
#include <fmt/format.h>
#include <poll.h>

#include <chrono>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/interrupts.h"
#include "cli/outcome.h"
#include "cli/quantities.h"
#include "cli/refresh_text.h"
#include "cli/rewrite_text.h"

namespace drumlin::cli {
namespace {

// Ctrl-C may reach another thread, and so not end a wait.
constexpr int kInterruptCheckMs = 100;

std::string Describe(const MaintenanceReport& report) {
  std::string text =
      report.cached_results_deleted == 0 ? "Nothing to delete." : "No data to delete.";
  if (report.files_deleted > 0) {
    text = fmt::format("Deleted {}, {}.", FormatCount(report.files_deleted, "file"),
                       FormatBytes(report.bytes_deleted));
  }
  if (report.orphans_deleted > 0) {
    text += fmt::format(" A crash had left {} of them.", FormatCount(report.orphans_deleted));
  }
  if (report.tables_purged > 0) {
    text += fmt::format(" Purged {}.", FormatCount(report.tables_purged, "dropped table"));
  }
  if (report.cached_results_deleted > 0) {
    text += fmt::format(" Removed {} from the cache.",
                        FormatCount(report.cached_results_deleted, "expired result"));
  }
  if (report.files_in_use > 0) {
    text += fmt::format(" Kept {} ({}) that running work may still read.",
                        FormatCount(report.files_in_use, "expired file"),
                        FormatBytes(report.bytes_in_use));
  }
  if (!report.foreign_files.empty()) {
    text += fmt::format(" Left alone {} in data/ that Drumlin did not write, such as \"{}\".",
                        FormatCount(report.foreign_files.size(), "file"), report.foreign_files[0]);
  }
  if (report.snapshot_version) {
    text += fmt::format(" Saved version {} of the catalog in the store.", *report.snapshot_version);
  }
  return text;
}

// False if one has failed.
bool ReportRefreshes(const Context& context, const std::vector<RefreshReport>& refreshes) {
  bool succeeded = true;
  for (const RefreshReport& refresh : refreshes) {
    if (!refresh.error.empty()) {
      ReportError("group " + refresh.group + " was not refreshed: " + refresh.error);
      succeeded = false;
    } else if (context.arguments.format == Format::kTable) {
      PrintOutcome(Format::kTable, DescribeRefresh(refresh), {});
    }
  }
  return succeeded;
}

ExitStatus MaintainOnce(const Context& context, bool is_first) {
  const auto [report, elapsed_ms] =
      WithProgress(context.connection, {.label = "Maintaining"},
                   [&](Connection& connection) { return connection.Maintain(); });
  const bool was_idle = report.files_deleted == 0 && report.tables_purged == 0 &&
                        report.cached_results_deleted == 0 && report.rewrites.empty() &&
                        report.refreshes.empty() && !report.snapshot_version;
  if (!is_first && was_idle) return ExitStatus::kSuccess;
  uint64_t rows_rewritten = 0;
  uint64_t bytes_rewritten = 0;
  for (const ReclusterReport& rewrite : report.rewrites) {
    if (context.arguments.format == Format::kTable) {
      PrintOutcome(Format::kTable, DescribeRewrite(rewrite), {});
    }
    rows_rewritten += rewrite.rows_rewritten;
    bytes_rewritten += rewrite.bytes_rewritten;
  }
  const bool refreshed_all = ReportRefreshes(context, report.refreshes);
  const std::string snapshot =
      report.snapshot_version ? std::to_string(*report.snapshot_version) : "";
  PrintOutcome(context.arguments.format, Describe(report),
               {Figure::Count("files_deleted", report.files_deleted),
                Figure::Count("bytes_deleted", report.bytes_deleted),
                Figure::Count("orphans_deleted", report.orphans_deleted),
                Figure::Count("files_in_use", report.files_in_use),
                Figure::Count("bytes_in_use", report.bytes_in_use),
                Figure::Count("tables_purged", report.tables_purged),
                Figure::Count("cached_results_deleted", report.cached_results_deleted),
                Figure::Files("foreign_files", report.foreign_files),
                Figure::Count("rows_rewritten", rows_rewritten),
                Figure::Count("bytes_rewritten", bytes_rewritten),
                {"rewrites", std::to_string(report.rewrites.size()),
                 JsonArray(report.rewrites, RewriteAsJson)},
                {"refreshes", std::to_string(report.refreshes.size()),
                 JsonArray(report.refreshes, ScheduledRefreshAsJson)},
                {"snapshot_version", snapshot, snapshot.empty() ? "null" : snapshot},
                Figure::Bare("elapsed_ms", JsonNumber(elapsed_ms))},
               is_first ? CsvHeader::kPrint : CsvHeader::kOmit);
  return refreshed_all ? ExitStatus::kSuccess : ExitStatus::kFailure;
}

// False if Ctrl-C ended the wait.
bool Wait(uint64_t seconds) {
  using Timer = std::chrono::steady_clock;
  const Timer::time_point begin = Timer::now();
  const std::chrono::duration<double> interval(static_cast<double>(seconds));
  while (!Interrupted() && Timer::now() - begin < interval) poll(nullptr, 0, kInterruptCheckMs);
  return !Interrupted();
}

}  // namespace

ExitStatus Run(const MaintainCommand& command, const Context& context) {
  const ExitStatus status = MaintainOnce(context, /*is_first=*/true);
  if (!command.watch) return status;
  ReportNotice("maintaining every " + FormatCount(command.interval_seconds, "second") +
               "; Ctrl-C stops");
  while (Wait(command.interval_seconds)) {
    try {
      MaintainOnce(context, /*is_first=*/false);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kCancelled) break;
      // A busy catalog passes; damage needs a person.
      if (error.kind() != ErrorKind::kConflict) throw;
      ReportNotice(error.what());
    }
  }
  return ExitStatus::kSuccess;
}

ExitStatus Run(const RecoverCommand& command, const Context& context) {
  const RecoveryReport report =
      context.connection.Recover(command.table, command.time, command.new_table);
  PrintOutcome(
      context.arguments.format,
      fmt::format("Recovered {} of {} into new table {}, from version {} of {}.",
                  FormatCount(report.rows, "row"), command.table, report.table, report.version,
                  report.committed_on),
      {Figure::Text("statement_id", report.statement_id), Figure::Text("table", report.table),
       Figure::Bare("version", std::to_string(report.version)),
       Figure::Text("committed_on", report.committed_on), Figure::Count("rows", report.rows),
       Figure::Count("partitions", report.partitions),
       Figure::Count("bytes", report.stored_bytes)});
  return ExitStatus::kSuccess;
}

}  // namespace drumlin::cli
