#include "io/csv/csv_plan.h"

#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <exception>
#include <unordered_map>

#include "core/ascii.h"
#include "core/error.h"
#include "core/names.h"
#include "io/column_writes.h"
#include "io/place.h"
#include "io/text_decoder.h"

namespace drumlin {
namespace {

// The two passes take about as long as each other.
constexpr double kFirstPassShare = 0.5;

CsvBlockReader OpenRows(const CsvLayout& layout, const FileSection& section) {
  const bool is_whole = section.end == FileSection().end;
  CsvBlockReader blocks(is_whole ? OpenTextStream(layout.file)
                                 : OpenByteRange(layout.file, section.begin, section.end),
                        layout.dialect, section.begin == 0 ? layout.lines_before_rows : 0);
  if (section.begin > 0) blocks.CountLinesFrom(section.first_line);
  return blocks;
}

// The evidence before any row: what the table or the options already say.
FileEvidence StartEvidence(const CsvLayout& layout, const std::optional<Schema>& target) {
  FileEvidence evidence{.columns = std::vector<ColumnEvidence>(layout.names.size())};
  std::unordered_map<std::string, Type> types;
  for (const Field& field : target.value_or(Schema())) {
    types.emplace(FoldName(TrimAsciiBlanks(field.name)), field.type);
  }
  for (size_t i = 0; i < layout.names.size(); ++i) {
    ColumnEvidence& column = evidence.columns[i];
    if (const auto type = types.find(FoldName(layout.names[i])); type != types.end()) {
      column.target = type->second;
    } else if (target && !layout.options.header && i < target->size()) {
      column.target = (*target)[i].type;
    } else if (layout.options.all_text) {
      column.shape.kinds = TextShape::kText;
      column.text_values = ColumnEvidence::kManyTextValues;
    }
  }
  return evidence;
}

FileEvidence AddEvidence(const CsvLayout& layout, const FileSection& section,
                         const FileEvidence& start, const FileProgress& progress) {
  struct Work {
    CsvBlock block;
    FileEvidence evidence;
    // Thrown in the file's order, so that the first bad line is the one reported.
    std::exception_ptr error;
  };
  // These own the work, since a pipeline that throws never destroys the items in flight. Items end
  // in order, so a slot is free again by its next turn.
  std::vector<std::optional<Work>> slots(2 * tbb::this_task_arena::max_concurrency());
  size_t turn = 0;
  CsvBlockReader blocks = OpenRows(layout, section);
  FileEvidence total = start;
  const auto read = [&](tbb::flow_control& control) -> Work* {
    std::optional<CsvBlock> block = blocks.Next();
    progress(kFirstPassShare * blocks.fraction_read());
    if (block) return &slots[turn++ % slots.size()].emplace(Work{*std::move(block), start});
    control.stop();
    return nullptr;
  };
  const auto observe = [&](Work* work) {
    try {
      work->evidence.Observe(work->block, layout);
    } catch (const Error&) {
      work->error = std::current_exception();
    }
    return work;
  };
  const auto merge = [&](Work* work) {
    if (work->error) std::rethrow_exception(work->error);
    total.Merge(work->evidence);
  };
  constexpr tbb::filter_mode kInOrder = tbb::filter_mode::serial_in_order;
  tbb::parallel_pipeline(slots.size(),
                         tbb::make_filter<void, Work*>(kInOrder, read) &
                             tbb::make_filter<Work*, Work*>(tbb::filter_mode::parallel, observe) &
                             tbb::make_filter<Work*, void>(kInOrder, merge));
  return total;
}

CsvPlan MakePlan(const TextFile& file, const CsvOptions& csv, const std::optional<Schema>& target,
                 const FileProgress& progress, std::vector<std::string>& notices) {
  CsvLayout layout = DetectLayout(file, csv, notices);
  const FileEvidence evidence = GatherEvidence(layout, {}, target, progress);
  std::vector<CsvColumn> columns = DecideColumns(evidence, layout, notices);
  return {std::move(layout), std::move(columns), evidence.rows, evidence.text_bytes};
}

Batch ParseBlock(CsvBlock& block, const CsvPlan& plan, const Schema& wanted) {
  // Every field takes at least the byte that ends it.
  const size_t most_rows =
      std::min<size_t>(block.line_ends, block.bytes.size() / plan.layout.names.size()) + 1;
  Batch batch;
  std::vector<FieldParser> parsers;
  for (size_t i = 0; i < wanted.size(); ++i) {
    batch.columns.emplace_back(wanted[i].type, most_rows);
    parsers.emplace_back(wanted[i].type, plan.columns[i].notation);
  }
  for (CsvRows rows(block, plan.layout); rows.Next(); ++batch.rows) {
    for (size_t i = 0; i < parsers.size(); ++i) {
      const CsvField& field = rows.fields()[plan.columns[i].field];
      Column& column = batch.columns[i];
      const bool is_null = rows.IsNull(field);
      if (!is_null && parsers[i].Parse(field.text, column, batch.rows)) continue;
      if (!is_null && !rows.IsMissingValue(field)) {
        rows.Refuse(plan.columns[i].field, QuoteValue(field.text) + " does not load unchanged as " +
                                               ToString(column.type()));
      }
      SetNullAndZero(column, batch.rows);
    }
  }
  for (Column& column : batch.columns) column.Resize(batch.rows);
  return batch;
}

class CsvPieces final : public InputReader {
 public:
  CsvPieces(std::shared_ptr<const CsvPlan> plan, const FileSection& section, const Schema& wanted,
            FileProgress progress)
      : plan_(std::move(plan)),
        wanted_(std::make_shared<Schema>(wanted)),
        progress_(std::move(progress)),
        blocks_(OpenRows(plan_->layout, section)) {}

