#include "io/pending_output.h"

#include <filesystem>

#include "io/arrow/files.h"
#include "io/pending_file.h"
#include "io/remote/remote_object.h"
#include "io/s3/s3_file_system.h"

namespace drumlin {
namespace {

class LocalOutput final : public PendingOutput {
 public:
  explicit LocalOutput(const std::string& path)
      : file_(path),
        stream_(Unwrap(arrow::io::FileOutputStream::Open(file_.hidden_path()),
                       "cannot write " + path, ErrorKind::kIo)) {}

  std::shared_ptr<arrow::io::OutputStream> stream() const override { return stream_; }

  uint64_t Publish() override {
    std::error_code unknown;
    const uint64_t bytes = std::filesystem::file_size(file_.hidden_path(), unknown);
    file_.Publish();
    return unknown ? 0 : bytes;
  }

 private:
  PendingFile file_;
  std::shared_ptr<arrow::io::OutputStream> stream_;
};

// Arrow's upload publishes when it is closed, and the streams that wrap it close it even after
// their last write has failed. So this one stands between them.
class Upload final : public arrow::io::OutputStream {
 public:
  explicit Upload(S3Url url) : url_(std::move(url)) {
    auto opened = OpenS3FileSystem(url_)->OpenOutputStream(url_.Path());
    if (!opened.ok()) FailS3(opened.status(), "write", url_);
    object_ = std::make_unique<Stream>(std::move(opened).ValueUnsafe());
  }

  // An upload that is still open after Abort would publish its parts if it were destroyed.
  ~Upload() override {
    if (!(*object_)->closed()) std::ignore = (*object_)->Abort();
    if (!(*object_)->closed()) std::ignore = object_.release();
  }

  arrow::Status Write(const void* data, int64_t bytes) override {
    if (!failure_.ok()) return failure_;
    try {
      Ensure((*object_)->Write(data, bytes));
      written_ += bytes;
    } catch (const Error& error) {
      failure_ = CarriedError::StatusOf(error);
    }
    return failure_;
  }

  arrow::Result<int64_t> Tell() const override { return written_; }
  bool closed() const override { return is_closed_; }
  arrow::Status Close() override {
    is_closed_ = true;
    return arrow::Status::OK();
  }

  uint64_t Publish() {
    CarriedError::RethrowFrom(failure_);
    Ensure((*object_)->Close());
    return written_;
  }

 private:
  using Stream = std::shared_ptr<arrow::io::OutputStream>;

  void Ensure(const arrow::Status& status) const {
    if (!status.ok()) FailS3(status, "write", url_);
  }

  const S3Url url_;
  std::unique_ptr<Stream> object_;
  arrow::Status failure_;
  int64_t written_ = 0;
  bool is_closed_ = false;
};

class RemoteOutput final : public PendingOutput {
 public:
  explicit RemoteOutput(S3Url url) : upload_(std::make_shared<Upload>(std::move(url))) {}

  std::shared_ptr<arrow::io::OutputStream> stream() const override { return upload_; }
  uint64_t Publish() override { return upload_->Publish(); }

 private:
  std::shared_ptr<Upload> upload_;
};

}  // namespace

std::unique_ptr<PendingOutput> CreatePendingOutput(const std::string& path) {
  if (!IsRemotePath(path, "export to a local file and upload that")) {
    return std::make_unique<LocalOutput>(path);
  }
  S3Url url = S3Url::Parse(path);
  if (url.key.empty()) Fail(ErrorKind::kUsage, "{} names a bucket, and no object in it", path);
  return std::make_unique<RemoteOutput>(std::move(url));
}

}  // namespace drumlin
