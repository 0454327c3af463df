// Arrow's files and codecs, with its statuses turned into errors. Stateless.
#pragma once

#include <arrow/io/file.h>
#include <arrow/result.h>
#include <arrow/util/compression.h>

#include <memory>
#include <string>
#include <string_view>

#include "core/error.h"
#include "io/file_format.h"

namespace drumlin {

// Takes an error of the store through Arrow's readers and writers, so that it is not mistaken for
// damage to the file.
class CarriedError final : public arrow::StatusDetail {
 public:
  explicit CarriedError(Error error) : error_(std::move(error)) {}

  static arrow::Status StatusOf(const Error& error);
  // Does nothing if `status` carries none.
  static void RethrowFrom(const arrow::Status& status);

  const char* type_id() const override { return "drumlin::Error"; }
  std::string ToString() const override { return error_.what(); }

 private:
  Error error_;
};

// Throws "CONTEXT: Arrow's message".
inline void Check(const arrow::Status& status, std::string_view context, ErrorKind kind) {
  if (status.ok()) return;
  CarriedError::RethrowFrom(status);
  if (status.IsOutOfMemory()) kind = ErrorKind::kOutOfMemory;
  if (status.IsNotImplemented()) kind = ErrorKind::kUnsupported;
  if (status.IsCancelled()) kind = ErrorKind::kCancelled;
  const std::string_view message = status.message();
  // Later lines hold a trace through the library.
  const std::string_view cause = message.substr(0, message.find('\n'));
  if (status.detail() == nullptr) Fail(kind, "{}: {}", context, cause);
  Fail(kind, "{}: {}: {}", context, cause, status.detail()->ToString());
}

template <typename T>
T Unwrap(arrow::Result<T> result, std::string_view context, ErrorKind kind) {
  Check(result.status(), context, kind);
  return std::move(result).ValueUnsafe();
}

enum class ReadOrder : uint8_t { kStartToEnd, kAny };

std::shared_ptr<arrow::io::RandomAccessFile> OpenForReading(const InputFile& file, ReadOrder order);

inline std::unique_ptr<arrow::util::Codec> MakeCodec(TextCompression compression) {
  // The levels of the gzip and zstd programs. Arrow's own for gzip is several times as slow.
  constexpr int kGzipLevel = 6;
  constexpr int kZstdLevel = 3;
  return Unwrap(compression == TextCompression::kGzip
                    ? arrow::util::Codec::Create(arrow::Compression::GZIP, kGzipLevel)
                    : arrow::util::Codec::Create(arrow::Compression::ZSTD, kZstdLevel),
                "compression", ErrorKind::kUnsupported);
}

}  // namespace drumlin
