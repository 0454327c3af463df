#include "io/csv/layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "core/ascii.h"
#include "core/error.h"
#include "io/csv/field_parser.h"
#include "io/csv/inference.h"
#include "io/csv/tokenizer.h"
#include "io/place.h"
#include "io/text_decoder.h"

namespace drumlin {
namespace {

// Enough rows to outvote a title and a few ragged ones.
constexpr size_t kSampleRecords = 100;
constexpr size_t kSampleBlockBytes = size_t{32} << 10;

bool IsFilled(const std::string& field) { return !TrimAsciiBlanks(field).empty(); }

struct Record {
  size_t CountFilled() const { return std::ranges::count_if(fields, IsFilled); }
  bool IsComment() const { return fields.front().starts_with('#'); }
  bool IsOneCell() const { return CountFilled() == 1 && IsFilled(fields.front()); }
  bool ReadsAsNames() const { return std::ranges::none_of(fields, LooksTyped); }

  std::vector<std::string> fields;
  std::vector<bool> quoted;
  uint64_t first_line = 0;
  uint64_t last_line = 0;
  bool follows_blank = false;
};

// A file's first records under one dialect, without those that have only blank fields.
struct Sample {
  std::span<const Record> FromHeader() const { return std::span(records).subspan(header); }

  // The share of records that have `width` fields. A fault counts against it.
  double Agreement(size_t width) const {
    const auto has_width = [&](const Record& record) { return record.fields.size() == width; };
    return static_cast<double>(std::ranges::count_if(FromHeader(), has_width)) /
           static_cast<double>(FromHeader().size() + (fault.empty() ? 0 : 1));
  }

  size_t UsualWidth() const {
    std::map<size_t, size_t> counts;
    size_t usual = 0;
    for (const Record& record : records) {
      if (const size_t count = ++counts[record.fields.size()]; count >= counts[usual]) {
        usual = record.fields.size();
      }
    }
    return usual;
  }

