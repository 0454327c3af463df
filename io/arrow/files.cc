#include "io/arrow/files.h"

#include "io/remote/remote_file.h"

namespace drumlin {

arrow::Status CarriedError::StatusOf(const Error& error) {
  return {arrow::StatusCode::IOError, error.what(), std::make_shared<CarriedError>(error)};
}

void CarriedError::RethrowFrom(const arrow::Status& status) {
  if (const auto* carried = dynamic_cast<const CarriedError*>(status.detail().get())) {
    throw Error(carried->error_);
  }
}

std::shared_ptr<arrow::io::RandomAccessFile> OpenForReading(const InputFile& file,
                                                            ReadOrder order) {
  if (file.remote != nullptr) {
    return std::make_shared<RemoteFile>(file.remote, order == ReadOrder::kStartToEnd);
  }
  const std::string& location = file.location.empty() ? file.path : file.location;
  return Unwrap(arrow::io::ReadableFile::Open(location), file.path, ErrorKind::kIo);
}

}  // namespace drumlin
