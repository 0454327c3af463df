#include "io/parquet/parquet_input.h"

#include <parquet/metadata.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "io/parquet/parquet_file.h"
#include "storage/batch_codec.h"

namespace drumlin {
namespace {

class ParquetPieces final : public InputReader {
 public:
  ParquetPieces(std::shared_ptr<const ParquetFile> file, const FileSection& section,
                FileProgress progress)
      : file_(std::move(file)),
        progress_(std::move(progress)),
        next_row_(section.first_row),
        next_group_(static_cast<int>(section.begin)),
        end_group_(
            static_cast<int>(std::min<uint64_t>(section.end, file_->metadata().num_row_groups()))) {
    for (int group = 0; group < end_group_; ++group) {
      total_rows_ += file_->GroupRows(group);
    }
  }

  InputPiece Next() override {
    const uint64_t first_row = next_row_;
    TableSource::Task decode = NextTask();
    progress_(decode ? static_cast<double>(next_row_) / static_cast<double>(total_rows_) : 1);
    return {std::move(decode), first_row};
  }

 private:
  TableSource::Task NextTask() {
    while (!large_group_ || large_group_->rows_left() == 0) {
      if (next_group_ >= end_group_) return {};
      const int group = next_group_++;
      const size_t rows = file_->GroupRows(group);
      if (file_->IsLarge(group, file_->layout().schema)) {
        large_group_.emplace(file_, group, next_row_);
        piece_rows_ = RowsPerPiece(file_->BytesPerRow(group, file_->layout().schema));
      } else if (rows > 0) {
        if (group >= fetched_.end_group) {
          const auto where = [&] { return file_->layout().source.path; };
          fetched_ = Translating(where, [&] { return file_->PrefetchGroups(group); });
        }
        return [file = file_, bytes = fetched_.range, group, rows,
                first_row = std::exchange(next_row_, next_row_ + rows)] {
          return GroupCursor(file, group, first_row).Read(rows, /*in_parallel=*/false);
        };
      }
    }
    auto batch = std::make_shared<Batch>(large_group_->Read(piece_rows_, /*in_parallel=*/true));
    next_row_ += batch->rows;
    return [batch] { return std::move(*batch); };
  }

  std::shared_ptr<const ParquetFile> file_;
  FileProgress progress_;
  uint64_t total_rows_ = 0;
  uint64_t next_row_;
  int next_group_;
  int end_group_;
  ParquetFile::Prefetched fetched_;
  std::optional<GroupCursor> large_group_;
  size_t piece_rows_ = 0;
};

std::unique_ptr<InputReader> ReadGroups(const ParquetLayout& layout, const FileSection& section,
                                        const FileProgress& progress) {
  const auto where = [&] { return layout.source.path; };
  return Translating(where, [&] {
    const auto file = std::make_shared<ParquetFile>(layout);
    if (!file->MatchesLayout()) Fail(ErrorKind::kData, "{}: it changed during the load", where());
    return std::make_unique<ParquetPieces>(file, section, progress);
  });
}

}  // namespace

Input DescribeParquet(const InputFile& source, const FileProgress& progress) {
  const auto where = [&] { return source.path; };
  Input input{.name = source.path};
  const ParquetLayout layout =
      Translating(where, [&] { return ParquetFile::Probe(source).FindLayout(input); });
  input.read = [=](const Schema&) { return ReadGroups(layout, {}, progress); };
  return input;
}

SectionedFile DescribeParquetSections(const InputFile& source) {
  const auto where = [&] { return source.path; };
  return Translating(where, [&] {
    SectionedFile described{.input = {.name = source.path}};
    const ParquetFile file = ParquetFile::Probe(source);
    const ParquetLayout layout = file.FindLayout(described.input);
    uint64_t first_row = 0;
    for (int group = 0; group < file.metadata().num_row_groups(); ++group) {
      const uint64_t rows = file.GroupRows(group);
      described.sections.push_back({.begin = static_cast<uint64_t>(group),
                                    .end = static_cast<uint64_t>(group) + 1,
                                    .first_row = std::exchange(first_row, first_row + rows),
                                    .rows = rows,
                                    .bytes = rows * file.BytesPerRow(group, {})});
    }
    Buffer out;
    PutText(layout.stored_schema, out);
    PutSchema(layout.schema, out);
    PutFixed(layout.nested_int96_unit, out);
    PutFixed(layout.has_large_group, out);
    PutVarint(layout.arrow_batch_rows, out);
    described.details = AsText(out.bytes());
    return described;
  });
}

std::unique_ptr<InputReader> ReadParquetSection(const InputFile& source, std::string_view details,
                                                const FileSection& section) {
  WireReader in({reinterpret_cast<const uint8_t*>(details.data()), details.size()});
  const ParquetLayout layout{.source = source,
                             .stored_schema = ReadText(in),
                             .schema = ReadSchema(in),
                             .nested_int96_unit = in.Fixed<arrow::TimeUnit::type>(),
                             .has_large_group = in.Fixed<bool>(),
                             .arrow_batch_rows = in.Varint()};
  return ReadGroups(layout, section, [](double) {});
}

}  // namespace drumlin
