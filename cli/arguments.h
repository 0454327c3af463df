// The command line, parsed. A plain value.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "cli/measure_arguments.h"
#include "drumlin/database.h"
#include "drumlin/object_storage.h"

namespace drumlin::cli {

enum class ExitStatus : uint8_t { kSuccess = 0, kFailure = 1, kWrongUsage = 2 };

enum class Format : uint8_t { kTable, kCsv, kJson };
std::optional<Format> ParseFormat(std::string_view name);

struct InitCommand {
  InitSettings settings;
};

struct LoadCommand {
  std::string table;
  std::vector<std::string> files;
  LoadSettings settings;
};

struct SqlCommand {
  std::optional<std::string> sql;
  std::optional<std::string> file;
  TextEncoding encoding = TextEncoding::kDetect;  // Of the file, or of standard input.
  bool profile = false;
};

struct ExportCommand {
  std::string table;
  std::string file;
};

struct GenerateCommand {
  std::string dataset;
  std::optional<std::string> table;
  std::optional<uint64_t> rows;
  uint64_t seed = 1;
  LoadSettings settings{.append = false};
};

struct CheckCommand {};

struct MaintainCommand {
  bool watch = false;
  uint64_t interval_seconds = 60;
};

struct RepairCommand {
  std::string table;
  std::string statement_id;
  RepairSettings settings;
};

struct RecoverCommand {
  std::string table;
  std::string time;
  std::string new_table;
};

struct ReplicateCommand {
  std::string target;
  RefreshSettings settings;
};

struct PromoteCommand {};

struct ClusteringCommand {
  std::optional<std::string> table;
  ClusteringSettings settings;
  std::optional<std::string> report_file;
};

struct ReclusterCommand {
  std::string table;
  ReclusterSettings settings;
};

struct AdviseCommand {
  std::string table;
  std::optional<std::string> workload_file;
  std::optional<std::string> report_file;
  uint64_t top = 10;  // The candidates that a table shows, beside those of --try.
  AdviceSettings settings;
};

struct WorkloadCommand {
  std::string table;
  std::string history_file;
  std::optional<std::string> dialect;
  CsvOptions csv;  // How the history is written.
  bool folder_columns = true;
};

struct RetentionForecastCommand {
  std::optional<std::string> table;
  ChangeModel model;  // If there is no table.
  RetentionSettings settings;
};

struct SuspendForecastCommand {
  std::optional<std::string> measurement_file;
  SuspendSettings settings;
};

struct NewKeyCommand {
  std::string file;
};

struct RotateKeyCommand {
  std::string new_key_file;
};

struct RekeyCommand {};

// What --cluster names.
struct ClusterChoice {
  std::string address;       // Of a Dask scheduler. Empty for local workers.
  size_t local_workers = 0;  // They live as long as the command.
};

struct Arguments {
  std::vector<std::string> words;  // As they were given, after the name of the program.
  std::string database;
  bool has_database = true;   // A command that can do without one gets a temporary one.
  bool may_be_files = false;  // `database` is a SOURCE.
  DatabaseOptions options;
  Format format = Format::kTable;
  bool spreadsheet_safe = false;  // For CSV on standard output, and for the file of an export.
  std::optional<ClusterChoice> cluster;
  std::variant<LoadCommand, SqlCommand, ExportCommand, GenerateCommand, CheckCommand,
               MaintainCommand, RepairCommand, RecoverCommand, ReplicateCommand, PromoteCommand,
               ClusteringCommand, ReclusterCommand, AdviseCommand, WorkloadCommand, MeasureCommand,
               RetentionForecastCommand, SuspendForecastCommand, NewKeyCommand, RotateKeyCommand,
               RekeyCommand, InitCommand>
      command;
};

// An exit status where there is nothing more to do: it has printed help, the version or an error.
std::variant<Arguments, ExitStatus> ParseArguments(int argc, char** argv);

}  // namespace drumlin::cli
