#include "cli/measure_arguments.h"

#include "cli/command_line.h"
#include "cli/file_arguments.h"

namespace drumlin::cli {
namespace {

// A comma within double quotes is part of a name.
std::optional<std::vector<std::string>> ParseNames(const std::string& text) {
  std::vector<std::string> names(1);
  bool is_quoted = false;
  for (const char letter : text) {
    if (letter == '"') is_quoted = !is_quoted;
    if (letter == ',' && !is_quoted) {
      names.emplace_back();
    } else {
      names.back() += letter;
    }
  }
  for (std::string& name : names) {
    if (CLI::detail::trim(name).empty()) return std::nullopt;
  }
  return names;
}

// A bare number is refused, as 0.5 could mean a half or half a percent.
std::optional<double> ParsePercent(std::string_view text) {
  if (!text.ends_with('%')) return std::nullopt;
  const std::optional<double> percent = ParseRate(text.substr(0, text.size() - 1));
  return percent ? std::optional(*percent / 100) : std::nullopt;
}

void AddTables(CLI::App& app, std::vector<std::string>& tables) {
  const auto add = [&tables](const std::string& text) {
    const auto names = ParseNames(text);
    if (!names) {
      throw CLI::ValidationError("--tables takes names with commas between, not \"" + text + "\"");
    }
    tables.insert(tables.end(), names->begin(), names->end());
  };
  app.add_option_function<std::string>(
         "--tables", add,
         "Each stands in for the table that a query names; ratios are to the first (required)")
      ->trigger_on_parse()
      ->required()
      ->type_name("A,B...");
}

}  // namespace

void AddMeasureCommand(CommandLine& line) {
  auto [app, command] = line.Add<MeasureCommand>(
      "measure", "Compare layouts on a workload, cold and warm",
      "  drumlin measure shop --workload w.sql --tables orders,orders_by_day\n"
      "  drumlin measure shop --workload w.sql --tables orders --try tenant_id\n"
      "  drumlin measure shop --workload w.sql --tables orders --baseline old.json");
  MeasureSettings& settings = command.settings;
  AddText(app, "--workload", command.workload_file, "The queries to run (required)")
      ->required()
      ->type_name("FILE");
  AddTables(app, settings.tables);
  AddCount(app, "--runs", settings.runs, 1, "How often each query runs cold, and warm [10]");
  app.add_flag_callback("--warm-only", [&settings] { settings.cold = false; }, "Make no cold runs");
  AddCount(app, "--seed", settings.seed, 0, "Repeat an order of runs [a new one]");
  AddText(app, "--report", command.report_file, "Write the results as one offline HTML page")
      ->type_name("FILE");
  CLI::Option* baseline = AddText(app, "--baseline", command.baseline_file,
                                  "Fail on a regression from this earlier JSON output")
                              ->type_name("FILE");
  AddParsed(app, "--max-regression", command.max_regression, ParsePercent,
            "a percentage such as 10%", "By how much a figure may exceed the baseline [10%]")
      ->type_name("N%")
      ->needs(baseline);

  app.option_defaults()->group(
      "COPIES OF THE FIRST TABLE (each may be repeated; one for each combination)");
  AddText(app, "--try", settings.try_keys, "Sorted by this key")->type_name("KEY");
  AddCount(app, "--try-partition-rows", settings.try_partition_rows, 1,
           "With this many rows in a partition");
  AddChoice(app, "--try-compression", settings.try_compressions, Compressions(),
            "With this compression");
  AddTextOptions(app, "WORKLOAD", settings.text);
}

}  // namespace drumlin::cli
