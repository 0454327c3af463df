#include "io/file_portions.h"

#include <algorithm>
#include <utility>

#include "io/arrow/ipc_input.h"
#include "io/csv/csv_sections.h"
#include "io/fitted_source.h"
#include "io/folder_columns.h"
#include "io/parquet/parquet_input.h"

namespace drumlin {
namespace {

// Only a decoded piece tells its rows, so those at either end are decoded one at a time.
class TrimmedReader final : public InputReader {
 public:
  TrimmedReader(std::unique_ptr<InputReader> whole, const FilePortion& portion)
      : whole_(std::move(whole)), to_skip_(portion.skipped_rows), to_take_(portion.taken_rows) {}

  InputPiece Next() override {
    if (to_take_ == 0U) return {};
    InputPiece piece = whole_->Next();
    if (!piece.decode || (to_skip_ == 0 && !to_take_)) return piece;
    const Batch all = piece.decode();
    const uint64_t skipped = std::min<uint64_t>(to_skip_, all.rows);
    const auto kept = std::make_shared<Batch>();
    kept->rows = std::min(all.rows - skipped, to_take_.value_or(UINT64_MAX));
    for (const Column& column : all.columns) {
      kept->columns.emplace_back(column.type()).AppendRange(column, skipped, kept->rows);
    }
    to_skip_ -= skipped;
    if (to_take_) *to_take_ -= kept->rows;
    return {[kept] { return std::move(*kept); }, piece.first_row + skipped};
  }

 private:
  std::unique_ptr<InputReader> whole_;
  uint64_t to_skip_;
  std::optional<uint64_t> to_take_;
};

std::unique_ptr<InputReader> ReadSection(const InputFile& file, FileFormat format,
                                         std::string_view details, const FileSection& section,
                                         const Schema& wanted, const LoadOptions& options) {
  switch (format) {
    case FileFormat::kParquet:
      return ReadParquetSection(file, details, section);
    case FileFormat::kArrowFile:
    case FileFormat::kArrowStream:
      return ReadIpcSection(file, format, details, options);
    case FileFormat::kCsv:
    case FileFormat::kTsv:
      break;
  }
  return ReadCsvSection(file, details, section, wanted, options);
}

// The rows of all the files after which a share ends, but for the last.
std::vector<uint64_t> ChooseEnds(std::span<const SectionedFile> files, size_t count,
                                 uint64_t row_step) {
  UInt128 all_bytes = 0;
  uint64_t all_rows = 0;
  for (const SectionedFile& file : files) {
    for (const FileSection& section : file.sections) {
      all_bytes += section.bytes + section.rows;
      all_rows += section.rows;
    }
  }
  std::vector<uint64_t> ends;
  UInt128 bytes = 0;
  uint64_t rows = 0;
  size_t shares_filled = 0;
  for (const SectionedFile& file : files) {
    for (const FileSection& section : file.sections) {
      if (section.rows == 0) continue;
      bytes += section.bytes + section.rows;
      rows += section.rows;
      // Taking the next section to be as large, this is the nearest end to an even cut.
      const auto filled = static_cast<size_t>((bytes + section.bytes / 2) * count / all_bytes);
      const uint64_t end = (rows + row_step - 1) / row_step * row_step;
      if (filled <= shares_filled || end >= all_rows || ends.size() + 1 >= count) continue;
      shares_filled = filled;
      if (ends.empty() || end > ends.back()) ends.push_back(end);
    }
  }
  return ends;
}

void AddPortion(const FilePortion& portion, LoadShare& share) {
  share.rows += portion.taken_rows.value_or(portion.section.rows - portion.skipped_rows);
  if (share.portions.empty() || share.portions.back().file != portion.file || portion.taken_rows) {
    share.portions.push_back(portion);
    return;
  }
  FileSection& joined = share.portions.back().section;
  joined.end = portion.section.end;
  joined.rows += portion.section.rows;
  joined.bytes += portion.section.bytes;
}

}  // namespace

SectionedFile DescribeSections(const InputFile& file, const LoadOptions& options,
                               std::span<const std::string_view> surveys,
                               const FileProgress& progress) {
  const FileKind kind = KindOfNamedFile(file);
  SectionedFile described = [&] {
    switch (kind.format) {
      case FileFormat::kParquet:
        return DescribeParquetSections(file);
      case FileFormat::kArrowFile:
      case FileFormat::kArrowStream:
        return DescribeIpcSections(file, kind.format, progress);
      case FileFormat::kCsv:
      case FileFormat::kTsv:
        break;
    }
    return DescribeCsvSections(file, kind, options, surveys, progress);
  }();
  described.format = kind.format;
  return described;
}

Schema FitSchema(std::span<const InputFile> files, std::span<SectionedFile> described,
                 const LoadOptions& options) {
  std::vector<Input> inputs;
  for (size_t i = 0; i < files.size(); ++i) {
    inputs.push_back(std::move(described[i].input));
    inputs.back().folder_columns = FolderColumnsOf(files[i], options.csv);
  }
  Schema schema = FitSchema(inputs, options);
  for (size_t i = 0; i < files.size(); ++i) described[i].input = std::move(inputs[i]);
  return schema;
}

std::vector<LoadShare> CutIntoShares(std::span<const SectionedFile> files, size_t count,
                                     uint64_t row_step) {
  std::vector<uint64_t> ends = ChooseEnds(files, count, row_step);
  ends.push_back(UINT64_MAX);
  std::vector<LoadShare> shares(1);
  const auto rows_wanted = [&] {
    return ends[shares.size() - 1] - shares.back().first_row - shares.back().rows;
  };
  for (size_t file = 0; file < files.size(); ++file) {
    for (const FileSection& section : files[file].sections) {
      uint64_t given = 0;
      while (section.rows - given > rows_wanted()) {
        const uint64_t taken = rows_wanted();
        if (taken > 0) AddPortion({file, section, given, taken}, shares.back());
        given += taken;
        shares.push_back({.first_row = ends[shares.size() - 1]});
      }
      AddPortion({file, section, given}, shares.back());
    }
  }
  return shares;
}

std::unique_ptr<TableSource> OpenPortions(std::span<const InputFile> files,
                                          std::span<const SectionedFile> described,
                                          std::span<const FilePortion> portions,
                                          const LoadOptions& options) {
  std::vector<Input> inputs;
  for (const FilePortion& portion : portions) {
    const SectionedFile& whole = described[portion.file];
    inputs.push_back(whole.input);
    inputs.back().folder_columns = FolderColumnsOf(files[portion.file], options.csv);
    inputs.back().read = [file = files[portion.file], format = whole.format,
                          details = whole.details, portion, options](const Schema& wanted) {
      return std::make_unique<TrimmedReader>(
          ReadSection(file, format, details, portion.section, wanted, options), portion);
    };
  }
  return FitInputs(std::move(inputs), options);
}

}  // namespace drumlin
