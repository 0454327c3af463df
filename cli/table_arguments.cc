// The flags of the commands that make, query and look after tables.
#include "cli/command_line.h"
#include "cli/file_arguments.h"
#include "datasets/datasets.h"

namespace drumlin::cli {
namespace {

CLI::Option* AddTableOptions(CLI::App& app, LoadSettings& settings) {
  AddCount(app, "--partition-rows", settings.partition_rows, 1,
           "Rows in each partition [about 64 MB of them]");
  AddChoice(app, "--compression", settings.compression, Compressions(),
            "On top of the encodings [auto: where it pays]");
  AddText(app, "--cluster-by", settings.cluster_by, "Give the table this key, and sort by it")
      ->type_name("KEY");
  return app.add_flag("--replace", settings.replace, "Replace the table if it exists");
}

void AddCsvOptions(CLI::App& app, CsvOptions& csv) {
  app.option_defaults()->group("CSV OPTIONS (by default, detected in each file)");
  AddDelimiter(app, csv.delimiter);
  app.add_flag_callback(
      "--no-header", [&csv] { csv.header = false; }, "The first line holds values, not names");
  AddSkipRows(app, csv.skip_rows);
  AddText(app, "--null", csv.null_texts, "An unquoted field that means NULL; may be repeated")
      ->type_name("TEXT");
  AddSpelling(app, csv.encoding, csv.date_order, csv.decimal_mark);
  app.add_flag("--all-text", csv.all_text, "Make every column of a new table VARCHAR");
  app.add_flag("--keep-empty-rows", csv.keep_empty_rows, "Load a row of delimiters alone as NULLs");
}

void AddLoad(CommandLine& line) {
  auto [app, command] =
      line.Add<LoadCommand>("load", "Load Parquet, CSV or Arrow files into a table",
                            "  drumlin load shop orders orders.parquet\n"
                            "  drumlin load shop events 'logs/**/*.csv.gz' --skip-loaded");
  AddOperand(app, "TABLE", command.table, "Created, or appended to by column name");
  AddOperand(app, "FILE", command.files,
             "Files, folders or globs, which commit together; - is standard input");
  CLI::Option* replace = AddTableOptions(app, command.settings);
  app.add_flag("--skip-loaded", command.settings.skip_loaded,
               "Pass over files that the table has loaded before")
      ->excludes(replace);
  AddNoFolderColumns(app, command.settings.folder_columns);
  line.AllowCluster(app);
  AddCsvOptions(app, command.settings.csv);
}

void AddSql(CommandLine& line) {
  auto [app, command] =
      line.Add<SqlCommand>("sql", "Run SQL from an argument, a file, a pipe or a shell",
                           "  drumlin sql shop \"SELECT SUM(amount) FROM orders\" --profile\n"
                           "  drumlin sql shop -f report.sql --format csv > report.csv\n"
                           "  drumlin sql shop -f report.sql --cluster local:2\n"
                           "  drumlin sql shop");
  CLI::Option* text = AddText(app, "SQL", command.sql,
                              "Statements, separated by semicolons [standard input, or a shell]");
  AddText(app, "-f,--file", command.file, "Run the statements in FILE")
      ->type_name("FILE")
      ->excludes(text);
  AddEncoding(app, command.encoding)->excludes(text);
  app.add_flag("--profile", command.profile, "Show what each statement scanned and pruned");
  line.AllowCluster(app);
}

void AddExport(CommandLine& line) {
  auto [app, command] =
      line.Add<ExportCommand>("export", "Write a table to a Parquet, CSV or Arrow file",
                              "  drumlin export shop orders orders.parquet\n"
                              "  drumlin export shop orders orders.csv --spreadsheet-safe");
  AddOperand(app, "TABLE", command.table, "The table to write");
  AddOperand(app, "FILE", command.file,
             "Its extension gives the format: .parquet, .csv, .tsv, .csv.gz, .csv.zst or .arrow");
}

void AddGenerate(CommandLine& line) {
  auto [app, command] =
      line.Add<GenerateCommand>("generate", "Make a table of seeded example rows",
                                "  drumlin generate shop events --rows 100000 --seed 7");
  std::string footer = "Datasets:\n";
  Choices<std::string> datasets;
  for (const DatasetInfo& dataset : ListDatasets()) {
    const std::string name(dataset.name);
    datasets.emplace_back(name, name);
    footer += "  " + name + " (" + FormatCount(dataset.default_rows, "row") + ")\n    ";
    footer.append(dataset.description).append("\n");
  }
  app.footer(footer + "\n" + app.get_footer());
  AddChoice(app, "DATASET", command.dataset, datasets, "Which rows to make")
      ->required()
      ->type_name("");
  AddCount(app, "--rows", command.rows, 0, "How many rows [by dataset]");
  AddCount(app, "--seed", command.seed, 0, "The same seed gives the same rows [1]");
  app.add_option("--table", command.table, "The table's name [the dataset's]")->type_name("NAME");
  AddTableOptions(app, command.settings);
}

void AddCheck(CommandLine& line) {
  line.Add<CheckCommand>("check", "Verify a database's checksums, statistics and catalog",
                         "  drumlin check shop");
}

void AddMaintain(CommandLine& line) {
  auto [app, command] =
      line.Add<MaintainCommand>("maintain", "Recluster, free old files and run due refreshes",
                                "  drumlin maintain shop\n"
                                "  drumlin maintain shop --watch --interval 3600");
  CLI::Option* watch = app.add_flag("--watch", command.watch, "Keep running, until Ctrl-C");
  AddCount(app, "--interval", command.interval_seconds, 1, "Between the runs of --watch [60]")
      ->type_name("SECONDS")
      ->needs(watch);
  line.AllowCluster(app);
}

void AddRepair(CommandLine& line) {
  auto [app, command] =
      line.Add<RepairCommand>("repair", "Undo one statement, and keep all later work",
                              "  drumlin repair shop orders --statement ID\n"
                              "  drumlin repair shop orders --statement ID --apply");
  AddOperand(app, "TABLE", command.table, "The table that the statement changed");
  app.add_option("--statement", command.statement_id,
                 "Its id, which stands for its whole transaction (required)")
      ->required()
      ->type_name("ID");
  app.add_flag("--apply", command.settings.apply, "Commit the READY rows; otherwise only show");
  AddCount(app, "--list", command.settings.max_listed_rows, 0, "The most rows to show [100]");
}

void AddRecover(CommandLine& line) {
  auto [app, command] = line.Add<RecoverCommand>(
      "recover", "Make a table from another's past, even from fail-safe",
      "  drumlin recover shop orders --at '2026-03-01 09:30:00' --as orders_then");
  AddOperand(app, "TABLE", command.table, "The table to read, which may have been dropped");
  app.add_option("--at", command.time, "A timestamp; UTC unless it has an offset (required)")
      ->required()
      ->type_name("TIME");
  app.add_option("--as", command.new_table, "The new table's name (required)")
      ->required()
      ->type_name("NAME");
}

void AddReplicate(CommandLine& line) {
  auto [app, command] =
      line.Add<ReplicateCommand>("replicate", "Refresh a read-only secondary copy, or fail back",
                                 "  drumlin replicate shop standby --dry-run\n"
                                 "  drumlin replicate shop standby");
  AddOperand(app, "TARGET_DB", command.target,
             "A new or empty database, a secondary of DB, or the primary that DB has replaced");
  app.add_flag("--discard-diverged", command.settings.discard_diverged,
               "Undo the target's commits that DB lacks, for good");
  app.add_flag("--dry-run", command.settings.dry_run,
               "Only show what would be copied and discarded");
}

void AddPromote(CommandLine& line) {
  line.Add<PromoteCommand>("promote", "Fail over: make a secondary the writable primary",
                           "  drumlin promote standby");
}

void AddInit(CommandLine& line) {
  auto [app, command] =
      line.Add<InitCommand>("init", "Make a database whose partitions lie in S3, or restore one",
                            "  drumlin init shop --store s3://lake/shop\n"
                            "  drumlin init new --store s3://lake/shop --restore");
  InitSettings& settings = command.settings;
  CLI::Option* store =
      app.add_option("--store", settings.store, "s3://BUCKET/PREFIX [the folder itself]")
          ->type_name("URL");
  CLI::Option* restore = app.add_flag_callback(
                                "--restore", [&settings] { settings.mode = InitMode::kRestore; },
                                "Rebuild a lost folder from the store's snapshot")
                             ->needs(store);
  app.add_flag_callback(
         "--adopt", [&settings] { settings.mode = InitMode::kAdopt; },
         "Make a moved or copied folder the store's owner")
      ->needs(store)
      ->excludes(restore);
}

}  // namespace

void AddTableCommands(CommandLine& line) {
  AddLoad(line);
  AddSql(line);
  AddExport(line);
  AddGenerate(line);
  AddCheck(line);
  AddMaintain(line);
  AddRepair(line);
  AddRecover(line);
  AddReplicate(line);
  AddPromote(line);
  AddInit(line);
}

}  // namespace drumlin::cli
