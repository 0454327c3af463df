// The flags of `drumlin forecast`.
#include "cli/command_line.h"
#include "cli/file_arguments.h"

namespace drumlin::cli {
namespace {

// Whole numbers between commas. Those of all the flag's uses replace what `target` holds.
CLI::Option* AddCounts(CLI::App& app, const std::string& flag, std::vector<uint64_t>& target,
                       const std::string& help) {
  const auto assign = [flag, &target](const std::vector<std::string>& texts) {
    target.clear();
    for (const std::string& text : texts) {
      const std::optional<uint64_t> count = ParseCount(CLI::detail::trim_copy(text));
      if (!count) {
        throw CLI::ValidationError(flag + " takes whole numbers between commas, not \"" + text +
                                   "\"");
      }
      target.push_back(*count);
    }
  };
  return app.add_option_function<std::vector<std::string>>(flag, assign, help)
      ->delimiter(',')
      ->allow_extra_args(false);
}

void AddRetention(CommandLine& line, CLI::App& group) {
  auto [app, command] = line.AddTo<RetentionForecastCommand>(
      group, "retention", "Time Travel and fail-safe bytes at each retention",
      "  drumlin forecast retention shop orders\n"
      "  drumlin forecast retention --partitions 1000 --changed-rows 2000 \\\n"
      "      --pattern scattered --table-size 64GB");
  CLI::Option* database = app.get_option("DB")->required(false)->description(
      "A database; without one, the model's flags describe the table");
  database->needs(AddText(app, "TABLE", command.table, "The table whose history to go by"));
  AddCounts(app, "--days", command.settings.days, "The retentions [1,7,30,90]")->type_name("N,...");

  app.option_defaults()->group("MODEL OPTIONS (in place of DB and TABLE)");
  ChangeModel& model = command.model;
  const std::vector<CLI::Option*> needed = {
      AddCount(app, "--partitions", model.partitions, 1, "How many the table has"),
      AddCount(app, "--changed-rows", model.changed_rows, 0, "How many one batch a day changes"),
      AddChoice(app, "--pattern", model.pattern,
                Choices<ChangePattern>{{"scattered", ChangePattern::kScattered},
                                       {"clustered", ChangePattern::kClustered}},
                "Where those rows lie")};
  for (CLI::Option* option :
       {needed[0], needed[1], needed[2],
        AddCount(app, "--partition-rows", model.partition_rows, 1, "Rows in each partition [100]"),
        AddSize(app, "--table-size", model.table_bytes, "Such as 64GB, to show bytes too"),
        app.add_flag("--transient", model.transient, "The table has no fail-safe")}) {
    option->excludes(database);
  }
  app.parse_complete_callback([database, needed] {
    for (const CLI::Option* option : needed) {
      if (!database->empty() || !option->empty()) continue;
      throw CLI::ValidationError(
          option->get_name() +
          " is missing; give DB and TABLE, or --partitions, --changed-rows and --pattern");
    }
  });
}

void AddSuspend(CommandLine& line, CLI::App& group) {
  auto [app, command] = line.AddTo<SuspendForecastCommand>(
      group, "suspend", "Credits, cold starts and latency at each AUTO_SUSPEND",
      "  drumlin forecast suspend arrivals.txt --cold 7 --warm 2\n"
      "  drumlin forecast suspend queries.sql --measurement measured.json\n"
      "  drumlin forecast suspend shop --auto-suspend 30,120 --credits-per-hour 4",
      /*may_be_files=*/true);
  app.get_option("SOURCE")->description(
      "A file with one arrival time on each line, a workload with `-- at:` comments, or a "
      "database, for its query history");
  SuspendSettings& settings = command.settings;
  AddCounts(app, "--auto-suspend", settings.auto_suspend_seconds,
            "The settings, in seconds [60,300,600,1800,3600]")
      ->type_name("N,...");
  AddRate(app, "--credits-per-hour", settings.credits_per_hour, "The warehouse's price [1]");

  app.option_defaults()->group("QUERY TIMES (by default, as the query history shows)");
  AddRate(app, "--cold", settings.cold_seconds, "Of the query that starts the warehouse")
      ->type_name("SECONDS");
  AddRate(app, "--warm", settings.warm_seconds, "Of any other query")->type_name("SECONDS");
  CLI::Option* measurement = AddText(app, "--measurement", command.measurement_file,
                                     "Take them from the JSON of `drumlin measure`")
                                 ->type_name("FILE");
  AddText(app, "--table", settings.measured_table, "Which of the measured tables [the first]")
      ->type_name("NAME")
      ->needs(measurement);
  AddTextOptions(app, "SOURCE", settings.text);
}

}  // namespace

void AddForecastCommands(CommandLine& line) {
  CLI::App& group = line.AddGroup("forecast", "Show what a retention or AUTO_SUSPEND would cost",
                                  "  drumlin forecast retention shop orders\n"
                                  "  drumlin forecast suspend arrivals.txt --cold 7 --warm 2");
  AddRetention(line, group);
  AddSuspend(line, group);
}

}  // namespace drumlin::cli
