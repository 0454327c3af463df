#include "cli/rewrite_text.h"

#include <fmt/format.h>

#include "cli/quantities.h"

namespace drumlin::cli {
namespace {

std::string DescribeWork(const ReclusterReport& report) {
  const std::string amount = fmt::format(
      "{} ({}) from {} into {}", FormatCount(report.rows_rewritten, "row"),
      FormatBytes(report.bytes_rewritten), FormatCount(report.partitions_removed, "partition"),
      FormatCount(report.partitions_added));
  if (report.key.empty()) {
    return fmt::format("Merged small partitions of {}: {}.", report.table, amount);
  }
  if (report.partitions_removed > 0) {
    return fmt::format("Reclustered {} by ({}): {}. Average depth went from {:.2f} to {:.2f}.",
                       report.table, report.key, amount, report.depth_before, report.depth_after);
  }
  const bool is_done = !report.stopped_by_budget && !report.stopped_by_writer;
  return fmt::format("{} {} by ({}). Average depth is {:.2f}.", report.table,
                     is_done ? "is already clustered" : "was not reclustered", report.key,
                     report.depth_after);
}

}  // namespace

std::string DescribeRewrite(const ReclusterReport& report) {
  std::string text = DescribeWork(report);
  if (report.stopped_by_writer) return text + " A writer was changing the table; run it again.";
  if (!report.stopped_by_budget) return text;
  return text + (report.partitions_removed > 0 ? " The budget left work for another run."
                                               : " No useful merge fits in the budget.");
}

std::vector<Figure> FiguresOfRewrite(const ReclusterReport& report) {
  const auto keyed = [&](const Figure& figure) {
    return report.key.empty() ? Figure::Null(figure.name) : figure;
  };
  return {Figure::Text("table", report.table),
          keyed(Figure::Text("key", report.key)),
          Figure::Count("rows_rewritten", report.rows_rewritten),
          Figure::Count("bytes_rewritten", report.bytes_rewritten),
          Figure::Count("partitions_removed", report.partitions_removed),
          Figure::Count("partitions_added", report.partitions_added),
          keyed(Figure::Bare("depth_before", fmt::to_string(report.depth_before))),
          keyed(Figure::Bare("depth_after", fmt::to_string(report.depth_after))),
          Figure::Bare("cpu_seconds", JsonNumber(report.cpu_seconds)),
          Figure::Bare("credits_used", fmt::to_string(report.credits_used)),
          Figure::Bare("stopped_by_budget", JsonBoolean(report.stopped_by_budget)),
          Figure::Bare("stopped_by_writer", JsonBoolean(report.stopped_by_writer))};
}

std::string RewriteAsJson(const ReclusterReport& report) {
  return JsonObject(MembersOf(FiguresOfRewrite(report)));
}

}  // namespace drumlin::cli
