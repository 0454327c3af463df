#include "engine/forecast/arrivals.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <span>

#include "core/ascii.h"
#include "core/error.h"
#include "engine/advice/plain_text.h"
#include "engine/advice/workload_file.h"
#include "engine/advice/written_values.h"
#include "io/csv/field_parser.h"

namespace drumlin {
namespace {

constexpr std::string_view kFile = "the arrivals";
constexpr double kMicrosPerSecond = 1e6;
// Some 3,000 years. Milliseconds since 1970 lie beyond it, and seconds since then within.
constexpr double kMostSeconds = 1e11;
constexpr size_t kMostQuotedBytes = 60;
// With a title above it. More are rather times in a spelling that is not known.
constexpr size_t kMostHeadingLines = 8;

std::vector<std::string_view> Lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const size_t length = std::min(text.find('\n'), text.size());
    lines.push_back(TrimBlanks(text.substr(0, length)));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return lines;
}

bool HasTimeComment(std::string_view line) {
  const size_t comment = std::min(line.find("--"), line.find("//"));
  if (comment == std::string_view::npos) return false;
  const size_t colon = line.find(':', comment);
  return colon != std::string_view::npos &&
         EqualsIgnoringAsciiCase(TrimBlanks(line.substr(comment + 2, colon - comment - 2)), "at");
}

std::vector<double> ArrivalsOfWorkload(std::string_view text, TextOptions options,
                                       SuspendForecast& forecast) {
  std::vector<double> seconds;
  std::vector<size_t> untimed_lines;
  bool has_weights = false;
  options.encoding = TextEncoding::kUtf8;
  for (const WorkloadStatement& statement : ReadWorkload(text, options)) {
    if (!statement.at_micros) {
      untimed_lines.push_back(statement.line);
    } else if (statement.weight > 0) {
      seconds.push_back(static_cast<double>(*statement.at_micros) / kMicrosPerSecond);
      has_weights |= statement.weight != 1;
    }
  }
  if (!untimed_lines.empty()) {
    forecast.warnings.push_back(
        fmt::format("Statements with no `-- at:` are left out: {}, the first on line {}.",
                    untimed_lines.size(), untimed_lines[0]));
  }
  if (has_weights) {
    forecast.warnings.emplace_back(
        "A statement arrives once, whatever its weight: the times of its repeats are unknown.");
  }
  return seconds;
}

// Without the empty cells and the quotes that a spreadsheet adds.
std::string_view OnlyCell(std::string_view line) {
  line = line.substr(0, line.find_last_not_of(",;| \t") + 1);
  return TrimBlanks(WithoutQuotes(line));
}

// Those that are not empty. NA and the like are times that are missing.
std::vector<WrittenValue> Cells(const std::vector<std::string_view>& lines,
                                SuspendForecast& forecast) {
  std::vector<WrittenValue> cells;
  std::vector<size_t> missing_lines;
  for (size_t line = 1; line <= lines.size(); ++line) {
    const std::string_view cell = OnlyCell(lines[line - 1].substr(0, lines[line - 1].find('#')));
    if (!IsBlankOrNullMarker(cell)) {
      cells.push_back({cell, line});
    } else if (!cell.empty()) {
      missing_lines.push_back(line);
    }
  }
  if (!missing_lines.empty()) {
    forecast.warnings.push_back(fmt::format("Missing times are left out: {}, the first on line {}.",
                                            missing_lines.size(), missing_lines[0]));
  }
  return cells;
}

// A line with a digit may be a mistyped time, unless it starts as a name does.
bool IsHeading(std::string_view cell) {
  return std::isalpha(static_cast<uint8_t>(cell[0])) != 0 || (cell[0] & 0x80) != 0 ||
         cell.find_first_of("0123456789") == std::string_view::npos;
}

[[noreturn]] void FailLine(const WrittenValue& cell, std::string_view expected) {
  Fail(ErrorKind::kData, "line {} of {}: expected {}, not \"{}{}\"", cell.line, kFile, expected,
       cell.text.substr(0, kMostQuotedBytes), cell.text.size() > kMostQuotedBytes ? "..." : "");
}

bool HasComma(const WrittenValue& cell) { return cell.text.find(',') != std::string_view::npos; }

void NoteHeading(std::span<const WrittenValue> heading, SuspendForecast& forecast) {
  forecast.notes.push_back(
      heading.size() == 1
          ? fmt::format("Line {} of the arrivals is taken for a heading.", heading[0].line)
          : fmt::format("Lines {} to {} of the arrivals are taken for a heading.", heading[0].line,
                        heading.back().line));
}

std::vector<double> ArrivalsOfList(const std::vector<std::string_view>& lines,
                                   const TextOptions& options, SuspendForecast& forecast) {
  const std::vector<WrittenValue> cells = Cells(lines, forecast);
  const auto numbers = ReadNumbers(cells, options.decimal_mark, kFile);
  const auto instants = ReadInstants(cells, options.date_order, kFile);
  size_t first = 0;
  while (first < std::min(cells.size(), kMostHeadingLines) && !numbers[first] && !instants[first] &&
         IsHeading(cells[first].text)) {
    ++first;
  }
  // Under a heading, "about 12" is a mistyped time.
  if (first > 1 && first < cells.size() && cells[first - 1].line + 1 == cells[first].line &&
      std::ranges::any_of(cells[first - 1].text, IsAsciiDigit)) {
    --first;
  }
  std::vector<double> seconds;
  for (size_t i = first; i < cells.size(); ++i) {
    if (!numbers[i] && !instants[i]) {
      FailLine(cells[i],
               "one time on each line, such as 1234.5 (seconds) or 2024-03-01 09:30:00, or else a "
               "workload with `-- at:` comments");
    }
    if (numbers[i].has_value() != numbers[first].has_value()) {
      FailLine(cells[i], numbers[first] ? "seconds, as above" : "a timestamp, as above");
    }
    if (numbers[i] && !(*numbers[i] >= 0 && *numbers[i] <= kMostSeconds)) {
      FailLine(cells[i], "seconds from 0 to 1e11");
    }
    seconds.push_back(numbers[i] ? *numbers[i]
                                 : static_cast<double>(*instants[i]) / kMicrosPerSecond);
  }
  if (first == 0 || seconds.empty()) return seconds;
  // Under "id,seconds", 1,5 is two cells.
  if (numbers[first] && options.decimal_mark == DecimalMark::kDetect && HasComma(cells[first]) &&
      HasComma(cells[first - 1])) {
    FailLine(cells[first - 1], "one column (for a comma within numbers, give --decimal-mark)");
  }
  NoteHeading({cells.data(), first}, forecast);
  return seconds;
}

}  // namespace

std::vector<double> ReadArrivals(std::string_view bytes, const TextOptions& options,
                                 SuspendForecast& forecast) {
  const std::string text = DecodeText(bytes, options.encoding, kFile);
  const std::vector<std::string_view> lines = Lines(text);
  std::vector<double> seconds = std::ranges::any_of(lines, HasTimeComment)
                                    ? ArrivalsOfWorkload(text, options, forecast)
                                    : ArrivalsOfList(lines, options, forecast);
  if (seconds.empty()) {
    Fail(ErrorKind::kData,
         "the arrivals hold no time; expected one on each line, or a workload with `-- at:` "
         "comments");
  }
  return seconds;
}

}  // namespace drumlin
