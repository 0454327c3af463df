#include "io/file_source.h"

#include <algorithm>
#include <mutex>

#include "core/error.h"
#include "io/arrow/ipc_input.h"
#include "io/csv/csv_input.h"
#include "io/file_format.h"
#include "io/fitted_source.h"
#include "io/folder_columns.h"
#include "io/parquet/parquet_input.h"

namespace drumlin {
namespace {

// Sums the progress of each file into one that never runs backwards. Safe from any thread.
class LoadProgress {
 public:
  LoadProgress(const std::vector<InputFile>& files, const LoadOptions& options)
      : on_progress_(options.on_progress), file_done_bytes_(files.size()) {
    for (const InputFile& file : files) {
      file_bytes_.push_back(file.size_bytes);
      total_bytes_ += file.size_bytes;
    }
  }

  void Report(size_t file, double fraction) {
    if (!on_progress_) return;
    const auto reached = static_cast<uint64_t>(fraction * static_cast<double>(file_bytes_[file]));
    const std::lock_guard lock(mutex_);
    uint64_t& done = file_done_bytes_[file];
    const uint64_t gain = std::clamp(reached, done, file_bytes_[file]) - done;
    done += gain;
    done_bytes_ += gain;
    on_progress_(done_bytes_, total_bytes_);
  }

 private:
  decltype(LoadOptions::on_progress) on_progress_;
  std::vector<uint64_t> file_bytes_;
  uint64_t total_bytes_ = 0;
  std::mutex mutex_;
  std::vector<uint64_t> file_done_bytes_;
  uint64_t done_bytes_ = 0;
};

Input DescribeByFormat(const InputFile& file, const LoadOptions& options,
                       const FileProgress& progress) {
  const FileKind kind = KindOfNamedFile(file);
  switch (kind.format) {
    case FileFormat::kParquet:
      return DescribeParquet(file, progress);
    case FileFormat::kArrowFile:
    case FileFormat::kArrowStream:
      return DescribeIpc(file, kind.format, options, progress);
    case FileFormat::kCsv:
    case FileFormat::kTsv:
      break;
  }
  return DescribeCsv(file, kind, options, progress);
}

}  // namespace

std::unique_ptr<TableSource> OpenFiles(const std::vector<InputFile>& files,
                                       const LoadOptions& options) {
  if (files.empty()) Fail(ErrorKind::kUsage, "there is no file to load");
  const auto progress = std::make_shared<LoadProgress>(files, options);
  std::vector<Input> inputs(files.size());
  ForEachFile(files.size(), [&](size_t i) {
    inputs[i] = DescribeByFormat(files[i], options,
                                 [progress, i](double fraction) { progress->Report(i, fraction); });
    inputs[i].folder_columns = FolderColumnsOf(files[i], options.csv);
  });
  return FitInputs(std::move(inputs), options);
}

}  // namespace drumlin