  InputPiece Next() override {
    std::optional<CsvBlock> block = blocks_.Next();
    progress_(kFirstPassShare + (1 - kFirstPassShare) * blocks_.fraction_read());
    if (!block) return {};
    return {
        [plan = plan_, wanted = wanted_, block = std::make_shared<CsvBlock>(*std::move(block))] {
          CsvBlock taken = std::move(*block);
          return ParseBlock(taken, *plan, *wanted);
        }};
  }

 private:
  std::shared_ptr<const CsvPlan> plan_;
  std::shared_ptr<const Schema> wanted_;
  FileProgress progress_;
  CsvBlockReader blocks_;
};

void CheckDelimiter(char delimiter) {
  if (delimiter == '"' || delimiter == '\n' || delimiter == '\r' || (delimiter & 0x80) != 0) {
    Fail(ErrorKind::kUsage, "{} cannot be the delimiter", QuoteValue({&delimiter, 1}));
  }
}

CsvOptions OptionsFor(FileKind kind, CsvOptions csv) {
  if (kind.format == FileFormat::kTsv && !csv.delimiter) csv.delimiter = '\t';
  if (csv.delimiter) CheckDelimiter(*csv.delimiter);
  return csv;
}

TextFile TextFileOf(const InputFile& source, FileKind kind, const CsvOptions& csv) {
  TextFile file{source, kind.compression, csv.encoding};
  if (file.encoding == TextEncoding::kDetect) file.encoding = SniffEncoding(file);
  return file;
}

}  // namespace

CsvLayout FirstLayout(const InputFile& source, FileKind kind, const CsvOptions& options,
                      std::vector<std::string>& notices) {
  const CsvOptions csv = OptionsFor(kind, options);
  return DetectLayout(TextFileOf(source, kind, csv), csv, notices);
}

FileEvidence GatherEvidence(const CsvLayout& layout, const FileSection& section,
                            const std::optional<Schema>& target, const FileProgress& progress) {
  return AddEvidence(layout, section, StartEvidence(layout, target), progress);
}

CsvPlan PlanCsv(const InputFile& source, FileKind kind, const LoadOptions& options,
                const FileProgress& progress, std::vector<std::string>& notices) {
  const CsvOptions csv = OptionsFor(kind, options.csv);
  TextFile file = TextFileOf(source, kind, csv);
  try {
    return MakePlan(file, csv, options.target, progress, notices);
  } catch (const Error& error) {
    const bool is_not_utf8 = std::string_view(error.what()).find(kInvalidUtf8) != std::string::npos;
    if (file.encoding != TextEncoding::kDetect || !is_not_utf8 || !LooksLikeWindows1252(file))
      throw;
    file.encoding = TextEncoding::kWindows1252;
    notices = {std::string(kWindows1252Notice)};
    return MakePlan(file, csv, options.target, progress, notices);
  }
}

std::vector<InputColumn> ColumnsOf(const CsvPlan& plan) {
  std::vector<InputColumn> columns;
  columns.reserve(plan.columns.size());
  for (const CsvColumn& column : plan.columns) {
    columns.push_back({plan.layout.names[column.field], column.shape.ToType(), column.shape});
  }
  return columns;
}

std::unique_ptr<InputReader> ReadCsv(std::shared_ptr<const CsvPlan> plan,
                                     const FileSection& section, const Schema& wanted,
                                     FileProgress progress) {
  return std::make_unique<CsvPieces>(std::move(plan), section, wanted, std::move(progress));
}

}  // namespace drumlin
