#include "io/csv/csv_sections.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "io/csv/csv_plan.h"
#include "storage/batch_codec.h"

namespace drumlin {
namespace {

// Cuts fall between blocks, so a small file gets small ones.
constexpr size_t kLeastBlocksPerCut = 8;
constexpr size_t kLeastBlockBytes = size_t{4} << 10;

enum class Outcome : uint8_t { kEvidence, kFault };

WireReader ReaderOf(std::string_view bytes) {
  return WireReader({reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()});
}

// Calls `plain` for each field of `column` that is a plain value, and `witness` for its witnesses.
template <typename Evidence, typename Plain, typename OnWitness>
void VisitFields(Evidence& column, Plain plain, OnWitness witness) {
  plain(column.has_value);
  plain(column.typed_values);
  plain(column.text_values);
  plain(column.shape);
  plain(column.readings);
  plain(column.needs_day_first);
  plain(column.needs_month_first);
  for (auto* each :
       {&column.either_mark, &column.either_order, &column.null_marker, &column.text}) {
    witness(*each);
  }
}

void PutEvidence(const FileEvidence& evidence, Buffer& out) {
  PutVarint(evidence.rows, out);
  PutVarint(evidence.text_bytes, out);
  PutVarint(evidence.empty_rows, out);
  PutFixed(evidence.has_backslash_n, out);
  PutVarint(evidence.columns.size(), out);
  const auto put_witness = [&](const std::optional<Witness>& witness) {
    PutFixed(witness.has_value(), out);
    if (!witness) return;
    PutText(witness->text, out);
    PutVarint(witness->line, out);
  };
  for (const ColumnEvidence& column : evidence.columns) {
    PutFixed(column.target.has_value(), out);
    if (column.target) PutFixed(*column.target, out);
    VisitFields(column, [&](const auto& field) { PutFixed(field, out); }, put_witness);
  }
}

FileEvidence ReadEvidence(WireReader& in) {
  FileEvidence evidence;
  evidence.rows = in.Varint();
  evidence.text_bytes = in.Varint();
  evidence.empty_rows = in.Varint();
  evidence.has_backslash_n = in.Fixed<bool>();
  evidence.columns.resize(in.Varint());
  const auto read_witness = [&](std::optional<Witness>& witness) {
    if (in.Fixed<bool>()) witness = Witness{ReadText(in), in.Varint()};
  };
  for (ColumnEvidence& column : evidence.columns) {
    if (in.Fixed<bool>()) column.target = in.Fixed<Type>();
    VisitFields(column, [&]<typename T>(T& field) { field = in.Fixed<T>(); }, read_witness);
  }
  return evidence;
}

// What the second pass needs, beside the file and the options.
std::string DetailsOf(const CsvPlan& plan) {
  const CsvLayout& layout = plan.layout;
  Buffer out;
  PutFixed(layout.file.compression, out);
  PutFixed(layout.file.encoding, out);
  PutFixed(layout.dialect, out);
  PutVarint(layout.lines_before_rows, out);
  PutFixed(layout.quotes_everything, out);
  PutVarint(layout.names.size(), out);
  for (const std::string& name : layout.names) PutText(name, out);
  PutVarint(plan.columns.size(), out);
  for (const CsvColumn& column : plan.columns) {
    PutVarint(column.field, out);
    PutFixed(column.notation, out);
  }
  return std::string(AsText(out.bytes()));
}

CsvPlan PlanFrom(std::string_view details, const InputFile& source, const CsvOptions& options) {
  WireReader in = ReaderOf(details);
  CsvPlan plan;
  CsvLayout& layout = plan.layout;
  layout.file = {source, in.Fixed<TextCompression>(), in.Fixed<TextEncoding>()};
  layout.options = options;
  layout.dialect = in.Fixed<Dialect>();
  layout.lines_before_rows = in.Varint();
  layout.quotes_everything = in.Fixed<bool>();
  for (uint64_t left = in.Varint(); left > 0; --left) layout.names.push_back(ReadText(in));
  for (uint64_t left = in.Varint(); left > 0; --left) {
    plan.columns.push_back({.field = in.Varint(), .notation = in.Fixed<Notation>()});
  }
  return plan;
}

// Empty if the text is damaged.
std::vector<FileSection> FindCuts(const CsvLayout& layout, size_t count,
                                  const FileProgress& progress) {
  const uint64_t size = layout.file.size_bytes;
  CsvBlockReader blocks(OpenTextStream(layout.file), layout.dialect, layout.lines_before_rows,
                        std::clamp<size_t>(size / count / kLeastBlocksPerCut, kLeastBlockBytes,
                                           CsvBlockReader::kBlockBytes));
  std::vector<FileSection> cuts(1);
  uint64_t offset = 0;  // From the first row.
  while (const std::optional<CsvBlock> block = blocks.Next()) {
    progress(blocks.fraction_read());
    if (!block->damage.empty()) return {};
    // A reader would take that character for a mark at its start, and drop it.
    if (offset > size / count * cuts.size() && cuts.size() < count &&
        !block->text().starts_with(kUtf8ByteOrderMark)) {
      cuts.push_back({.begin = offset, .first_line = block->first_line});
    }
    offset += block->bytes.size();
  }
  if (offset > size) return {};
  for (size_t i = 1; i < cuts.size(); ++i) cuts[i - 1].end = cuts[i].begin += size - offset;
  cuts.back().end = size;
  cuts.resize(count, {.begin = size, .end = size});
  return cuts;
}

std::optional<CsvLayout> LayoutToCut(const InputFile& file, const CsvOptions& options) try {
  const FileKind kind = KindOfNamedFile(file);
  const bool is_text = kind.format == FileFormat::kCsv || kind.format == FileFormat::kTsv;
  if (!is_text || kind.compression != TextCompression::kNone) return {};
  std::vector<std::string> notices;
  CsvLayout layout = FirstLayout(file, kind, options, notices);
  const TextEncoding encoding = layout.file.encoding;
  if (encoding != TextEncoding::kUtf8 && encoding != TextEncoding::kDetect) return {};
  return layout;
} catch (const Error&) {
  return {};  // Describing the file meets it again, in its turn among the files.
}

// Empty where the whole file must be looked at again.
std::optional<FileEvidence> MergeSurveys(std::span<const std::string_view> surveys,
                                         std::vector<FileSection>& sections) {
  std::optional<FileEvidence> total;
  for (const std::string_view survey : surveys) {
    if (survey.empty()) return {};
    WireReader in = ReaderOf(survey);
    if (in.Fixed<Outcome>() == Outcome::kFault) {
      const std::string message = ReadText(in);
      if (message.find(kInvalidUtf8) != std::string::npos) return {};
      Fail(ErrorKind::kData, "{}", message);
    }
    auto section = in.Fixed<FileSection>();
    FileEvidence evidence = ReadEvidence(in);
    section.rows = evidence.rows;
    section.bytes = evidence.text_bytes;
    if (section.begin < section.end) sections.push_back(section);
    if (total) {
      total->Merge(evidence);
    } else {
      total = std::move(evidence);
    }
  }
  return total;
}

}  // namespace

std::vector<std::string> CutText(const InputFile& file, const LoadOptions& options, size_t count,
                                 const FileProgress& progress) {
  std::vector<std::string> cuts;
  if (const std::optional<CsvLayout> layout = LayoutToCut(file, options.csv)) {
    for (const FileSection& section : FindCuts(*layout, count, progress)) {
      Buffer out;
      PutFixed(section, out);
      PutText(DetailsOf({*layout}), out);
      cuts.emplace_back(AsText(out.bytes()));
    }
  }
  cuts.resize(count);
  return cuts;
}

std::string SurveyText(const InputFile& file, const LoadOptions& options, std::string_view cut,
                       const FileProgress& progress) {
  if (cut.empty()) return {};
  WireReader in = ReaderOf(cut);
  const auto section = in.Fixed<FileSection>();
  const CsvLayout layout = PlanFrom(AsText(in.Counted()), file, options.csv).layout;
  Buffer out;
  try {
    const FileEvidence evidence = GatherEvidence(layout, section, options.target, progress);
    PutFixed(Outcome::kEvidence, out);
    PutFixed(section, out);
    PutEvidence(evidence, out);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kData) throw;
    PutFixed(Outcome::kFault, out);
    PutText(error.what(), out);
  }
  return std::string(AsText(out.bytes()));
}

SectionedFile DescribeCsvSections(const InputFile& source, FileKind kind,
                                  const LoadOptions& options,
                                  std::span<const std::string_view> surveys,
                                  const FileProgress& progress) {
  SectionedFile described{.input = {.name = source.path, .has_names = options.csv.header}};
  std::vector<std::string>& notices = described.input.notices;
  CsvPlan plan;
  if (const std::optional<FileEvidence> evidence = MergeSurveys(surveys, described.sections)) {
    plan.layout = FirstLayout(source, kind, options.csv, notices);
    plan.columns = DecideColumns(*evidence, plan.layout, notices);
  } else {
    plan = PlanCsv(source, kind, options, progress, notices);
    described.sections = {{.rows = plan.rows, .bytes = plan.text_bytes}};
  }
  described.input.columns = ColumnsOf(plan);
  described.details = DetailsOf(plan);
  return described;
}

std::unique_ptr<InputReader> ReadCsvSection(const InputFile& source, std::string_view details,
                                            const FileSection& section, const Schema& wanted,
                                            const LoadOptions& options) {
  return ReadCsv(std::make_shared<const CsvPlan>(PlanFrom(details, source, options.csv)), section,
                 wanted, [](double) {});
}

}  // namespace drumlin
