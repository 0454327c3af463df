#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/data_text.h"
#include "cli/output.h"
#include "cli/quantities.h"
#include "cli/text_table.h"

namespace drumlin::cli {
namespace {

// Indexed by RepairStatus and by RepairCause.
constexpr std::array<const char*, 3> kStatusNames = {"READY", "CONFLICT", "MISSING_TARGET"};
constexpr std::array<const char*, 3> kCauseNames = {"inserted", "updated", "deleted"};

struct Stage {
  const char* name;
  RepairRow::Values RepairRow::* values;
};
constexpr std::array<Stage, 3> kStages = {
    {{"before", &RepairRow::before}, {"after", &RepairRow::after}, {"now", &RepairRow::now}}};

std::string StatusOf(const RepairRow& row) { return kStatusNames[static_cast<size_t>(row.status)]; }
std::string CauseOf(const RepairRow& row) { return kCauseNames[static_cast<size_t>(row.cause)]; }

// The column's value at each stage at which the row exists, without repeats: "80 → 0 → 85".
std::string History(const RepairRow& row, size_t column) {
  std::string text;
  const std::optional<std::string>* last = nullptr;
  for (const Stage& stage : kStages) {
    const RepairRow::Values& values = row.*stage.values;
    if (values.empty() || (last != nullptr && *last == values[column])) continue;
    text += (last != nullptr ? " → " : "") + EscapeControls(values[column].value_or("NULL"));
    last = &values[column];
  }
  return text;
}

std::string Draw(std::vector<TextTable::Heading> headings,
                 const std::vector<TextTable::Row>& rows) {
  return TextTable(std::move(headings), Painter(STDOUT_FILENO))
      .Draw(rows, {}, TerminalWidth(STDOUT_FILENO));
}

std::string RowsText(const RepairReport& report) {
  std::vector<TextTable::Heading> headings = {{"row id", true}, {"status"}, {"was"}};
  for (const ResultColumn& column : report.columns)
    headings.push_back({EscapeControls(column.name)});
  std::vector<TextTable::Row> rows;
  for (const RepairRow& row : report.rows) {
    rows.push_back({std::to_string(row.row_id), StatusOf(row), CauseOf(row)});
    for (size_t c = 0; c < report.columns.size(); ++c) rows.back().emplace_back(History(row, c));
  }
  std::string text = rows.empty() ? "" : Draw(std::move(headings), rows);
  const uint64_t unlisted = report.ready + report.conflict + report.missing_target - rows.size();
  if (unlisted > 0) {
    text += fmt::format("{} not listed; --list N lists more.\n", FormatCount(unlisted, "row"));
  }
  return text.empty() ? text : text + "\n";
}

std::string TotalsText(const RepairReport& report) {
  std::vector<TextTable::Row> rows = {{"COUNT(*)", std::to_string(report.table_rows_now),
                                       std::to_string(report.table_rows_repaired)}};
  for (const RepairTotal& total : report.totals) {
    rows.push_back({"SUM(" + EscapeControls(total.column) + ")", total.now, total.repaired});
  }
  return Draw({{"total"}, {"before repair", true}, {"after repair", true}}, rows) + "\n";
}

std::string Verdict(const RepairReport& report) {
  const std::string rows = FormatCount(report.ready, "row");
  if (!report.statement_id.empty()) {
    return fmt::format("Repaired {} of {}, as statement {}.", rows, EscapeControls(report.table),
                       report.statement_id);
  }
  if (report.ready > 0) return fmt::format("Nothing has changed. Add --apply to repair {}.", rows);
  if (report.already_undone == 0) return "Nothing to repair.";
  return fmt::format(
      "Nothing to repair: {} already back as before the statement.",
      FormatCount(report.already_undone, "row") + (report.already_undone == 1 ? " is" : " are"));
}

std::string Text(const RepairReport& report) {
  return fmt::format("{}{}{} READY, {} CONFLICT, {} MISSING_TARGET.\n{}\n", RowsText(report),
                     TotalsText(report), FormatCount(report.ready), FormatCount(report.conflict),
                     FormatCount(report.missing_target), Verdict(report));
}

std::string Csv(const RepairReport& report) {
  std::vector<std::string> names = {"row_id", "status", "was"};
  for (const Stage& stage : kStages) {
    for (const ResultColumn& column : report.columns) {
      names.push_back(fmt::format("{}.{}", stage.name, column.name));
    }
  }
  std::string text = CsvLine(names);
  for (const RepairRow& row : report.rows) {
    text += fmt::format("{},{},{}", row.row_id, StatusOf(row), CauseOf(row));
    for (const Stage& stage : kStages) {
      RepairRow::Values values = row.*stage.values;
      values.resize(report.columns.size());
      for (size_t c = 0; c < values.size(); ++c) {
        text += ',';
        if (values[c]) AppendCsvValue(report.columns[c].family, *values[c], text);
      }
    }
    text += '\n';
  }
  return text;
}

std::string ValueJson(const ResultColumn& column, std::optional<std::string> text) {
  std::string json = text ? "" : "null";
  if (text) AppendJsonValue(column.family, *text, json);
  return json;
}

std::string RowJson(const std::vector<ResultColumn>& columns, const RepairRow& row) {
  std::vector<JsonMember> members = {{"row_id", std::to_string(row.row_id)},
                                     {"status", JsonString(StatusOf(row))},
                                     {"was", JsonString(CauseOf(row))}};
  for (const Stage& stage : kStages) {
    std::vector<JsonMember> values;
    for (const std::optional<std::string>& value : row.*stage.values) {
      const ResultColumn& column = columns[values.size()];
      values.emplace_back(column.name, ValueJson(column, value));
    }
    members.emplace_back(stage.name, values.empty() ? "null" : JsonObject(values));
  }
  return JsonObject(members);
}

std::string Json(const RepairReport& report) {
  const auto row_json = [&](const RepairRow& row) { return RowJson(report.columns, row); };
  const auto total_json = [&](const RepairTotal& total) {
    const ResultColumn& column =
        *std::ranges::find(report.columns, total.column, &ResultColumn::name);
    return JsonObject({{"column", JsonString(total.column)},
                       {"now", ValueJson(column, total.now)},
                       {"repaired", ValueJson(column, total.repaired)}});
  };
  const bool applied = !report.statement_id.empty();
  return JsonObject({{"table", JsonString(report.table)},
                     {"ready", report.ready},
                     {"conflict", report.conflict},
                     {"missing_target", report.missing_target},
                     {"already_undone", report.already_undone},
                     {"applied", JsonBoolean(applied)},
                     {"statement_id", JsonStringOrNull(report.statement_id)},
                     {"partitions_rewritten", report.partitions_rewritten},
                     {"partitions_removed", report.partitions_removed},
                     {"table_rows", JsonObject({{"now", report.table_rows_now},
                                                {"repaired", report.table_rows_repaired}})},
                     {"totals", JsonArray(report.totals, total_json)},
                     {"rows", JsonArray(report.rows, row_json)}}) +
         "\n";
}

RepairReport Repair(const RepairCommand& command, const Context& context) {
  const ProgressDisplay display(context.connection, {.label = "Repairing"});
  return context.connection.Repair(command.table, command.statement_id, command.settings);
}

}  // namespace

ExitStatus Run(const RepairCommand& command, const Context& context) {
  const RepairReport report = Repair(command, context);
  const Format format = context.arguments.format;
  WriteOutput(format == Format::kJson  ? Json(report)
              : format == Format::kCsv ? Csv(report)
                                       : Text(report));
  const uint64_t affected = report.ready + report.conflict + report.missing_target;
  if (format == Format::kCsv && report.rows.size() < affected) {
    ReportNotice(fmt::format("listed {} of {}; --list N lists more",
                             FormatCount(report.rows.size()), FormatCount(affected, "row")));
  }
  return ExitStatus::kSuccess;
}

}  // namespace drumlin::cli
