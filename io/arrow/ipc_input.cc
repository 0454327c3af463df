#include "io/arrow/ipc_input.h"

#include <arrow/array.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "io/arrow/files.h"
#include "io/arrow/imported_types.h"
#include "io/arrow/record_batches.h"

namespace drumlin {
namespace {

constexpr ErrorKind kData = ErrorKind::kData;

using RecordBatchPtr = std::shared_ptr<arrow::RecordBatch>;

struct RecordBatches {
  std::shared_ptr<arrow::Schema> schema;
  std::function<arrow::Result<RecordBatchPtr>()> next;  // Null at the end.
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

RecordBatches Open(const InputFile& source, FileFormat format, const FileProgress& progress) {
  return (format == FileFormat::kArrowFile ? OpenIpcFile : OpenIpcStream)(source, progress);
}

// `schema` is the text of the one that the file was described with.
std::unique_ptr<InputReader> Read(const InputFile& source, RecordBatches batches,
                                  std::string_view schema, size_t memory_bytes) {
  if (batches.schema->ToString() != schema) {
    Fail(kData, "{}: it changed during the load", source.path);
  }
  const auto next = [read = std::move(batches.next)](const std::string& where) {
    const RecordBatchPtr batch = Unwrap(read(), where, kData);
    if (batch == nullptr) return std::shared_ptr<arrow::StructArray>();
    Check(batch->Validate(), where, kData);
    return Unwrap(batch->ToStructArray(), where, kData);
  };
  return ReadRecordBatches(source.path, next, memory_bytes);
}

}  // namespace

Input DescribeIpc(const InputFile& source, FileFormat format, const LoadOptions& options,
                  const FileProgress& progress) {
  const std::shared_ptr<arrow::Schema> schema = Open(source, format, progress).schema;
  Input input{.name = source.path};
  DescribeFields(*schema, input);
  input.read = [=, memory_bytes = options.memory_bytes](const Schema&) {
    return Read(source, Open(source, format, progress), schema->ToString(), memory_bytes);
  };
  return input;
}

SectionedFile DescribeIpcSections(const InputFile& source, FileFormat format,
                                  const FileProgress& progress) {
  const RecordBatches batches = Open(source, format, progress);
  SectionedFile described{.input = {.name = source.path},
                          .details = batches.schema->ToString(),
                          .sections = {{.bytes = source.size_bytes}}};
  DescribeFields(*batches.schema, described.input);
  while (true) {
    const arrow::Result<RecordBatchPtr> batch = batches.next();
    CarriedError::RethrowFrom(batch.status());
    if (!batch.ok() || *batch == nullptr || !(*batch)->Validate().ok()) return described;
    described.sections[0].rows += (*batch)->num_rows();
  }
}

std::unique_ptr<InputReader> ReadIpcSection(const InputFile& source, FileFormat format,
                                            std::string_view details, const LoadOptions& options) {
  return Read(source, Open(source, format, [](double) {}), details, options.memory_bytes);
}

}  // namespace drumlin
