// The flags of the commands that show, choose and change a table's clustering.
#include "cli/command_line.h"
#include "cli/file_arguments.h"

namespace drumlin::cli {
namespace {

constexpr uint64_t kVerifiedKeys = 3;

void AddClustering(CommandLine& line) {
  auto [app, command] =
      line.Add<ClusteringCommand>("clustering", "Show how partitions overlap under a key",
                                  "  drumlin clustering shop orders --key 'order_date, region'\n"
                                  "  drumlin clustering lake/ --key 'TO_DATE(order_ts)' --by file",
                                  /*may_be_files=*/true);
  ClusteringSettings& settings = command.settings;
  AddText(app, "TABLE", command.table, "The table, if SOURCE is a database");
  AddText(app, "--key", settings.key, "What CLUSTER BY takes [the table's key]")->type_name("KEY");
  app.add_flag("--exact", settings.exact, "Read the key's columns where statistics are loose");
  AddText(app, "--where", settings.filter, "Count only the partitions that it does not rule out")
      ->type_name("CONDITION");
  AddChoice(
      app, "--by", settings.unit,
      Choices<ParquetUnit>{{"row-group", ParquetUnit::kRowGroup}, {"file", ParquetUnit::kFile}},
      "What a partition is in Parquet [row-group]");
  AddNoFolderColumns(app, settings.folder_columns);
  AddText(app, "--report", command.report_file, "Write the figures as one offline HTML page")
      ->type_name("FILE");
}

void AddRecluster(CommandLine& line) {
  auto [app, command] =
      line.Add<ReclusterCommand>("recluster", "Sort a table by its clustering key now",
                                 "  drumlin recluster shop orders\n"
                                 "  drumlin recluster shop orders --budget 2GB");
  AddOperand(app, "TABLE", command.table, "A table that has a key");
  AddSize(app, "--budget", command.settings.budget_bytes,
          "The most stored bytes to rewrite [no limit]");
  line.AllowCluster(app);
}

void AddAdvise(CommandLine& line) {
  auto [app, command] = line.Add<AdviseCommand>(
      "advise", "Rank clustering keys for a workload, with their costs",
      "  drumlin advise shop orders\n"
      "  drumlin advise orders.parquet orders --workload queries.sql --verify\n"
      "  drumlin advise shop orders --try 'tenant_id, order_date' --report advice.html",
      /*may_be_files=*/true);
  AdviceSettings& settings = command.settings;
  AddOperand(app, "TABLE", command.table, "The table, or the workload's name for the files");
  AddText(app, "--workload", command.workload_file, "Its queries [the table's query history]")
      ->type_name("FILE");
  AddText(app, "--try", settings.try_keys, "Rank this key too; may be repeated")->type_name("KEY");
  AddCount(app, "--candidates", settings.max_candidates, 0, "The most keys to derive [50]");
  CLI::Option* verify = app.add_flag_callback(
      "--verify",
      [&settings] {
        if (settings.verify == 0) settings.verify = kVerifiedKeys;
      },
      "Build the best layouts on temporary copies, and compare");
  AddCount(app, "--verify-top", settings.verify, 1, "How many --verify builds [3]")->needs(verify);
  AddText(app, "--report", command.report_file, "Write the advice as one offline HTML page")
      ->type_name("FILE");
  AddCount(app, "--top", command.top, 1, "How many keys the table shows [10]");
  AddNoFolderColumns(app, settings.folder_columns);
  line.AllowCluster(app);

  app.option_defaults()->group("MODEL OPTIONS (by default, as the table and its workload show)");
  AddCount(app, "--partition-rows", settings.partition_rows, 1, "Rows in a full partition");
  AddCount(app, "--full-rows", settings.full_rows, 1,
           "The rows of the table that SOURCE is a uniform extract of");
  AddCount(app, "--sample-rows", settings.sample_rows, 1, "The size of the sample");
  AddRate(app, "--rows-per-day", settings.rows_per_day, "How fast the table grows");
  AddRate(app, "--loads-per-day", settings.loads_per_day, "In how many batches those rows come");
  AddRate(app, "--queries-per-day", settings.queries_per_day, "How often the table is queried");
  AddTextOptions(app, "WORKLOAD", settings.text);
}

void AddWorkload(CommandLine& line) {
  auto [app, command] = line.Add<WorkloadCommand>(
      "workload", "Turn a query-history export into one table's workload",
      "  drumlin workload orders.parquet orders history.csv > workload.sql",
      /*may_be_files=*/true);
  AddOperand(app, "TABLE", command.table, "The table, as the queries name it");
  AddOperand(app, "HISTORY", command.history_file,
             "CSV or Parquet with QUERY_TEXT and START_TIME, or a .sql file");
  AddText(app, "--dialect", command.dialect, "The queries' SQL, as sqlglot names it [snowflake]")
      ->type_name("NAME");
  AddNoFolderColumns(app, command.folder_columns);

  app.option_defaults()->group("HISTORY OPTIONS (by default, detected)");
  CsvOptions& csv = command.csv;
  AddDelimiter(app, csv.delimiter);
  AddSkipRows(app, csv.skip_rows);
  AddSpelling(app, csv.encoding, csv.date_order, csv.decimal_mark);
}

}  // namespace

void AddLayoutCommands(CommandLine& line) {
  AddClustering(line);
  AddRecluster(line);
  AddAdvise(line);
  AddWorkload(line);
}

}  // namespace drumlin::cli
