// Parquet files as a table that is read in place: each row group with rows is a partition.
// Immutable: safe to share between threads.
#pragma once

#include <memory>
#include <string>

#include "storage/table_snapshot.h"

namespace drumlin {

// Its columns have the types that a load would give them. Its zones come from the files' footers,
// and are unknown where those cannot be trusted. ChunkBytes are the compressed sizes in the files.
// Statistics come from a footer too where it has the bounds and the NULL count, and then guess that
// all values differ unless it says otherwise. Any other chunk is read for them.
// Only a few files are open at a time, and nothing that is read is cached.
class ParquetTable : public TableSnapshot {
 public:
  // `path` is a file, a folder or a glob, local or s3://. Reads the footers, and any INT96 column,
  // whose values decide its unit. Throws kIo, kUnsupported or kData, naming the file.
  // `folder_columns` is as in LoadSettings. Such a column takes no bytes.
  static std::shared_ptr<const ParquetTable> Open(const std::string& path, std::string name,
                                                  bool folder_columns = true);

  virtual size_t file_count() const = 0;
  // Counted from 0. It never falls from one partition to the next.
  virtual size_t FileOf(size_t partition) const = 0;
};

}  // namespace drumlin
