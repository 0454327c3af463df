// Writes batches to one Parquet, CSV or Arrow IPC file, all or nothing. One thread at a time.
#pragma once

#include <memory>
#include <string>

#include "core/column.h"

namespace drumlin {

// Rows go to a hidden file beside the path, or for s3:// to an unfinished upload. Destruction
// without Finish() removes that, and leaves whatever was at the path.
class FileWriter {
 public:
  virtual ~FileWriter() = default;

  // Batches may have any size.
  virtual void Write(const Batch& batch) = 0;

  // Puts the whole file in the path's place, durably, and gives its size in bytes.
  virtual uint64_t Finish() = 0;
};

// The format follows the extension: .parquet; .csv or .tsv, with .gz or .zst after it or not;
// .arrow, .feather or .ipc for an Arrow file, and .arrows for an Arrow stream. Any other throws
// kUsage, as does `spreadsheet_safe` for a format that is not text.
std::unique_ptr<FileWriter> CreateFileWriter(const std::string& path, const Schema& schema,
                                             bool spreadsheet_safe = false);

}  // namespace drumlin
