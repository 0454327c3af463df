#include <unistd.h>

#include <filesystem>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/data_text.h"
#include "cli/forecast_text.h"
#include "cli/output.h"
#include "cli/script_input.h"
#include "cli/text_page.h"

namespace drumlin::cli {
namespace {

template <typename Forecast>
ExitStatus Print(const Forecast& forecast, Format format) {
  if (format == Format::kJson) {
    WriteOutput(JsonLine(ToJson(forecast)));
  } else if (format == Format::kCsv) {
    // The records have no place for them.
    for (const std::string& warning : forecast.warnings) ReportNotice(warning);
    for (const std::string& note : forecast.notes) ReportNotice(note);
    WriteOutput(ForecastCsv(forecast));
  } else {
    WriteOutput(ForecastText(forecast, PageWidth(), Painter(STDOUT_FILENO)));
  }
  return ExitStatus::kSuccess;
}

}  // namespace

ExitStatus Run(const RetentionForecastCommand& command, const Context& context) {
  return Print(command.table
                   ? context.connection.ForecastRetention(*command.table, command.settings)
                   : ForecastRetention(command.model, command.settings),
               context.arguments.format);
}

ExitStatus Run(const SuspendForecastCommand& command, const Context& context) {
  SuspendSettings settings = command.settings;
  if (context.files) {
    std::error_code missing;
    if (std::filesystem::is_directory(*context.files, missing)) {
      throw Error(ErrorKind::kUsage,
                  "\"" + *context.files + "\" is neither a database nor a file of arrival times");
    }
    settings.arrivals = ReadWholeInput(*context.files);
  }
  if (command.measurement_file) settings.measurement = ReadWholeInput(*command.measurement_file);
  return Print(context.connection.ForecastSuspend(settings), context.arguments.format);
}

}  // namespace drumlin::cli
