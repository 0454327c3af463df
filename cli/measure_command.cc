#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/data_text.h"
#include "cli/measure_baseline.h"
#include "cli/measure_text.h"
#include "cli/output.h"
#include "cli/quantities.h"
#include "cli/report_file.h"
#include "cli/script_input.h"
#include "cli/text_page.h"
#include "drumlin/plain_text.h"
#include "drumlin/report.h"

namespace drumlin::cli {
namespace {

constexpr size_t kMostRegressions = 20;

std::string CommandText(const std::vector<std::string>& words) {
  std::string text = "drumlin";
  for (const std::string& word : words) text += " " + ShellWord(word);
  return text;
}

Measurement Measure(const MeasureCommand& command, const Context& context) {
  MeasureSettings settings = command.settings;
  settings.workload = ReadWholeInput(command.workload_file);
  settings.command = CommandText(context.arguments.words);
  const ProgressDisplay display(context.connection, {.label = "Measuring"});
  return context.connection.Measure(settings);
}

std::string Formatted(const Measurement& measurement, Format format) {
  if (format == Format::kJson) return JsonLine(ToJson(measurement));
  if (format == Format::kCsv) return MeasurementCsv(measurement);
  return MeasurementText(measurement, PageWidth(), Painter(STDOUT_FILENO));
}

bool ReportAnswers(const Measurement& measurement) {
  if (measurement.differences.empty()) return true;
  const AnswerDifference& first = measurement.differences.front();
  ReportError(
      fmt::format("the layouts give different answers: {} disagrees with {} on the query "
                  "on line {}, as {}",
                  measurement.tables[first.table].name, measurement.tables[0].name,
                  measurement.queries[first.query].line, first.detail));
  return false;
}

bool ReportComparison(const Baseline& baseline, const Measurement& measurement, double allowed) {
  const auto [regressions, notices] = baseline.Compare(measurement, allowed);
  for (const std::string& notice : notices) ReportNotice(notice);
  const std::string limit =
      fmt::format("of more than {:g}% from the baseline \"{}\"", allowed * 100, baseline.path());
  if (regressions.empty()) {
    WriteMessage("No regression " + EscapeControls(limit) + "\n");
    return true;
  }
  std::string message = FormatCount(regressions.size(), "regression") + " " + limit;
  for (size_t i = 0; i < std::min(regressions.size(), kMostRegressions); ++i) {
    message += "\n  " + EscapeControls(regressions[i]);
  }
  if (regressions.size() > kMostRegressions) {
    message += "\n  and " + FormatCount(regressions.size() - kMostRegressions) + " more";
  }
  ReportError(message);
  return false;
}

}  // namespace

ExitStatus Run(const MeasureCommand& command, const Context& context) {
  if (command.workload_file == "-" && command.baseline_file == "-") {
    throw Error(ErrorKind::kUsage, "--workload and --baseline cannot both read standard input");
  }
  const ReportFile report(command.report_file, {command.workload_file, command.baseline_file});
  std::optional<Baseline> baseline;
  if (command.baseline_file)
    baseline.emplace(*command.baseline_file).CheckHas(command.settings.tables);

  const Measurement measurement = Measure(command, context);
  try {
    report.WriteBeside(Formatted(measurement, context.arguments.format),
                       [&] { return ToHtml(measurement); });
  } catch (const OutputClosed&) {  // NOLINT(bugprone-empty-catch)
    // `| head` must not hide a failure.
  }
  const bool agree = ReportAnswers(measurement);
  const bool holds = !baseline || ReportComparison(*baseline, measurement, command.max_regression);
  return agree && holds ? ExitStatus::kSuccess : ExitStatus::kFailure;
}

}  // namespace drumlin::cli
