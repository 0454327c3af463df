// The inputs that arrive as Arrow record batches: IPC files, and streams of the C interface.
#include <arrow/array.h>
#include <arrow/c/bridge.h>
#include <arrow/c/helpers.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <fmt/format.h>

#include "io/arrow/files.h"
#include "io/arrow/import.h"
#include "io/arrow/ipc_input.h"
#include "io/arrow_stream.h"
#include "io/fitted_source.h"

namespace drumlin {
namespace {

constexpr ErrorKind kData = ErrorKind::kData;

using RecordBatchPtr = std::shared_ptr<arrow::RecordBatch>;

struct RecordBatches {
  std::shared_ptr<arrow::Schema> schema;
  std::function<arrow::Result<RecordBatchPtr>()> next;  // Null at the end.
};

// Checks offsets and indices, which an import follows blindly. Text and decimals are checked as
// plain bytes, because the import names the row of a bad value, and Arrow does not.
arrow::Status ValidateLayout(const arrow::ArrayData& data) {
  const std::shared_ptr<arrow::ArrayData> bytes = data.Copy();
  const arrow::Type::type id = data.type->id();
  if (id == arrow::Type::STRING) bytes->type = arrow::binary();
  if (id == arrow::Type::LARGE_STRING) bytes->type = arrow::large_binary();
  if (id == arrow::Type::STRING_VIEW) bytes->type = arrow::binary_view();
  if (arrow::is_decimal(id) || arrow::is_temporal(id)) {
    bytes->type = arrow::fixed_size_binary(data.type->byte_width());
  }
  return arrow::MakeArray(bytes)->ValidateFull();
}

size_t BytesPerRow(const arrow::RecordBatch& batch) {
  const arrow::Result<int64_t> referenced = arrow::util::ReferencedBufferSize(batch);
  const int64_t bytes = referenced.ok() ? *referenced : arrow::util::TotalBufferSize(batch);
  return bytes / std::max<int64_t>(batch.num_rows(), 1) + batch.num_columns() * sizeof(int64_t);
}

// Cuts record batches of any size into pieces.
class RecordBatchPieces final : public InputReader {
 public:
  RecordBatchPieces(std::string name, RecordBatches batches)
      : name_(std::move(name)), batches_(std::move(batches)) {}

  InputPiece Next() override {
    while (batch_ == nullptr || taken_ == batch_->num_rows()) {
      if (!Advance()) return {};
    }
    const RecordBatchPtr slice = batch_->Slice(taken_, piece_rows_);
    const uint64_t first_row = next_row_;
    taken_ += slice->num_rows();
    next_row_ += slice->num_rows();
    const auto decode = [name = name_, slice, first_row] {
      Batch batch{.rows = static_cast<size_t>(slice->num_rows())};
      for (int i = 0; i < slice->num_columns(); ++i) {
        batch.columns.push_back(
            ImportArray(slice->column(i), {name, slice->column_name(i), first_row}));
      }
      return batch;
    };
    return {decode, first_row};
  }

 private:
  bool Advance() {
    const std::string where = fmt::format("{}, from row {} on", name_, next_row_ + 1);
    batch_.reset();
    batch_ = Unwrap(batches_.next(), where, kData);
    if (batch_ == nullptr) return false;
    Check(batch_->Validate(), where, kData);
    for (int i = 0; i < batch_->num_columns(); ++i) {
      Check(ValidateLayout(*batch_->column_data(i)),
            fmt::format("{}, column \"{}\"", where, batch_->column_name(i)), kData);
    }
    taken_ = 0;
    piece_rows_ = static_cast<int64_t>(RowsPerPiece(BytesPerRow(*batch_)));
    return true;
  }

  std::string name_;
  RecordBatches batches_;
  RecordBatchPtr batch_;
  int64_t taken_ = 0;  // Rows of batch_.
  int64_t piece_rows_ = 0;
  uint64_t next_row_ = 0;
};

arrow::ipc::IpcReadOptions IpcOptions() {
  arrow::ipc::IpcReadOptions options;
  options.use_threads = false;
  return options;
}

RecordBatches OpenIpcFile(const InputFile& source, const FileProgress& progress) {
  const auto file = OpenForReading(source, ReadOrder::kStartToEnd);
  const auto reader = Unwrap(arrow::ipc::RecordBatchFileReader::Open(file, IpcOptions()),
                             source.path + ": truncated, damaged or no Arrow file", kData);
  const auto next = [reader, progress, done = 0]() mutable -> arrow::Result<RecordBatchPtr> {
    const int count = reader->num_record_batches();
    progress(done == count ? 1 : static_cast<double>(done) / count);
    if (done == count) return nullptr;
    return reader->ReadRecordBatch(done++);
  };
  return {reader->schema(), next};
}

RecordBatches OpenIpcStream(const InputFile& source, const FileProgress& progress) {
  const std::string& path = source.path;
  const auto file = OpenForReading(source, ReadOrder::kStartToEnd);
  const int64_t size = Unwrap(file->GetSize(), path, ErrorKind::kIo);
  const auto reader = Unwrap(arrow::ipc::RecordBatchStreamReader::Open(file, IpcOptions()),
                             path + ": truncated, damaged or no Arrow stream", kData);
  const auto next = [=]() -> arrow::Result<RecordBatchPtr> {
    ARROW_ASSIGN_OR_RAISE(const int64_t start, file->Tell());
    ARROW_ASSIGN_OR_RAISE(RecordBatchPtr batch, reader->Next());
    ARROW_ASSIGN_OR_RAISE(const int64_t end, file->Tell());
    // Arrow takes a stream that is cut between two batches for a whole one.
    constexpr int64_t kEndMarkerBytes = 4;  // At least; 8 since Arrow 0.15.
    if (batch == nullptr && end - start < kEndMarkerBytes) {
      return arrow::Status::Invalid("the stream is truncated: it has no end marker");
    }
    if (batch == nullptr && end < size) {
      return arrow::Status::Invalid("more data follows the stream's end marker");
    }
    progress(static_cast<double>(end) / static_cast<double>(size));
    return batch;
  };
  return {reader->schema(), next};
}

}  // namespace

Input DescribeIpc(const InputFile& source, FileFormat format, const FileProgress& progress) {
  const auto open = format == FileFormat::kArrowFile ? OpenIpcFile : OpenIpcStream;
  const std::shared_ptr<arrow::Schema> schema = open(source, progress).schema;
  Input input{.name = source.path};
  DescribeFields(*schema, input);
  input.read = [=](const Schema&) {
    RecordBatches batches = open(source, progress);
    if (!batches.schema->Equals(*schema))
      Fail(kData, "{}: it changed during the load", source.path);
    return std::make_unique<RecordBatchPieces>(source.path, std::move(batches));
  };
  return input;
}

std::unique_ptr<TableSource> OpenArrowStream(ArrowArrayStream* stream, const LoadOptions& options) {
  if (stream == nullptr || ArrowArrayStreamIsReleased(stream) != 0) {
    Fail(ErrorKind::kUsage, "the Arrow stream is null or was already consumed");
  }
  std::vector<Input> inputs(1);
  Input& input = inputs.front();
  input.name = "the Arrow stream";
  const auto reader = Unwrap(arrow::ImportRecordBatchReader(stream), input.name, kData);
  DescribeFields(*reader->schema(), input);
  input.read = [name = input.name, reader](const Schema&) {
    return std::make_unique<RecordBatchPieces>(
        name, RecordBatches{reader->schema(), [reader] { return reader->Next(); }});
  };
  return FitInputs(std::move(inputs), options);
}

}  // namespace drumlin
