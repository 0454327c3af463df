#include "io/parquet/parquet_input.h"

#include <parquet/metadata.h>

#include <optional>
#include <utility>

#include "io/parquet/parquet_file.h"

namespace drumlin {
namespace {

class ParquetPieces final : public InputReader {
 public:
  ParquetPieces(std::shared_ptr<const ParquetFile> file, FileProgress progress)
      : file_(std::move(file)), progress_(std::move(progress)) {
    for (int group = 0; group < file_->metadata().num_row_groups(); ++group) {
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
      if (next_group_ == file_->metadata().num_row_groups()) return {};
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
  uint64_t next_row_ = 0;
  int next_group_ = 0;
  ParquetFile::Prefetched fetched_;
  std::optional<GroupCursor> large_group_;
  size_t piece_rows_ = 0;
};

}  // namespace

Input DescribeParquet(const InputFile& source, const FileProgress& progress) {
  std::string path = source.path;
  const auto where = [path] { return path; };
  Input input{.name = path};
  const ParquetLayout layout =
      Translating(where, [&] { return ParquetFile::Probe(source).FindLayout(input); });
  input.read = [=](const Schema&) {
    return Translating(where, [&] {
      const auto file = std::make_shared<ParquetFile>(layout);
      if (!file->MatchesLayout()) {
        Fail(ErrorKind::kData, "{}: it changed during the load", path);
      }
      return std::make_unique<ParquetPieces>(file, progress);
    });
  };
  return input;
}

}  // namespace drumlin