  Dialect dialect;
  std::vector<Record> records;
  std::string fault;         // That ended the sample, with its line and column.
  bool is_declared = false;  // By Excel's "sep=;" line.
  size_t header = 0;         // The index of the first record that is no title.
};

Sample ReadSample(const TextFile& file, Dialect dialect, const CsvOptions& options) {
  Sample sample{.dialect = dialect};
  CsvBlockReader blocks(OpenTextStream(file), dialect, options.skip_rows.value_or(0),
                        kSampleBlockBytes);
  std::vector<CsvField> fields;
  bool follows_blank = false;
  for (std::optional<CsvBlock> block; sample.fault.empty() && (block = blocks.Next());) {
    CsvTokenizer tokenizer(*block, dialect);
    while (tokenizer.Next(fields)) {
      Record record{.follows_blank = follows_blank};
      for (const CsvField& field : fields) {
        record.fields.emplace_back(field.text);
        record.quoted.push_back(field.is_quoted);
      }
      follows_blank = record.CountFilled() == 0 && (options.header || fields.size() == 1);
      if (follows_blank) continue;
      record.first_line = tokenizer.LineOf(fields.front().text.data());
      record.last_line = tokenizer.LineOf(std::to_address(fields.back().text.end()));
      sample.records.push_back(std::move(record));
      if (sample.records.size() == kSampleRecords) return sample;
    }
    if (const std::optional<CsvFault>& fault = tokenizer.fault()) {
      sample.fault = fmt::format("line {}, column {}: {}", tokenizer.LineOf(fault->at),
                                 fault->field + 1, fault->problem);
    }
  }
  return sample;
}

// As in "a, b, c". The first row must show it throughout, and the others mostly: a quoted
// delimiter is split until the spaces are skipped.
bool HasSpaceAfterDelimiters(const Sample& sample) {
  size_t spaced = 0;
  size_t total = 0;
  size_t rows = 0;
  for (const Record& record : sample.records) {
    if (record.fields.size() < 2) continue;
    for (size_t i = 1; i < record.fields.size(); ++i) {
      total += record.fields[i].empty() ? 0 : 1;
      spaced += !record.quoted[i] && record.fields[i].starts_with(' ') ? 1 : 0;
    }
    if (++rows == 1 && (spaced == 0 || spaced < total)) return false;
  }
  return rows > 1 && sample.dialect.delimiter != ' ' && 3 * spaced > 2 * total;
}

// Those that hold numbers or dates and nothing else.
std::vector<size_t> TypedColumns(std::span<const Record> rows, size_t width) {
  std::vector<size_t> columns;
  for (size_t column = 0; column < width; ++column) {
    size_t typed = 0;
    size_t others = 0;
    for (const Record& row : rows) {
      if (row.fields.size() != width || IsBlankOrNullMarker(row.fields[column])) continue;
      ++(LooksTyped(row.fields[column]) ? typed : others);
    }
    if (typed > 0 && others == 0) columns.push_back(column);
  }
  return columns;
}

// A short first row may as well be the header of a ragged file, so it takes more to call it a
// title: the first full row must read as names, and stand apart from what is above or below it.
size_t FindHeaderUnderNarrowTitle(std::span<const Record> records, size_t width) {
  const auto header = std::ranges::find_if(records, [&](const Record& record) {
    return record.fields.size() == width && record.CountFilled() >= 2;
  });
  if (header == records.end() || !header->ReadsAsNames()) return 0;
  const std::span titles(records.begin(), header);
  const auto is_narrow = [&](const Record& record) {
    return record.IsOneCell() || record.IsComment() || record.fields.size() < width;
  };
  const bool stands_apart = std::ranges::all_of(titles, &Record::IsComment) ||
                            (header->follows_blank && std::ranges::all_of(titles, is_narrow)) ||
                            (std::ranges::all_of(titles, &Record::IsOneCell) &&
                             !TypedColumns({header + 1, records.end()}, width).empty());
  return stands_apart ? titles.size() : 0;
}

// A spreadsheet pads a title to the table's width, so it is known by its few cells. The header is
// the first row to have more than half of them filled.
size_t FindHeaderUnderPaddedTitle(std::span<const Record> records, size_t width) {
  const auto header = std::ranges::find_if(records, [&](const Record& record) {
    return record.fields.size() == width && 2 * record.CountFilled() > width;
  });
  if (header == records.begin() || header == records.end()) return 0;
  const std::span titles(records.begin(), header);
  const auto is_padded_cell = [&](const Record& record) {
    return record.IsOneCell() && record.fields.size() == width;
  };
  if (header->CountFilled() > 2 && std::ranges::all_of(titles, is_padded_cell)) {
    return header->ReadsAsNames() || header->follows_blank ? titles.size() : 0;
  }
  const auto is_sparse = [&](const Record& record) { return 2 * record.CountFilled() <= width; };
  const auto is_named = [&](size_t column) { return !IsBlankOrNullMarker(header->fields[column]); };
  const bool stands_over_values =
      header->ReadsAsNames() && std::ranges::all_of(titles, is_sparse) &&
      std::ranges::any_of(TypedColumns({header + 1, records.end()}, width), is_named);
  return stands_over_values ? titles.size() : 0;
}

size_t FindHeader(const Sample& sample) {
  const size_t width = sample.UsualWidth();
  const size_t header = FindHeaderUnderNarrowTitle(sample.records, width);
  return header > 0 ? header : FindHeaderUnderPaddedTitle(sample.records, width);
}

Sample SampleWith(const TextFile& file, char delimiter, const CsvOptions& options) {
  Sample sample = ReadSample(file, {delimiter}, options);
  if (HasSpaceAfterDelimiters(sample)) sample = ReadSample(file, {delimiter, true}, options);
  if (sample.records.size() > 1 &&
      sample.records.front().fields == std::vector<std::string>{"sep=", ""}) {
    sample.is_declared = true;
    sample.records.erase(sample.records.begin());
  }
  if (options.header && !options.skip_rows) sample.header = FindHeader(sample);
  return sample;
}

// Greater is better.
std::tuple<int, double, bool, size_t> Rate(const Sample& sample, bool has_header) {
  enum Tier : uint8_t { kSplitsNothing, kIsComma, kSplitsRows, kSplitsHeader, kDeclared };
  // Too regular for chance, although the first row is not split: best reported as ragged.
  constexpr double kRegularShare = 0.6;
  const Tier least = sample.dialect.delimiter == ',' ? kIsComma : kSplitsNothing;
  if (sample.records.empty()) return {least, 0, false, 0};
  const size_t width = sample.FromHeader().front().fields.size();
  if (width < 2) {
    const double agreement = sample.Agreement(sample.UsualWidth());
    const bool splits_rows = sample.UsualWidth() >= 2 && agreement >= kRegularShare;
    return {sample.is_declared ? kDeclared
            : splits_rows      ? kSplitsRows
                               : least,
            agreement, false, 0};
  }
  // Without a header, decimal commas would make the comma look wider.
  return {sample.is_declared ? kDeclared : kSplitsHeader, sample.Agreement(width),
          sample.header == 0, has_header ? width : 0};
}

Sample BestSample(const TextFile& file, const CsvOptions& options) {
  if (options.delimiter) return SampleWith(file, *options.delimiter, options);
  std::optional<Sample> best;
  for (const char delimiter : kUsualDelimiters) {
    Sample sample = SampleWith(file, delimiter, options);
    if (!best || Rate(sample, options.header) > Rate(*best, options.header)) {
      best = std::move(sample);
    }
  }
  return *std::move(best);
}

bool QuotesEverything(std::span<const Record> records) {
  return std::ranges::all_of(records, [](const Record& record) {
    return record.fields.size() > 1 && std::ranges::count(record.quoted, false) == 0;
  });
}

// Over two columns of text, nothing tells "Airlines," from a header that lacks its second name.
void RefuseIfMayBeTitle(const Sample& sample, const std::string& path) {
  if (sample.header > 0 || sample.records.size() < 2) return;
  const Record& first = sample.records[0];
  const Record& second = sample.records[1];
  if (first.fields.size() < 2 || !first.IsOneCell() || second.CountFilled() < 2 ||
      !second.ReadsAsNames()) {
    return;
  }
  Fail(ErrorKind::kData,
       "{}, line {}: {} may be a title, or a header that names only one column; settle it with "
       "--skip-rows {} or --skip-rows {}",
       path, first.first_line, QuoteValue(first.fields[0]), first.last_line, first.first_line - 1);
}

void TakeHeader(const Sample& sample, CsvLayout& layout, std::vector<std::string>& notices) {
  const Record& header = sample.FromHeader().front();
  layout.lines_before_rows = header.last_line;
  for (size_t i = 0; i < header.fields.size(); ++i) {
    layout.names[i] = TrimAsciiBlanks(header.fields[i]);
  }
  if (sample.header > 0) {
    notices.push_back(fmt::format(
        "line {} is taken as the header, and the lines above it as a title (see --skip-rows)",
        header.first_line));
  }
  if (const auto value = std::ranges::find_if(layout.names, LooksTyped);
      value != layout.names.end()) {
    notices.push_back(
        fmt::format("line {} is taken as the header although it holds {} (see --no-header)",
                    header.first_line, QuoteValue(*value)));
  }
}

}  // namespace

CsvLayout DetectLayout(const TextFile& file, const CsvOptions& options,
                       std::vector<std::string>& notices) {
  const Sample sample = BestSample(file, options);
  // Such a sample is cut short, and may hold little but the title.
  if (file.encoding == TextEncoding::kDetect &&
      sample.fault.find(kInvalidUtf8) != std::string::npos && LooksLikeWindows1252(file)) {
    TextFile western = file;
    western.encoding = TextEncoding::kWindows1252;
    notices.emplace_back(kWindows1252Notice);
    return DetectLayout(western, options, notices);
  }
  if (sample.records.empty()) {
    if (!sample.fault.empty()) Fail(ErrorKind::kData, "{}, {}", file.path, sample.fault);
    Fail(ErrorKind::kData, "{}: the file is empty{}", file.path,
         options.skip_rows.value_or(0) > 0 ? " after the lines of --skip-rows" : "");
  }
  if (options.header && !options.skip_rows) RefuseIfMayBeTitle(sample, file.path);
  const Record& first = sample.FromHeader().front();
  CsvLayout layout{.file = file,
                   .options = options,
                   .dialect = sample.dialect,
                   .lines_before_rows =
                       sample.is_declared ? first.first_line - 1 : options.skip_rows.value_or(0),
                   .names = std::vector<std::string>(first.fields.size()),
                   .quotes_everything = QuotesEverything(sample.FromHeader())};
  if (options.header) TakeHeader(sample, layout, notices);
  if (sample.dialect.skips_spaces) {
    notices.emplace_back("spaces follow the delimiters, and are not loaded as part of the values");
  }
  return layout;
}

}  // namespace drumlin
