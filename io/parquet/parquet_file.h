// One open Parquet file, whose fields read as the types that a load gives them.
// Safe from any thread. Damage throws either Error or libparquet's own exception: see Translating.
#pragma once

#include <arrow/type_fwd.h>
#include <fmt/format.h>
#include <parquet/exception.h>

#include <memory>
#include <string>

#include "core/error.h"
#include "io/arrow/files.h"
#include "io/input.h"
#include "io/parquet/field_reader.h"

namespace parquet {
class FileMetaData;
namespace arrow {
class FileReader;
struct SchemaField;
}  // namespace arrow
}  // namespace parquet

namespace drumlin {

class FetchedRange;

// Gives libparquet's exceptions the place that `where()` names.
template <typename Where, typename Work>
auto Translating(const Where& where, const Work& work) {
  try {
    return work();
  } catch (const parquet::ParquetException& error) {
    if (const auto* failure = dynamic_cast<const parquet::ParquetStatusException*>(&error)) {
      CarriedError::RethrowFrom(failure->status());
    }
    const std::string_view message = error.what();
    Fail(ErrorKind::kData, "{}: truncated, damaged or not Parquet: {}", where(),
         message.substr(0, message.find('\n')));
  }
}

// What opening a file found, without its footer, which may be large.
struct ParquetLayout {
  InputFile source;
  std::string stored_schema;
  Schema schema;
  arrow::TimeUnit::type nested_int96_unit = arrow::TimeUnit::MICRO;
  bool has_large_group = false;
  // Bounds the Arrow arrays that lie between a page and a Column.
  size_t arrow_batch_rows = 8 * kBlockRows;
};

class ParquetFile {
 public:
  explicit ParquetFile(ParquetLayout layout);
  ~ParquetFile();

  // Opens a file whose layout is yet to be found.
  static ParquetFile Probe(const InputFile& source);
  // Adds the file's columns to `input`. Reads any INT96 column, whose values decide its unit.
  ParquetLayout FindLayout(Input& input) const;

  const ParquetLayout& layout() const { return layout_; }
  const parquet::FileMetaData& metadata() const;
  // Whether the file still has the columns that its layout was found from.
  bool MatchesLayout() const;
  // The stored columns under a top-level field. One that is not nested is its own leaf.
  std::vector<int> LeavesOf(size_t field_index) const;
  bool IsNested(size_t field_index) const;

  size_t GroupRows(int group) const;
  // Once decoded, and on the high side.
  size_t BytesPerRow(int group, const Schema& schema) const;
  // Whether a load must cut the group into pieces.
  bool IsLarge(int group, const Schema& schema) const;

  std::unique_ptr<FieldReader> OpenField(int group, size_t field_index) const;

  // Each begins to download, as one range, what is about to be read, and keeps it while the result
  // lives. For a local file they do nothing.
  std::shared_ptr<FetchedRange> PrefetchField(int group, size_t field_index) const;
  // The group, and as many of those after it as are worth taking in the same request.
  struct Prefetched {
    std::shared_ptr<FetchedRange> range;
    int end_group = 0;
  };
  Prefetched PrefetchGroups(int first_group) const;

 private:
  const parquet::arrow::SchemaField& field(size_t i) const;
  Int96Needs ScanInt96Leaves(size_t field_index) const;
  void RefineTypes(Input& input, ParquetLayout& layout) const;

  ParquetLayout layout_;
  std::shared_ptr<arrow::io::RandomAccessFile> bytes_;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
};

// A position in one row group. Different columns may be read by different threads.
// It throws only Error.
class GroupCursor {
 public:
  // `first_row` is the group's place in its file, for messages.
  GroupCursor(std::shared_ptr<const ParquetFile> file, int group, uint64_t first_row);

  size_t rows_left() const { return rows_left_; }

  Batch Read(size_t most_rows, bool in_parallel);
  // The next rows of one field. The cursor's own position stays, so use this or Read, not both.
  Column ReadField(size_t field_index, size_t rows);

 private:
  std::shared_ptr<const ParquetFile> file_;
  int group_;
  uint64_t next_row_;
  size_t rows_left_;
  std::vector<std::unique_ptr<FieldReader>> readers_;
};

}  // namespace drumlin
