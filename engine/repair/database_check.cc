#include "engine/repair/database_check.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "engine/repair/damaged_tables.h"
#include "engine/results/result_cache.h"
#include "engine/system/history_files.h"
#include "engine/system/query_log.h"
#include "engine/system/recluster_log.h"
#include "storage/catalog/catalog_file.h"
#include "storage/maintenance/maintenance.h"
#include "storage/replication/role.h"

namespace drumlin {
namespace {

std::vector<CheckReport::Finding> Publish(const std::vector<CheckFinding>& findings) {
  std::vector<CheckReport::Finding> published;
  published.reserve(findings.size());
  for (const CheckFinding& finding : findings) {
    published.push_back({.table = finding.table, .file = finding.file, .message = finding.message});
  }
  return published;
}

// `read` gives whether the log has a torn record.
void CheckLog(const std::string& path, const std::function<bool()>& read, CheckReport& report) {
  try {
    if (!read()) return;
    report.notes.push_back(
        {.file = path,
         .message = path + " has a record that was cut short, as by a crash or a full disk; the "
                           "history lacks it"});
  } catch (const Error& error) {
    if (std::string_view(error.what()).find(path) != std::string_view::npos) {
      report.problems.push_back({.file = path, .message = error.what()});
    } else if (report.problems.empty()) {
      throw;  // Otherwise it is the catalog, which has the keys, and has been reported.
    }
  }
}

void CheckHistory(StatementRun& run, CheckReport& report) {
  CatalogFile& catalog = run.storage().catalog();
  for (const std::string& path : run.engine().history().LogPaths()) {
    run.ThrowIfCancelled();
    const auto read = [&] {
      const QueryLog log = ReadQueryLog(path, &catalog);
      BlamingLog(path, [&] { DecodeRecords(log.records.bytes(), [](const StatementRecord&) {}); });
      return log.is_torn;
    };
    CheckLog(path, read, report);
  }
  for (const std::string& path : ReclusterLogPaths(catalog.folder())) {
    CheckLog(path, [&] { return ReadReclusterLog(catalog, path).is_torn; }, report);
  }
}

void NoteHowASecondaryIsMended(StatementRun& run, CheckReport& report) {
  const std::string catalog = run.storage().catalog().folder().catalog();
  const auto is_catalogs = [&](const auto& problem) { return problem.file.starts_with(catalog); };
  if (std::ranges::any_of(report.problems, is_catalogs)) return;
  const Role role = ReadRole(run.storage().catalog());
  if (!role.is_secondary()) return;
  report.notes.push_back(
      {.file = run.storage().folder(),
       .message = fmt::format("{} is a secondary of {}: remove its damaged partition files, and "
                              "the next refresh copies those that the primary still uses",
                              run.storage().folder(), role.primary)});
}

}  // namespace

CheckReport CheckDatabase(StatementRun& run) {
  run.engine().RequireDatabase();
  // A file that maintenance deleted meanwhile would pass for a lost one.
  const MaintenanceLock lock(run.storage(), LockMode::kShared, [&] { run.ThrowIfCancelled(); });
  CheckFindings findings;
  run.Execute([&] {
    findings =
        run.storage().Check([&run](uint64_t done, uint64_t all) { run.ReportFraction(done, all); });
  });
  CheckReport report{.tables = findings.tables,
                     .partitions = findings.files,
                     .rows = findings.rows,
                     .stored_bytes = findings.stored_bytes,
                     .problems = Publish(findings.problems),
                     .notes = Publish(findings.notes),
                     .damaged_tables = FindDamagedTables(run, findings.damaged_file_ids)};
  if (!report.damaged_tables.empty()) NoteHowASecondaryIsMended(run, report);
  CheckHistory(run, report);
  for (const std::string& path : run.engine().results().store.FindDamaged()) {
    report.notes.push_back(
        {.file = path,
         .message = path + " has a damaged cached result, which will be computed again"});
  }
  return report;
}

}  // namespace drumlin
