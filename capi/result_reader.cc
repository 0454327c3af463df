#include "capi/result_reader.h"

#include <atomic>
#include <cerrno>

#include "capi/arguments.h"
#include "drumlin/fork.h"

namespace drumlin::capi {

class ResultReader::Fetching {
 public:
  // Lets go of `idle`, which is from LockIdle.
  Fetching(ResultReader& reader, std::unique_lock<std::mutex> idle) : reader_(reader) {
    reader_.is_fetching_ = true;
    idle.unlock();
  }
  Fetching(const Fetching&) = delete;
  Fetching& operator=(const Fetching&) = delete;
  ~Fetching() {
    const std::scoped_lock lock(reader_.mutex_);
    reader_.is_fetching_ = false;
  }

 private:
  ResultReader& reader_;
};

// The result's own stream, with each fetch made known to the reader.
class ResultReader::Stream {
 public:
  static void Export(std::shared_ptr<ResultReader> reader, ArrowArrayStream* out) {
    auto stream = std::make_unique<Stream>();
    reader->result_.ExportStream(&stream->inner_);
    stream->reader_ = std::move(reader);
    *out = {GetSchema, GetNext, GetLastError, Release, stream.release()};
  }

 private:
  static Stream& Of(ArrowArrayStream* stream) {
    return *static_cast<Stream*>(stream->private_data);
  }

  static int GetSchema(ArrowArrayStream* stream, ArrowSchema* out) {
    Stream& self = Of(stream);
    return self.Fetch([&] { return self.inner_.get_schema(&self.inner_, out); });
  }

  static int GetNext(ArrowArrayStream* stream, ArrowArray* out) {
    Stream& self = Of(stream);
    *out = {};
    return self.Fetch([&] { return self.inner_.get_next(&self.inner_, out); });
  }

  static const char* GetLastError(ArrowArrayStream* stream) {
    Stream& self = Of(stream);
    const char* refusal = self.refusal_;
    return refusal != nullptr ? refusal : self.inner_.get_last_error(&self.inner_);
  }

  static void Release(ArrowArrayStream* stream) {
    stream->release = nullptr;
    if (IsForkedChild()) return;
    const std::unique_ptr<Stream> self(&Of(stream));
    self->inner_.release(&self->inner_);
  }

  template <typename Step>
  int Fetch(Step step) noexcept {
    // There the inner stream gives the error, and the mutex may never be free.
    if (IsForkedChild()) return step();
    std::unique_lock lock(reader_->mutex_);
    if (reader_->is_fetching_) {
      refusal_ = "the stream is being read by another call";
      return EBUSY;
    }
    refusal_ = nullptr;
    const Fetching fetching(*reader_, std::move(lock));
    return step();
  }

  std::shared_ptr<ResultReader> reader_;
  ArrowArrayStream inner_{};
  std::atomic<const char*> refusal_ = nullptr;
};

std::unique_lock<std::mutex> ResultReader::LockIdle() {
  std::unique_lock lock(mutex_);
  if (is_fetching_) Misuse("the drumlin_result is being read by another call");
  return lock;
}

StatementProfile ResultReader::Profile() {
  const std::unique_lock lock = LockIdle();
  return result_.profile();
}

const char* ResultReader::Lend(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  return lent_.insert(text).first->c_str();
}

void ResultReader::ExportStream(ArrowArrayStream* stream) {
  const std::unique_lock lock = LockIdle();
  if (way_ == Way::kRows) Misuse("the drumlin_result is being read row by row");
  if (way_ == Way::kStream) Misuse("the drumlin_result has given its rows to a stream");
  Stream::Export(shared_from_this(), stream);
  way_ = Way::kStream;
}

bool ResultReader::NextRow() {
  std::unique_lock lock = LockIdle();
  if (way_ == Way::kStream) Misuse("the drumlin_result has given its rows to a stream");
  cells_.resize(result_.columns().size());
  way_ = Way::kRows;
  for (Cell& cell : cells_) cell.is_current = false;
  if (batch_ && ++row_ < batch_->rows()) return true;

  const Fetching fetching(*this, std::move(lock));
  batch_.reset();
  row_ = 0;
  batch_ = result_.Next();
  return batch_.has_value();
}

std::string_view ResultReader::Text(size_t column) {
  const std::unique_lock lock = LockIdle();
  if (!batch_) Misuse("the drumlin_result is not on a row; see drumlin_result_next_row");
  ItemAt(cells_, column, "column");
  if (batch_->IsNull(row_, column)) return {};
  Cell& cell = cells_[column];
  if (!cell.is_current) {
    cell.text.clear();
    batch_->AppendText(row_, column, cell.text);
    cell.is_current = true;
  }
  return cell.text;
}

}  // namespace drumlin::capi
