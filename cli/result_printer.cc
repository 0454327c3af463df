#include "cli/result_printer.h"

#include <unistd.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "cli/console.h"
#include "cli/data_text.h"
#include "cli/output.h"
#include "cli/profile_text.h"
#include "cli/quantities.h"
#include "cli/text_table.h"

namespace drumlin::cli {
namespace {

// A terminal shows a result whole up to this many rows, and otherwise this many from each end.
constexpr size_t kWholeRows = 100;
constexpr size_t kEdgeRows = 20;
// A whole table is measured and printed by pages, so a later page may widen a column.
constexpr size_t kPageCells = size_t{1} << 20;
constexpr size_t kPageBytes = size_t{16} << 20;

template <typename Visitor>
void ForEachRow(Result& result, OutputBuffer& out, Visitor visit) {
  while (const std::optional<ResultBatch> batch = result.Next()) {
    for (size_t row = 0; row < batch->rows(); ++row) {
      visit(*batch, row);
      out.FlushIfFull();
    }
  }
}

void PrintCsv(Result& result, OutputBuffer& out) {
  const std::vector<ResultColumn>& columns = result.columns();
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const ResultColumn& column : columns) names.push_back(column.name);
  out.text() += CsvLine(names);
  std::string cell;
  ForEachRow(result, out, [&](const ResultBatch& batch, size_t row) {
    for (size_t c = 0; c < names.size(); ++c) {
      if (c > 0) out.text() += ',';
      if (batch.IsNull(row, c)) continue;
      cell.clear();
      batch.AppendText(row, c, cell);
      AppendCsvValue(columns[c].family, cell, out.text());
    }
    out.text() += '\n';
  });
}

void PrintJson(Result& result, OutputBuffer& out) {
  const std::vector<ResultColumn>& columns = result.columns();
  const auto describe = [](const ResultColumn& column) {
    return JsonObject({{"name", JsonString(column.name)}, {"type", JsonString(column.type)}});
  };
  out.text() += "{\"statement_id\":" + JsonString(result.statement_id()) +
                ",\"columns\":" + JsonArray(columns, describe) + ",\"rows\":[";
  std::string cell;
  std::string_view opening = "[";
  ForEachRow(result, out, [&](const ResultBatch& batch, size_t row) {
    out.text() += std::exchange(opening, ",[");
    for (size_t c = 0; c < columns.size(); ++c) {
      if (c > 0) out.text() += ',';
      if (batch.IsNull(row, c)) {
        out.text() += "null";
        continue;
      }
      cell.clear();
      batch.AppendText(row, c, cell);
      AppendJsonValue(columns[c].family, cell, out.text());
    }
    out.text() += ']';
  });
  out.text() += "],\"profile\":" + ToJson(result.profile()) + "}\n";
}

TextTable TableFor(const Result& result) {
  std::vector<TextTable::Heading> headings;
  for (const ResultColumn& column : result.columns()) {
    headings.push_back({EscapeControls(column.name), IsNumber(column.family)});
  }
  return {std::move(headings), Painter(STDOUT_FILENO)};
}

TextTable::Row ReadRow(const ResultBatch& batch, size_t row, size_t columns) {
  TextTable::Row cells(columns);
  for (size_t c = 0; c < columns; ++c) {
    if (const auto text = batch.Text(row, c)) cells[c] = EscapeControls(*text);
  }
  return cells;
}

// Gives the footer.
std::string PrintWholeTable(Result& result, OutputBuffer& out) {
  const size_t columns = result.columns().size();
  TextTable table = TableFor(result);
  std::vector<TextTable::Row> page;
  size_t page_bytes = 0;
  uint64_t rows = 0;
  const auto print_page = [&] {
    if (rows == page.size()) out.text() += table.Head();
    for (const TextTable::Row& row : page) {
      out.text() += table.Line(row);
      out.FlushIfFull();
    }
    page.clear();
    page_bytes = 0;
  };
  ForEachRow(result, out, [&](const ResultBatch& batch, size_t row) {
    table.Measure(page.emplace_back(ReadRow(batch, row, columns)));
    ++rows;
    for (const auto& cell : page.back()) page_bytes += cell ? cell->size() : 0;
    if (page.size() * columns >= kPageCells || page_bytes >= kPageBytes) print_page();
  });
  print_page();
  return FormatCount(rows, "row");
}

// Gives the footer. Only the rows that may be shown are turned into text.
std::string PrintAbridgedTable(Result& result, size_t width, OutputBuffer& out) {
  const size_t columns = result.columns().size();
  std::deque<TextTable::Row> shown;
  uint64_t rows = 0;
  while (const std::optional<ResultBatch> batch = result.Next()) {
    for (size_t row = 0; row < batch->rows(); ++row, ++rows) {
      if (rows >= kWholeRows && row + kEdgeRows < batch->rows()) continue;
      shown.push_back(ReadRow(*batch, row, columns));
    }
    if (rows > kWholeRows) shown.erase(shown.begin() + kEdgeRows, shown.end() - kEdgeRows);
  }

  TextTable table = TableFor(result);
  for (const TextTable::Row& row : shown) table.Measure(row);
  const size_t hidden_columns = table.FitTo(width);
  out.text() += table.Head();
  for (size_t i = 0; i < shown.size(); ++i) {
    if (i == kEdgeRows && rows > shown.size()) out.text() += table.Ellipsis();
    out.text() += table.Line(shown[i]);
  }

  const auto part = [](uint64_t count) { return ", " + FormatCount(count) + " shown"; };
  std::string footer = FormatCount(rows, "row") + (rows > shown.size() ? part(shown.size()) : "");
  if (hidden_columns > 0) {
    footer += "; " + FormatCount(columns, "column") + part(columns - hidden_columns);
  }
  return footer;
}

// A sentence stands alone, and a number follows its column's name.
void PrintStatus(Result& result, OutputBuffer& out) {
  ForEachRow(result, out, [&](const ResultBatch& batch, size_t row) {
    for (size_t c = 0; c < result.columns().size(); ++c) {
      const ResultColumn& column = result.columns()[c];
      if (IsNumber(column.family)) out.text() += EscapeControls(column.name) + ": ";
      out.text() += EscapeControls(batch.Text(row, c).value_or("")) + "\n";
    }
  });
}

void PrintTable(Result& result, bool abridge, OutputBuffer& out) {
  const std::optional<size_t> width = TerminalWidth(STDOUT_FILENO);
  std::string footer =
      abridge && width ? PrintAbridgedTable(result, *width, out) : PrintWholeTable(result, out);
  // A file gets no time, so that equal results give equal bytes.
  if (width) footer += "; " + FormatMilliseconds(result.profile().elapsed_ms);
  out.text() += Painter(STDOUT_FILENO).Dim("(" + footer + ")") + "\n";
}

void Print(Result& result, const PrintOptions& options, OutputBuffer& out) {
  if (options.format == Format::kJson) {
    PrintJson(result, out);
  } else if (options.format == Format::kCsv) {
    PrintCsv(result, out);
  } else if (result.is_status()) {
    PrintStatus(result, out);
  } else {
    PrintTable(result, options.abridge, out);
  }
  out.Flush();
}

}  // namespace

void PrintResult(Result& result, const PrintOptions& options) {
  OutputBuffer out;
  try {
    Print(result, options, out);
  } catch (const Error&) {
    out.Abandon();
    throw;
  }
  if (!options.profile) return;
  // JSON has it already, and it would spoil a CSV file.
  if (options.format == Format::kTable) WriteOutput(ProfileText(result.profile(), STDOUT_FILENO));
  if (options.format == Format::kCsv) WriteMessage(ProfileText(result.profile(), STDERR_FILENO));
}

}  // namespace drumlin::cli
