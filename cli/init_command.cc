#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/outcome.h"
#include "cli/quantities.h"

namespace drumlin::cli {
namespace {

std::string Describe(const InitSettings& settings, const std::string& db,
                     const InitReport& report) {
  const InitMode mode = settings.mode;
  if (mode == InitMode::kCreate) {
    return fmt::format("Made {}database {}, with its partitions in {}.",
                       settings.key_file.empty() ? "" : "encrypted ", db,
                       report.store.empty() ? "its own folder" : report.store);
  }
  const std::string state =
      fmt::format("{} at version {}{}", FormatCount(report.tables, "table"), report.version,
                  report.committed_on.empty() ? "" : " of " + report.committed_on);
  return fmt::format("{}, with {}. Any other folder of this database can now only read.",
                     mode == InitMode::kRestore
                         ? fmt::format("Restored {} from {}", db, report.store)
                         : fmt::format("{} now owns {}", db, report.store),
                     state);
}

void ReportLosses(const InitReport& report) {
  for (const std::string& snapshot : report.damaged_snapshots) {
    ReportNotice(fmt::format("passed over {}, which is damaged", snapshot));
  }
  if (report.files_stranded > 0) {
    ReportNotice(fmt::format(
        "the store has {} outside this catalog, most likely of later commits. `maintain` spares "
        "them until {}: if the folder that wrote them turns up, `init --adopt` there brings those "
        "commits back",
        FormatCount(report.files_stranded, "partition file"), report.stranded_until));
  }
  if (report.files_missing > 0) {
    ReportNotice(fmt::format("the store lacks {} of this catalog; `drumlin check` names the tables",
                             FormatCount(report.files_missing, "partition file")));
  }
}

}  // namespace

ExitStatus RunInit(const InitCommand& command, const Arguments& arguments) {
  InitSettings settings = command.settings;
  settings.key_file = arguments.options.key_file;
  const InitReport report = InitializeDatabase(arguments.database, settings);
  PrintOutcome(
      arguments.format, Describe(settings, arguments.database, report),
      {Figure::Text("folder", report.folder), Figure::TextOrNull("store", report.store),
       Figure::Bare("version", std::to_string(report.version)),
       Figure::TextOrNull("committed_on", report.committed_on),
       Figure::Count("tables", report.tables), Figure::TextOrNull("snapshot", report.snapshot),
       Figure::Files("damaged_snapshots", report.damaged_snapshots),
       Figure::Count("files_stranded", report.files_stranded),
       Figure::TextOrNull("stranded_until", report.stranded_until),
       Figure::Count("files_missing", report.files_missing)});
  ReportLosses(report);
  return ExitStatus::kSuccess;
}

}  // namespace drumlin::cli
