#include "cli/file_arguments.h"

namespace drumlin::cli {
namespace {

std::optional<char> ParseDelimiter(const std::string& text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text.size() != 1 || text == "\"" || text == "\n" || text == "\r") return std::nullopt;
  return text[0];
}

}  // namespace

void AddNoFolderColumns(CLI::App& app, bool& folder_columns) {
  app.add_flag_callback(
      "--no-folder-columns", [&folder_columns] { folder_columns = false; },
      "Make no column of a folder's name such as year=2026");
}

void AddDelimiter(CLI::App& app, std::optional<char>& delimiter) {
  AddParsed(app, "--delimiter", delimiter, ParseDelimiter, "one ASCII character, or tab",
            "Between fields: one character, or tab")
      ->type_name("CHAR");
}

void AddSkipRows(CLI::App& app, std::optional<uint64_t>& skip_rows) {
  AddCount(app, "--skip-rows", skip_rows, 0, "Lines to pass over before the header");
}

CLI::Option* AddEncoding(CLI::App& app, TextEncoding& encoding) {
  return AddChoice(app, "--encoding", encoding,
                   Choices<TextEncoding>{{"utf-8", TextEncoding::kUtf8},
                                         {"utf-16le", TextEncoding::kUtf16Le},
                                         {"utf-16be", TextEncoding::kUtf16Be},
                                         {"windows-1252", TextEncoding::kWindows1252}},
                   "Of the file's text");
}

void AddSpelling(CLI::App& app, TextEncoding& encoding, DateOrder& date_order,
                 DecimalMark& decimal_mark) {
  AddEncoding(app, encoding);
  AddChoice(app, "--date-order", date_order,
            Choices<DateOrder>{{"dmy", DateOrder::kDayFirst}, {"mdy", DateOrder::kMonthFirst}},
            "Of dates such as 03/04/2026");
  AddChoice(app, "--decimal-mark", decimal_mark,
            Choices<DecimalMark>{{"point", DecimalMark::kPoint}, {"comma", DecimalMark::kComma}},
            "Whether one and a half is 1.5 or 1,5");
}

void AddTextOptions(CLI::App& app, const std::string& file, TextOptions& options) {
  app.option_defaults()->group(file + " OPTIONS (by default, detected)");
  AddSpelling(app, options.encoding, options.date_order, options.decimal_mark);
}

}  // namespace drumlin::cli
