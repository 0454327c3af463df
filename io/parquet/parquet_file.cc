#include "io/parquet/parquet_file.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>

#include <algorithm>

#include "io/arrow/files.h"
#include "io/arrow/import.h"
#include "io/arrow/imported_types.h"
#include "io/remote/remote_file.h"

namespace drumlin {
namespace {

constexpr ErrorKind kData = ErrorKind::kData;

// A row group that decodes to no more than this is one task. A larger one must be read in order,
// so it is cut into pieces, each of whose columns decode side by side.
constexpr size_t kWholeGroupBytes = 3 * kPieceBytes;
// For each column of a large group, in place of its whole chunk.
constexpr int64_t kStreamBufferBytes = int64_t{32} << 10;
// For all its columns together, where each refill is a request to a store.
constexpr int64_t kRemoteBuffersBytes = int64_t{64} << 20;
constexpr int64_t kMostRemoteBufferBytes = int64_t{4} << 20;
// Small row groups are downloaded together, up to this much.
constexpr uint64_t kMergedGroupsBytes = uint64_t{4} << 20;

int64_t StreamBufferBytes(const ParquetLayout& layout) {
  if (layout.source.remote == nullptr) return kStreamBufferBytes;
  return std::clamp(kRemoteBuffersBytes / std::max<int64_t>(std::ssize(layout.schema), 1),
                    kStreamBufferBytes, kMostRemoteBufferBytes);
}

// The least range of a file that holds some column chunks.
struct ByteRange {
  void Add(const parquet::ColumnChunkMetaData& chunk) {
    int64_t start = chunk.data_page_offset();
    if (chunk.has_dictionary_page() && chunk.dictionary_page_offset() > 0) {
      start = std::min(start, chunk.dictionary_page_offset());
    }
    if (start <= 0 || chunk.total_compressed_size() < 0) return;
    begin = std::min<uint64_t>(begin, start);
    end = std::max(end, static_cast<uint64_t>(start) + chunk.total_compressed_size());
  }
  void Add(const parquet::RowGroupMetaData& group) {
    for (int leaf = 0; leaf < group.num_columns(); ++leaf) Add(*group.ColumnChunk(leaf));
  }
  uint64_t size() const { return end > begin ? end - begin : 0; }

  uint64_t begin = UINT64_MAX;
  uint64_t end = 0;
};

// For nested fields, and flat ones whose values need Arrow's conversions.
class ArrowFieldReader final : public FieldReader {
 public:
  ArrowFieldReader(std::unique_ptr<arrow::RecordBatchReader> batches, Type type)
      : batches_(std::move(batches)), type_(type) {}

  Column Read(size_t rows, const Place& place) override {
    Column column(type_);
    Place rest = place;
    while (column.size() < rows) {
      if (pending_ == nullptr || pending_->length() == 0) {
        PARQUET_ASSIGN_OR_THROW(const auto batch, batches_->Next());
        if (batch == nullptr || batch->num_columns() != 1) break;
        pending_ = batch->column(0);
        PARQUET_THROW_NOT_OK(pending_->Validate());
      }
      const int64_t count = std::min<int64_t>(pending_->length(), rows - column.size());
      rest.first_row = place.first_row + column.size();
      column.AppendColumn(ImportArray(pending_->Slice(0, count), rest));
      pending_ = pending_->Slice(count);
    }
    return column;
  }

 private:
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  Type type_;
  std::shared_ptr<arrow::Array> pending_;
};

void CollectLeaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const parquet::arrow::SchemaField& child : field.children) CollectLeaves(child, leaves);
}

}  // namespace

