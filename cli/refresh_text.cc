#include "cli/refresh_text.h"

#include <fmt/format.h>

#include "cli/quantities.h"

namespace drumlin::cli {
namespace {

std::string CommitAsJson(const DivergedCommit& commit) {
  return JsonObject({{"version", std::to_string(commit.version)},
                     {"committed_on", JsonString(commit.committed_on)},
                     {"statement_id", JsonStringOrNull(commit.statement_id)},
                     {"statement", JsonStringOrNull(commit.statement)},
                     {"tables", JsonArray(commit.tables, JsonString)}});
}

std::string DescribeFiles(const RefreshReport& report, bool dry_run) {
  std::string text =
      fmt::format("{} {}, {}", dry_run ? "Would copy" : "Copied",
                  FormatCount(report.files_copied, "file"), FormatBytes(report.bytes_copied));
  if (report.files_copied == 0) text = "No file to copy";
  if (report.files_resumed > 0) {
    text += fmt::format("; an interrupted refresh had left {}", FormatCount(report.files_resumed));
  }
  if (report.files_present > 0) {
    text += fmt::format("; it had {} already", FormatCount(report.files_present, "file"));
  }
  return text + ".";
}

}  // namespace

std::string DescribeRefresh(const RefreshReport& report, bool dry_run) {
  std::string text =
      fmt::format("{} {}{} to version {}: {}, {}. {}", dry_run ? "Would refresh" : "Refreshed",
                  report.target, report.group.empty() ? "" : " (group " + report.group + ")",
                  report.version, FormatCount(report.tables, "table"),
                  FormatCount(report.commits, "new commit"), DescribeFiles(report, dry_run));
  if (report.snapshot_uploaded) text += " Saved its catalog in its store.";
  if (report.failed_back) {
    text += dry_run ? " It is a primary, and would become a secondary."
                    : " It was a primary, and is now a read-only secondary.";
  }
  if (report.diverged.empty()) return text;
  return text + fmt::format(" {} {}:", dry_run ? "Would discard" : "Discarded",
                            FormatCount(report.diverged.size(), "diverged commit"));
}

std::vector<Figure> FiguresOfRefresh(const RefreshReport& report) {
  return {Figure::Text("source", report.source),
          Figure::Text("target", report.target),
          Figure::TextOrNull("group", report.group),
          Figure::Bare("epoch", std::to_string(report.epoch)),
          Figure::Bare("version", std::to_string(report.version)),
          Figure::TextOrNull("primary_snapshot_time", report.primary_snapshot_time),
          Figure::Count("commits", report.commits),
          Figure::Count("tables", report.tables),
          Figure::Count("files_copied", report.files_copied),
          Figure::Count("bytes_copied", report.bytes_copied),
          Figure::Count("files_resumed", report.files_resumed),
          Figure::Count("files_present", report.files_present),
          Figure::Bare("failed_back", JsonBoolean(report.failed_back)),
          {"diverged", std::to_string(report.diverged.size()),
           JsonArray(report.diverged, CommitAsJson)},
          Figure::Bare("snapshot_uploaded", JsonBoolean(report.snapshot_uploaded))};
}

std::string ScheduledRefreshAsJson(const RefreshReport& report) {
  std::vector<JsonMember> members = MembersOf(FiguresOfRefresh(report));
  members.emplace_back("error", JsonStringOrNull(report.error));
  return JsonObject(members);
}

}  // namespace drumlin::cli
