#include "python/native/reader.h"

#include <cerrno>
#include <string>
#include <utility>

#include "drumlin/error.h"

namespace drumlin::python {
namespace {

// In the columns, since not every host heeds the offset of the batch itself.
void SkipRows(Owned<ArrowArray>& batch, int64_t rows) {
  batch->length -= rows;
  for (int64_t i = 0; i < batch->n_children; ++i) {
    ArrowArray& column = *batch->children[i];
    const bool all_null = column.null_count == column.length;
    column.offset += rows;
    column.length -= rows;
    if (column.null_count != 0) column.null_count = all_null ? column.length : -1;
  }
}

}  // namespace

Reader::Reader(Result result) : result_(std::move(result)) {}

Owned<ArrowSchema> Reader::Schema() const {
  Owned<ArrowSchema> schema;
  result_.ExportSchema(schema.get());
  return schema;
}

// A stream's batches are converted on the database's threads, and Next's on this one.
Owned<ArrowArray> Reader::Read() {
  if (!stream_) result_.ExportStream(stream_.get());
  ArrowArray batch{};
  const int code = stream_->get_next(stream_.get(), &batch);
  if (code == 0) return Owned(&batch);
  const std::string message = stream_->get_last_error(stream_.get());
  // The stream has only a number and a text, but a result throws its first failure again.
  result_.Next();
  throw Error(code == ENOMEM ? ErrorKind::kOutOfMemory : ErrorKind::kData, message);
}

void Reader::Fill(uint64_t rows) {
  if (failure_) std::rethrow_exception(failure_);
  try {
    while (!Has(rows)) {
      Owned<ArrowArray> batch = Read();
      ended_ = !batch;
      if (ended_) break;
      held_rows_ += batch->length;
      batches_.push_back(std::move(batch));
    }
  } catch (const std::exception&) {
    failure_ = std::current_exception();
    Drop(held_rows_);
    throw;
  }
}

void Reader::Drop(uint64_t rows) {
  held_rows_ -= rows;
  rows_taken_ += static_cast<int64_t>(rows);
  while (!batches_.empty() && rows_taken_ >= batches_.front()->length) {
    rows_taken_ -= batches_.front()->length;
    batches_.pop_front();
  }
}

Owned<ArrowArray> Reader::TakeBatch() {
  if (batches_.empty()) return {};
  Owned<ArrowArray> batch = std::move(batches_.front());
  batches_.pop_front();
  if (rows_taken_ > 0) SkipRows(batch, std::exchange(rows_taken_, 0));
  held_rows_ -= batch->length;
  return batch;
}

}  // namespace drumlin::python