ParquetFile::ParquetFile(ParquetLayout layout)
    : layout_(std::move(layout)), bytes_(OpenForReading(layout_.source, ReadOrder::kAny)) {
  parquet::ReaderProperties properties;
  properties.set_page_checksum_verification(true);
  if (layout_.has_large_group) properties.enable_buffered_stream();
  properties.set_buffer_size(StreamBufferBytes(layout_));
  parquet::ArrowReaderProperties arrow_properties(/*use_threads=*/false);
  arrow_properties.set_pre_buffer(false);
  arrow_properties.set_batch_size(static_cast<int64_t>(layout_.arrow_batch_rows));
  arrow_properties.set_coerce_int96_timestamp_unit(layout_.nested_int96_unit);
  arrow_properties.set_arrow_extensions_enabled(true);
  PARQUET_ASSIGN_OR_THROW(
      reader_, parquet::arrow::FileReader::Make(
                   arrow::default_memory_pool(),
                   parquet::ParquetFileReader::Open(bytes_, properties), arrow_properties));
}

ParquetFile::~ParquetFile() = default;

// Streamed, in case an INT96 column is large.
ParquetFile ParquetFile::Probe(const InputFile& source) {
  return ParquetFile({.source = source, .has_large_group = true});
}

ParquetLayout ParquetFile::FindLayout(Input& input) const {
  ParquetLayout layout{.source = layout_.source, .stored_schema = metadata().schema()->ToString()};
  std::shared_ptr<arrow::Schema> schema;
  PARQUET_THROW_NOT_OK(reader_->GetSchema(&schema));
  DescribeFields(*schema, input);
  RefineTypes(input, layout);
  for (int group = 0; group < metadata().num_row_groups(); ++group) {
    layout.has_large_group |= IsLarge(group, layout.schema);
    layout.arrow_batch_rows =
        std::min(layout.arrow_batch_rows, RowsPerPiece(BytesPerRow(group, layout.schema)));
  }
  return layout;
}

// Settles what Arrow's schema leaves open: enums are text, and INT96 takes the unit that it needs.
void ParquetFile::RefineTypes(Input& input, ParquetLayout& layout) const {
  const char* too_wide = nullptr;
  for (size_t i = 0; i < input.columns.size(); ++i) {
    Type& type = input.columns[i].type;
    const Int96Needs needs = ScanInt96Leaves(i);
    if (field(i).is_leaf()) {
      if (needs.needs_nanoseconds) type.scale = kNanoseconds;
      const auto* leaf = metadata().schema()->Column(field(i).column_index);
      if (leaf->logical_type()->is_enum()) type = Type::Varchar();
    } else {
      if (needs.needs_nanoseconds) layout.nested_int96_unit = arrow::TimeUnit::NANO;
      if (!needs.fits_nanoseconds) too_wide = input.columns[i].name.c_str();
    }
    layout.schema.push_back({input.columns[i].name, type});
  }
  if (too_wide != nullptr && layout.nested_int96_unit == arrow::TimeUnit::NANO) {
    Fail(kData,
         "{}: nested timestamps need nanoseconds, which reach only from 1677 to 2262, and column "
         "\"{}\" has one outside those years",
         input.name, too_wide);
  }
}

const parquet::FileMetaData& ParquetFile::metadata() const {
  return *reader_->parquet_reader()->metadata();
}

bool ParquetFile::MatchesLayout() const {
  return metadata().schema()->ToString() == layout_.stored_schema;
}

const parquet::arrow::SchemaField& ParquetFile::field(size_t i) const {
  return reader_->manifest().schema_fields[i];
}

std::vector<int> ParquetFile::LeavesOf(size_t field_index) const {
  std::vector<int> leaves;
  CollectLeaves(field(field_index), leaves);
  return leaves;
}

bool ParquetFile::IsNested(size_t field_index) const { return !field(field_index).is_leaf(); }

size_t ParquetFile::GroupRows(int group) const {
  const int64_t rows = metadata().RowGroup(group)->num_rows();
  if (rows < 0) throw parquet::ParquetException("a row group has a negative size");
  return rows;
}

size_t ParquetFile::BytesPerRow(int group, const Schema& schema) const {
  const auto stored = std::max<int64_t>(metadata().RowGroup(group)->total_byte_size(), 0);
  size_t bytes = stored / std::max<size_t>(GroupRows(group), 1);
  for (const Field& field : schema) bytes += BytesPerValue(field.type.lane());
  return bytes;
}

bool ParquetFile::IsLarge(int group, const Schema& schema) const {
  return GroupRows(group) > kWholeGroupBytes / (BytesPerRow(group, schema) + 1);
}

