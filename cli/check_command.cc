#include <fmt/format.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/csv_record.h"
#include "cli/data_text.h"
#include "cli/output.h"
#include "cli/quantities.h"
#include "cli/terminal.h"

namespace drumlin::cli {
namespace {

using Finding = CheckReport::Finding;
using DamagedTable = CheckReport::DamagedTable;

std::string Describe(const DamagedTable& table) {
  const char* which = table.is_dropped ? "the version at its drop" : "its latest version";
  if (table.last_whole_version == table.version) {
    return fmt::format("only its history is damaged; {}, {}, is the last whole version", which,
                       table.version);
  }
  const std::string lead = fmt::format("{}, {}, is damaged", which, table.version);
  if (!table.last_whole_version) return lead + ", and no whole version is left";
  return fmt::format("{}; the last whole version is {}, of {}, with {}; {}", lead,
                     *table.last_whole_version, table.committed_on, FormatCount(table.rows, "row"),
                     table.later_changes == 0
                         ? "no row has changed since"
                         : "it lacks " + FormatCount(table.later_changes, "later change"));
}

std::string Text(const CheckReport& report) {
  const Painter painter(STDOUT_FILENO);
  std::string text;
  const auto add = [&text](const std::string& label, const Finding& finding) {
    const std::string table = finding.table.empty() ? "" : "table " + finding.table + ": ";
    text += label + " " + EscapeControls(table + finding.message) + "\n";
  };
  for (const Finding& problem : report.problems) add(painter.Red("problem:"), problem);
  for (const Finding& note : report.notes) add(painter.Yellow("note:"), note);
  for (const DamagedTable& table : report.damaged_tables) {
    add(painter.Red("damaged:"), {.table = table.table, .message = Describe(table)});
    if (!table.recover_command.empty()) {
      text += "  To recover it: " + EscapeControls(table.recover_command) + "\n";
    }
  }
  return fmt::format("{}Checked {}, {}, {}, {}: {}.\n", text, FormatCount(report.tables, "table"),
                     FormatCount(report.partitions, "partition"), FormatCount(report.rows, "row"),
                     FormatBytes(report.stored_bytes),
                     report.problems.empty()
                         ? painter.Green("OK")
                         : painter.Red(FormatCount(report.problems.size(), "problem")));
}

CsvRecord RecordOf(const char* kind, const Finding& finding, const DamagedTable& table = {}) {
  const auto unless_empty = [](const std::string& text) {
    return text.empty() ? "" : CsvText(text);
  };
  const std::optional<int64_t>& whole = table.last_whole_version;
  return {{"kind", kind},
          {"table", unless_empty(finding.table)},
          {"file", unless_empty(finding.file)},
          {"message", CsvText(finding.message)},
          {"last_whole_version", whole ? std::to_string(*whole) : ""},
          {"recover_command", unless_empty(table.recover_command)}};
}

std::string Csv(const CheckReport& report) {
  std::string text = CsvNames(RecordOf("", {}));
  for (const Finding& problem : report.problems) text += CsvValues(RecordOf("problem", problem));
  for (const Finding& note : report.notes) text += CsvValues(RecordOf("note", note));
  for (const DamagedTable& table : report.damaged_tables) {
    const Finding finding{.table = table.table, .message = Describe(table)};
    text += CsvValues(RecordOf("damaged_table", finding, table));
  }
  return text;
}

std::string TableJson(const DamagedTable& table) {
  const auto if_whole = [&](auto number) {
    return table.last_whole_version ? std::to_string(number) : "null";
  };
  return JsonObject({{"table", JsonString(table.table)},
                     {"dropped", JsonBoolean(table.is_dropped)},
                     {"version", std::to_string(table.version)},
                     {"last_whole_version", if_whole(table.last_whole_version.value_or(0))},
                     {"committed_on", JsonStringOrNull(table.committed_on)},
                     {"rows", if_whole(table.rows)},
                     {"later_changes", if_whole(table.later_changes)},
                     {"recover_table", JsonStringOrNull(table.recover_table)},
                     {"recover_at", JsonStringOrNull(table.recover_at)},
                     {"recover_command", JsonStringOrNull(table.recover_command)}});
}

std::string Json(const CheckReport& report) {
  const auto to_json = [](const Finding& finding) {
    return JsonObject({{"table", JsonStringOrNull(finding.table)},
                       {"file", JsonString(finding.file)},
                       {"message", JsonString(finding.message)}});
  };
  return JsonObject({{"ok", JsonBoolean(report.problems.empty())},
                     {"tables", report.tables},
                     {"partitions", report.partitions},
                     {"rows", report.rows},
                     {"bytes", report.stored_bytes},
                     {"problems", JsonArray(report.problems, to_json)},
                     {"notes", JsonArray(report.notes, to_json)},
                     {"damaged_tables", JsonArray(report.damaged_tables, TableJson)}}) +
         "\n";
}

CheckReport Check(const Context& context) {
  const ProgressDisplay display(context.connection, {.label = "Checking"});
  return context.connection.Check();
}

}  // namespace

ExitStatus Run(const CheckCommand& /*command*/, const Context& context) {
  const CheckReport report = Check(context);
  const Format format = context.arguments.format;
  try {
    WriteOutput(format == Format::kJson  ? Json(report)
                : format == Format::kCsv ? Csv(report)
                                         : Text(report));
  } catch (const OutputClosed&) {
    if (report.problems.empty()) throw;
  }
  if (report.problems.empty()) return ExitStatus::kSuccess;
  ReportError("the database at \"" + context.arguments.database + "\" is damaged");
  return ExitStatus::kFailure;
}

}  // namespace drumlin::cli
