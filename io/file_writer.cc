#include "io/file_writer.h"

#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/io/buffered.h>
#include <arrow/io/compressed.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/writer.h>

#include <algorithm>

#include "io/arrow/files.h"
#include "io/arrow_stream.h"
#include "io/csv/csv_printer.h"
#include "io/input.h"
#include "io/pending_output.h"

namespace drumlin {
namespace {

// Of decoded rows. A group is buffered whole, and this is small enough for a load to take as one
// task.
constexpr size_t kRowGroupBytes = size_t{24} << 20;
constexpr int64_t kOutputBufferBytes = int64_t{1} << 20;

size_t DecodedBytes(const Batch& batch) {
  size_t bytes = 0;
  for (const Column& column : batch.columns) {
    bytes += batch.rows * BytesPerValue(column.type().lane());
    for (size_t row = 0; column.type().IsString() && row < batch.rows; ++row) {
      if (!column.IsNull(row)) bytes += column.values<std::string_view>()[row].size();
    }
  }
  return bytes;
}

// What all formats share: the pending file, and batches of a bounded size.
class StreamWriter : public FileWriter {
 public:
  void Write(const Batch& batch) final {
    Invariant(!sink_->closed(), "nothing is written to a finished file");
    Invariant(std::ranges::equal(batch.columns, schema_, {}, &Column::type, &Field::type),
              "an exported batch has its file's types");
    if (batch.rows == 0) return;
    const size_t bytes = DecodedBytes(batch);
    if (bytes <= kPieceBytes) return WritePiece(batch, bytes);
    const size_t piece_rows = RowsPerPiece(bytes / batch.rows);
    for (size_t begin = 0; begin < batch.rows; begin += piece_rows) {
      Batch piece = Batch::Empty(schema_);
      piece.rows = std::min(piece_rows, batch.rows - begin);
      for (size_t i = 0; i < schema_.size(); ++i) {
        piece.columns[i].AppendRange(batch.columns[i], begin, piece.rows);
      }
      WritePiece(piece, DecodedBytes(piece));
    }
  }

  uint64_t Finish() final {
    WriteEnd();
    Ensure(sink_->Close());
    return file_->Publish();
  }

 protected:
  StreamWriter(const std::string& path, Schema schema, TextCompression compression)
      : context_("cannot write " + path),
        schema_(std::move(schema)),
        file_(CreatePendingOutput(path)) {
    arrow::MemoryPool* pool = arrow::default_memory_pool();
    sink_ =
        Ensure(arrow::io::BufferedOutputStream::Create(kOutputBufferBytes, pool, file_->stream()));
    if (compression == TextCompression::kNone) return;
    codec_ = MakeCodec(compression);
    sink_ = Ensure(arrow::io::CompressedOutputStream::Make(codec_.get(), sink_));
  }

  // An Arrow stream that fails to close in its destructor ends the process.
  ~StreamWriter() override {
    if (!sink_->closed()) sink_->Abort().ok();
  }

  virtual void WritePiece(const Batch& batch, size_t bytes) = 0;
  virtual void WriteEnd() {}

  const std::shared_ptr<arrow::io::OutputStream>& sink() const { return sink_; }

  void Ensure(const arrow::Status& status) const { Check(status, context_, ErrorKind::kIo); }
  template <typename T>
  T Ensure(arrow::Result<T> result) const {
    return Unwrap(std::move(result), context_, ErrorKind::kIo);
  }

  std::shared_ptr<arrow::Schema> ToArrow(const Schema& schema) const {
    ArrowSchema exported;
    ExportSchema(schema, &exported);
    return Ensure(arrow::ImportSchema(&exported));
  }

  // The result must not outlive `batch`.
  std::shared_ptr<arrow::RecordBatch> ToArrow(const Batch& batch,
                                              std::shared_ptr<arrow::Schema> schema) const {
    ArrowArray exported;
    ExportBatch({std::shared_ptr<void>(), &batch}, &exported);
    return Ensure(arrow::ImportRecordBatch(&exported, std::move(schema)));
  }