Int96Needs ParquetFile::ScanInt96Leaves(size_t field_index) const {
  Int96Needs needs;
  for (const int leaf : LeavesOf(field_index)) {
    if (metadata().schema()->Column(leaf)->physical_type() != parquet::Type::INT96) continue;
    for (int group = 0; group < metadata().num_row_groups(); ++group) {
      ScanInt96(*reader_->parquet_reader()->RowGroup(group), leaf, needs);
    }
  }
  return needs;
}

std::unique_ptr<FieldReader> ParquetFile::OpenField(int group, size_t field_index) const {
  const Type type = layout_.schema[field_index].type;
  const int leaf = field(field_index).column_index;
  if (field(field_index).is_leaf() && CanReadDirectly(*metadata().schema()->Column(leaf), type)) {
    return ReadDirectly(*reader_->parquet_reader()->RowGroup(group), leaf, type);
  }
  PARQUET_ASSIGN_OR_THROW(auto batches,
                          reader_->GetRecordBatchReader({group}, LeavesOf(field_index)));
  return std::make_unique<ArrowFieldReader>(std::move(batches), type);
}

std::shared_ptr<FetchedRange> ParquetFile::PrefetchField(int group, size_t field_index) const {
  auto* remote = dynamic_cast<RemoteFile*>(bytes_.get());
  if (remote == nullptr) return nullptr;
  const std::unique_ptr<parquet::RowGroupMetaData> chunks = metadata().RowGroup(group);
  ByteRange range;
  for (const int leaf : LeavesOf(field_index)) range.Add(*chunks->ColumnChunk(leaf));
  return remote->Prefetch(range.begin, range.size());
}

ParquetFile::Prefetched ParquetFile::PrefetchGroups(int first_group) const {
  auto* remote = dynamic_cast<RemoteFile*>(bytes_.get());
  if (remote == nullptr) return {nullptr, metadata().num_row_groups()};
  ByteRange range;
  int group = first_group;
  for (; group < metadata().num_row_groups(); ++group) {
    ByteRange wider = range;
    wider.Add(*metadata().RowGroup(group));
    if (group > first_group && wider.size() > kMergedGroupsBytes) break;
    range = wider;
  }
  return {remote->Prefetch(range.begin, range.size()), group};
}

GroupCursor::GroupCursor(std::shared_ptr<const ParquetFile> file, int group, uint64_t first_row)
    : file_(std::move(file)),
      group_(group),
      next_row_(first_row),
      rows_left_(file_->GroupRows(group)),
      readers_(file_->layout().schema.size()) {}

Batch GroupCursor::Read(size_t most_rows, bool in_parallel) {
  Batch batch{std::vector<Column>(readers_.size()), std::min(most_rows, rows_left_)};
  const auto read = [&](size_t i) { batch.columns[i] = ReadField(i, batch.rows); };
  if (in_parallel) {
    tbb::this_task_arena::isolate([&] { tbb::parallel_for(size_t{0}, readers_.size(), read); });
  } else {
    for (size_t i = 0; i < readers_.size(); ++i) read(i);
  }
  next_row_ += batch.rows;
  rows_left_ -= batch.rows;
  return batch;
}

Column GroupCursor::ReadField(size_t field_index, size_t rows) {
  const Place place{file_->layout().source.path, file_->layout().schema[field_index].name,
                    next_row_};
  const auto where = [&] {
    return fmt::format("{}, rows {} to {}, column \"{}\"", place.input, next_row_ + 1,
                       next_row_ + rows, place.column);
  };
  return Translating(where, [&] {
    if (readers_[field_index] == nullptr)
      readers_[field_index] = file_->OpenField(group_, field_index);
    Column column = readers_[field_index]->Read(rows, place);
    if (column.size() < rows) throw parquet::ParquetException("the column ends early");
    if (rows == rows_left_) {
      if (readers_[field_index]->Read(1, place).size() > 0) {
        throw parquet::ParquetException("the column has more rows than its row group");
      }
      readers_[field_index].reset();
    }
    return column;
  });
}

}  // namespace drumlin
