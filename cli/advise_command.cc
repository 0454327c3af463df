#include <unistd.h>

#include "cli/advice_text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/data_text.h"
#include "cli/report_file.h"
#include "cli/script_input.h"
#include "cli/text_page.h"
#include "drumlin/report.h"

namespace drumlin::cli {
namespace {

Advice Advise(const std::string& table, const AdviceSettings& settings, const Context& context) {
  const ProgressDisplay display(context.connection, {.label = "Ranking keys for " + table});
  return context.files ? context.connection.AdviseOnFiles(*context.files, table, settings)
                       : context.connection.Advise(table, settings);
}

std::string Formatted(const Advice& advice, size_t top, Format format) {
  if (format == Format::kJson) return JsonLine(ToJson(advice));
  if (format == Format::kCsv) return AdviceCsv(advice);
  return AdviceText(advice, {.top = top, .width = PageWidth(), .painter = Painter(STDOUT_FILENO)});
}

}  // namespace

ExitStatus Run(const AdviseCommand& command, const Context& context) {
  const ReportFile report(command.report_file, {command.workload_file, context.files});
  AdviceSettings settings = command.settings;
  if (command.workload_file) settings.workload = ReadWholeInput(*command.workload_file);
  const Advice advice = Advise(command.table, settings, context);
  report.WriteBeside(Formatted(advice, command.top, context.arguments.format),
                     [&] { return ToHtml(advice); });
  return ExitStatus::kSuccess;
}

}  // namespace drumlin::cli
