#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/python_handover.h"

namespace drumlin::cli {
namespace {

struct FoundTable {
  std::string name;  // As the workload is to call it.
  std::vector<ResultColumn> columns;
};

std::string LastPart(const std::string& name) {
  size_t start = 0;
  bool is_quoted = false;
  for (size_t at = 0; at < name.size(); ++at) {
    if (name[at] == '"') is_quoted = !is_quoted;
    if (name[at] == '.' && !is_quoted) start = at + 1;
  }
  return name.substr(start);
}

// TABLE may be qualified as in the warehouse, while its extract here is not.
FoundTable FindTable(const WorkloadCommand& command, const Context& context) {
  const std::string& table = command.table;
  const std::string last = LastPart(table);
  if (context.files) {
    return {last, context.connection.ColumnsOfFiles(*context.files, command.folder_columns)};
  }
  try {
    return {table, context.connection.Columns(table)};
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kBinding || last == table) throw;
  }
  FoundTable found{last, context.connection.Columns(last)};
  ReportNotice(fmt::format("the database has no {}, so the workload is for its {}", table, last));
  return found;
}

std::string_view FormatName(Format format) {
  if (format == Format::kTable) return "table";
  return format == Format::kCsv ? "csv" : "json";
}

void AddHistoryOptions(const CsvOptions& csv, std::vector<std::string>& arguments) {
  // In the order of each enum, whose first is to detect.
  constexpr std::string_view kEncodings[] = {"", "utf-8", "utf-16le", "utf-16be", "windows-1252"};
  constexpr std::string_view kDateOrders[] = {"", "dmy", "mdy"};
  constexpr std::string_view kDecimalMarks[] = {"", "point", "comma"};
  const auto add = [&](std::string_view flag, std::string_view value) {
    if (!value.empty()) arguments.push_back(fmt::format("{}={}", flag, value));
  };
  add("--encoding", kEncodings[static_cast<size_t>(csv.encoding)]);
  add("--date-order", kDateOrders[static_cast<size_t>(csv.date_order)]);
  add("--decimal-mark", kDecimalMarks[static_cast<size_t>(csv.decimal_mark)]);
  if (csv.delimiter) add("--delimiter", std::string(1, *csv.delimiter));
  if (csv.skip_rows) add("--skip-rows", std::to_string(*csv.skip_rows));
}

}  // namespace

ExitStatus Run(const WorkloadCommand& command, const Context& context) {
  const FoundTable table = FindTable(command, context);
  PythonCall call{
      .command = "drumlin workload",
      .module = "drumlin.workload.command",
      .extra = "workload",
      .arguments = {"--table=" + command.table, "--written-as=" + table.name,
                    "--history=" + command.history_file,
                    fmt::format("--format={}", FormatName(context.arguments.format)),
                    fmt::format("--threads={}", context.arguments.options.threads)},
  };
  if (context.arguments.spreadsheet_safe) call.arguments.emplace_back("--spreadsheet-safe");
  if (command.dialect) call.arguments.push_back("--dialect=" + *command.dialect);
  AddHistoryOptions(command.csv, call.arguments);
  for (const ResultColumn& column : table.columns) {
    call.arguments.push_back(fmt::format("--column={}={}", column.type, column.name));
  }
  return HandOver(call);
}

}  // namespace drumlin::cli
