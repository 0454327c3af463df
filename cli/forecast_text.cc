#include "cli/forecast_text.h"

#include <fmt/format.h>

#include <cmath>

#include "cli/data_text.h"
#include "cli/quantities.h"
#include "cli/text_page.h"

namespace drumlin::cli {
namespace {

using report::FormatDays;
using report::FormatEstimatedBytes;
using report::FormatPercent;

// A forecast's text, in the order in which it is shown.
struct Page {
  std::string basis;
  std::vector<TextTable::Heading> headings;
  std::vector<TextTable::Row> rows;
  std::vector<std::string> warnings;
  std::vector<std::string> notes;
};

class PageWriter : TextPage {
 public:
  PageWriter(size_t width, Painter painter) : TextPage(width, painter) {}

  std::string Write(const Page& page) && {
    Paragraph("", page.basis);
    text_ += "\n" + TextTable(page.headings, painter_).Draw(page.rows, kIndent) + "\n";
    for (const std::string& warning : page.warnings) {
      Paragraph("Warning: ", warning, &Painter::Yellow);
    }
    for (const std::string& note : page.notes) Paragraph("", note, &Painter::Dim);
    return std::move(text_);
  }
};

// To three digits: "0.865×", "6.05×", "1,200×".
std::string TableSizes(double sizes) {
  if (sizes > 0 && sizes < 0.0001) return "<0.0001×";
  return (sizes < 100 ? fmt::format("{:.3g}", sizes) : report::FormatNumber(sizes)) + "×";
}

std::string Describe(const StorageAmount& amount) {
  if (!amount.bytes) return TableSizes(amount.table_sizes.value_or(0));
  const std::string bytes = FormatEstimatedBytes(*amount.bytes);
  return amount.table_sizes ? fmt::format("{} ({})", bytes, TableSizes(*amount.table_sizes))
                            : bytes;
}

std::string BasisOfModel(const ChangeModel& model, const RetentionForecast& forecast) {
  const double share = forecast.replaced_per_day.table_sizes.value_or(0);
  return fmt::format("Changing {} a day, {}, replaces {} of {}{}: {} of the table{}.",
                     FormatCount(model.changed_rows, "row"),
                     model.pattern == ChangePattern::kScattered ? "scattered" : "side by side",
                     report::FormatNumber(share * static_cast<double>(model.partitions)),
                     FormatCount(model.partitions, "partition"),
                     model.partition_rows ? " of " + FormatCount(*model.partition_rows, "row") : "",
                     FormatPercent(share),
                     model.table_bytes ? "'s " + FormatBytes(*model.table_bytes) : "");
}

std::string BasisOfTable(const ChangeHistory& history, const RetentionForecast& forecast) {
  const std::string opening =
      fmt::format("{} holds {}. In {} of history,", forecast.table,
                  FormatBytes(forecast.table_bytes.value_or(0)), FormatDays(history.days));
  if (history.dml_commits + history.reclustering_commits == 0) {
    return opening + " it gave up no partition.";
  }
  const std::string reclustering =
      history.reclustering_commits == 0
          ? "nothing"
          : fmt::format("{} in {} ({} of every figure below)",
                        FormatBytes(history.reclustering_bytes),
                        FormatCount(history.reclustering_commits, "commit"),
                        FormatPercent(forecast.reclustering_share));
  const std::string dml = history.dml_commits == 0 ? "nothing"
                                                   : FormatBytes(history.dml_bytes) + " in " +
                                                         FormatCount(history.dml_commits, "commit");
  return fmt::format("{} DML replaced {}, and reclustering {}. That is {} a day.", opening, dml,
                     reclustering, Describe(forecast.replaced_per_day));
}

// "0.42 ms", "2.85 s": the settings may differ in the third digit alone.
std::string Latency(double seconds) {
  if (seconds < 1) return fmt::format("{:.2f} ms", seconds * 1000);
  return fmt::format("{:.2f} s", seconds);
}

std::string Duration(double seconds) {
  constexpr double kSecondsPerHour = 3600;
  if (seconds < kSecondsPerHour) return FormatMilliseconds(seconds * 1000);
  const auto minutes = static_cast<uint64_t>(std::llround(seconds / 60));
  return fmt::format("{} h {} min", FormatCount(minutes / 60), minutes % 60);
}

// An empty field stands for NULL.
std::string Field(std::optional<double> value) { return value ? fmt::format("{}", *value) : ""; }

}  // namespace

std::string ForecastText(const RetentionForecast& forecast, size_t width, Painter painter) {
  Page page{
      .headings = {{"days", true}, {"Time Travel", true}, {"fail-safe", true}, {"total", true}},
      .warnings = forecast.warnings,
      .notes = forecast.notes};
  if (forecast.model) page.basis = BasisOfModel(*forecast.model, forecast);
  if (forecast.history) page.basis = BasisOfTable(*forecast.history, forecast);
  const bool has_marks = forecast.history || forecast.fail_safe_days == 0;
  if (has_marks) page.headings.push_back({"setting"});
  for (const RetentionCost& cost : forecast.settings) {
    page.rows.push_back({FormatCount(cost.days), Describe(cost.time_travel),
                         Describe(cost.fail_safe), Describe(cost.total)});
    if (!has_marks) continue;
    page.rows.back().emplace_back(cost.is_current   ? "current"
                                  : cost.is_allowed ? ""
                                                    : "not allowed");
  }
  page.notes.insert(page.notes.begin(),
                    "Each figure is kept beside the table itself, once it has stopped growing. "
                    "1× is the table's size.");
  return PageWriter(width, painter).Write(page);
}

std::string ForecastText(const SuspendForecast& forecast, size_t width, Painter painter) {
  Page page{.basis = fmt::format("{} {} over {}, at {} cold, {} warm and {} credit{} an hour.",
                                 FormatCount(forecast.queries),
                                 forecast.queries == 1 ? "query" : "queries",
                                 Duration(forecast.span_seconds), Latency(forecast.cold_seconds),
                                 Latency(forecast.warm_seconds), forecast.credits_per_hour,
                                 forecast.credits_per_hour == 1 ? "" : "s"),
            .headings = {{"AUTO_SUSPEND", true},
                         {"credits", true},
                         {"idle", true},
                         {"cold starts", true},
                         {"mean latency", true},
                         {"p95 latency", true}},
            .warnings = forecast.warnings,
            .notes = forecast.notes};
  for (const SuspendCost& cost : forecast.settings) {
    page.rows.push_back(
        {FormatCount(cost.auto_suspend_seconds) + " s", fmt::format("{:.2f}", cost.credits),
         FormatPercent(cost.idle_seconds / cost.billed_seconds), FormatCount(cost.cold_starts),
         Latency(cost.mean_latency_seconds), Latency(cost.p95_latency_seconds)});
  }
  page.notes.insert(page.notes.begin(),
                    "Each start is billed until its suspension, and for at least a minute.");
  return PageWriter(width, painter).Write(page);
}

std::string ForecastCsv(const RetentionForecast& forecast) {
  std::string text = CsvLine({"days", "is_current", "is_allowed", "time_travel_table_sizes",
                              "time_travel_bytes", "fail_safe_table_sizes", "fail_safe_bytes",
                              "total_table_sizes", "total_bytes", "reclustering_share"});
  for (const RetentionCost& cost : forecast.settings) {
    text += fmt::format("{},{},{}", cost.days, cost.is_current, cost.is_allowed);
    for (const StorageAmount& amount : {cost.time_travel, cost.fail_safe, cost.total}) {
      text += fmt::format(",{},{}", Field(amount.table_sizes), Field(amount.bytes));
    }
    text += fmt::format(",{}\n", forecast.reclustering_share);
  }
  return text;
}

std::string ForecastCsv(const SuspendForecast& forecast) {
  std::string text = CsvLine({"auto_suspend_seconds", "credits", "billed_seconds", "idle_seconds",
                              "cold_starts", "mean_latency_seconds", "p95_latency_seconds"});
  for (const SuspendCost& cost : forecast.settings) {
    text += fmt::format("{},{},{},{},{},{},{}\n", cost.auto_suspend_seconds, cost.credits,
                        cost.billed_seconds, cost.idle_seconds, cost.cold_starts,
                        cost.mean_latency_seconds, cost.p95_latency_seconds);
  }
  return text;
}

}  // namespace drumlin::cli