 private:
  std::string context_;
  Schema schema_;
  std::unique_ptr<PendingOutput> file_;
  std::unique_ptr<arrow::util::Codec> codec_;
  std::shared_ptr<arrow::io::OutputStream> sink_;
};

class ParquetWriter final : public StreamWriter {
 public:
  ParquetWriter(const std::string& path, const Schema& schema)
      : StreamWriter(path, schema, TextCompression::kNone) {
    parquet::WriterProperties::Builder properties;
    properties.compression(parquet::Compression::ZSTD)
        ->enable_page_checksum()
        ->enable_store_decimal_as_integer();
    writer_ = Ensure(parquet::arrow::FileWriter::Open(
        *ToArrow(schema), arrow::default_memory_pool(), sink(), properties.build()));
  }

 private:
  void WritePiece(const Batch& batch, size_t bytes) override {
    if (group_bytes_ > 0 && group_bytes_ + bytes > kRowGroupBytes) {
      Ensure(writer_->NewBufferedRowGroup());
      group_bytes_ = 0;
    }
    group_bytes_ += bytes;
    Ensure(writer_->WriteRecordBatch(*ToArrow(batch, writer_->schema())));
  }

  void WriteEnd() override { Ensure(writer_->Close()); }

  std::unique_ptr<parquet::arrow::FileWriter> writer_;
  size_t group_bytes_ = 0;
};

class IpcWriter final : public StreamWriter {
 public:
  IpcWriter(const std::string& path, const Schema& schema, FileFormat format)
      : StreamWriter(path, schema, TextCompression::kNone),
        arrow_schema_(ToArrow(schema)),
        writer_(Ensure(format == FileFormat::kArrowFile
                           ? arrow::ipc::MakeFileWriter(sink(), arrow_schema_)
                           : arrow::ipc::MakeStreamWriter(sink(), arrow_schema_))) {}

 private:
  void WritePiece(const Batch& batch, size_t /*bytes*/) override {
    Ensure(writer_->WriteRecordBatch(*ToArrow(batch, arrow_schema_)));
  }

  void WriteEnd() override { Ensure(writer_->Close()); }

  std::shared_ptr<arrow::Schema> arrow_schema_;
  std::shared_ptr<arrow::ipc::RecordBatchWriter> writer_;
};

class CsvWriter final : public StreamWriter {
 public:
  CsvWriter(const std::string& path, const Schema& schema, FileKind kind, bool spreadsheet_safe)
      : StreamWriter(path, schema, kind.compression),
        style_{kind.format == FileFormat::kTsv ? '\t' : ',', spreadsheet_safe} {
    Ensure(sink()->Write(PrintCsvHeader(schema, style_)));
  }

 private:
  void WritePiece(const Batch& batch, size_t /*bytes*/) override {
    Ensure(sink()->Write(PrintCsvRows(batch, style_)));
  }

  CsvStyle style_;
};

}  // namespace

std::unique_ptr<FileWriter> CreateFileWriter(const std::string& path, const Schema& schema,
                                             bool spreadsheet_safe) {
  const std::optional<FileKind> kind = KindByExtension(path);
  if (!kind) {
    Fail(ErrorKind::kUsage, "{}: unknown format; the known extensions are {}", path,
         kKnownExtensions);
  }
  if (spreadsheet_safe && kind->format != FileFormat::kCsv && kind->format != FileFormat::kTsv) {
    Fail(ErrorKind::kUsage, "{}: only a CSV or TSV file can be made safe for spreadsheets", path);
  }
  switch (kind->format) {
    case FileFormat::kParquet:
      return std::make_unique<ParquetWriter>(path, schema);
    case FileFormat::kArrowFile:
    case FileFormat::kArrowStream:
      return std::make_unique<IpcWriter>(path, schema, kind->format);
    case FileFormat::kCsv:
    case FileFormat::kTsv:
      break;
  }
  return std::make_unique<CsvWriter>(path, schema, *kind, spreadsheet_safe);
}

}  // namespace drumlin
