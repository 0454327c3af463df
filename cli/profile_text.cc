#include "cli/profile_text.h"

#include <fmt/format.h>

#include "cli/console.h"
#include "cli/quantities.h"
#include "cli/text_table.h"

namespace drumlin::cli {
namespace {

constexpr size_t kBarWidth = 20;
// A longer predicate, such as a long IN list, would push the figures out of sight.
constexpr size_t kPredicateWidth = 64;
constexpr std::string_view kIndent = "  ";

double Share(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::string PredicateTable(const TableProfile& scan, int descriptor) {
  TextTable table({{"predicate"},
                   {"partitions pruned", true},
                   {"blocks pruned", true},
                   {"rows tested", true},
                   {"rows kept", true}},
                  Painter(descriptor));
  std::vector<TextTable::Row> rows;
  rows.reserve(scan.predicates.size());
  for (const PredicateProfile& predicate : scan.predicates) {
    rows.push_back({CutToWidth(EscapeControls(predicate.text), kPredicateWidth),
                    FormatCount(predicate.partitions_pruned), FormatCount(predicate.blocks_pruned),
                    FormatCount(predicate.rows_in), FormatCount(predicate.rows_out)});
  }
  return table.Draw(rows, kIndent);
}

std::string BatchTable(const TableProfile& scan, int descriptor) {
  TextTable table({{"batch on"}, {"partitions", true}, {"bytes", true}, {"copied", true}, {"why"}},
                  Painter(descriptor));
  std::vector<TextTable::Row> rows;
  rows.reserve(scan.batches.size());
  for (const BatchProfile& batch : scan.batches) {
    rows.push_back({batch.device, FormatCount(batch.partitions), FormatBytes(batch.bytes),
                    FormatBytes(batch.bytes_copied), EscapeControls(batch.reason)});
  }
  return table.Draw(rows, kIndent);
}

std::string ScanText(const TableProfile& scan, int descriptor) {
  const Painter painter(descriptor);
  const double scanned = Share(scan.partitions_scanned, scan.partitions_total);
  std::string text = painter.Bold("Scan of " + EscapeControls(scan.table)) + "\n";
  text += fmt::format("{}partitions scanned  {} of {}", kIndent,
                      FormatCount(scan.partitions_scanned), FormatCount(scan.partitions_total));
  if (TerminalWidth(descriptor)) text += "  " + painter.Green(DrawBar(scanned, kBarWidth));
  if (scan.partitions_from_statistics > 0) {
    text += fmt::format("  ({} answered from statistics)",
                        FormatCount(scan.partitions_from_statistics));
  }
  text += fmt::format("\n{}bytes scanned       {}", kIndent, FormatBytes(scan.bytes_scanned));
  if (scan.bytes_scanned > 0) {
    text += fmt::format("  ({:.0f}% from cache)",
                        100 * Share(scan.bytes_from_cache, scan.bytes_scanned));
  }
  text += "\n";
  if (!scan.predicates.empty()) text += "\n" + PredicateTable(scan, descriptor);
  if (!scan.batches.empty()) text += "\n" + BatchTable(scan, descriptor);
  return text;
}

std::string WorkerText(const StatementProfile& profile, int descriptor) {
  if (!profile.on_cluster || profile.result_reused) return "";
  const std::string title = "\n" + Painter(descriptor).Bold("Workers") + "\n";
  if (profile.workers.empty()) {
    return fmt::format("{}{}None had a task. EXPLAIN shows what runs where.\n", title, kIndent);
  }
  TextTable table({{"address"},
                   {"tasks", true},
                   {"scanned", true},
                   {"from cache", true},
                   {"tasks stolen", true},
                   {"bytes stolen", true}},
                  Painter(descriptor));
  std::vector<TextTable::Row> rows;
  rows.reserve(profile.workers.size());
  for (const WorkerProfile& worker : profile.workers) {
    rows.push_back(
        {EscapeControls(worker.address), FormatCount(worker.tasks),
         FormatBytes(worker.bytes_scanned),
         fmt::format("{:.0f}%", 100 * Share(worker.bytes_from_cache, worker.bytes_scanned)),
         FormatCount(worker.tasks_stolen), FormatBytes(worker.bytes_stolen)});
  }
  return title + table.Draw(rows, kIndent);
}

std::string SpillText(const StatementProfile& profile, int descriptor) {
  const uint64_t local = profile.bytes_spilled_to_local_storage;
  const uint64_t remote = profile.bytes_spilled_to_remote_storage;
  if (local == 0 && remote == 0) return "";
  std::string text = "\n" + Painter(descriptor).Bold("Spilled") + "\n";
  if (local > 0) text += fmt::format("{}to local storage    {}\n", kIndent, FormatBytes(local));
  if (remote > 0) text += fmt::format("{}to remote storage   {}\n", kIndent, FormatBytes(remote));
  return text;
}

}  // namespace

std::string ProfileText(const StatementProfile& profile, int descriptor) {
  std::string text;
  if (profile.result_reused) {
    text = fmt::format(
        "\n{}\n{}Nothing was scanned. ALTER SESSION SET USE_CACHED_RESULT = FALSE runs every "
        "query.\n",
        Painter(descriptor).Bold("Result reused"), kIndent);
  }
  for (const TableProfile& scan : profile.scans) text += "\n" + ScanText(scan, descriptor);
  text += WorkerText(profile, descriptor) + SpillText(profile, descriptor);
  return fmt::format(
      "{}{}{} {} on {} ({}){}\n", text, text.empty() ? "" : "\n", Painter(descriptor).Bold("Time"),
      FormatMilliseconds(profile.elapsed_ms), profile.device, profile.simd_target,
      profile.warehouse.empty() ? "" : ", warehouse " + EscapeControls(profile.warehouse));
}

}  // namespace drumlin::cli
