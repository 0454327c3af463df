#include "io/s3/s3_store.h"

#include <arrow/io/interfaces.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <mutex>

#include "core/error.h"
#include "io/s3/s3_file_system.h"

namespace drumlin {

class S3Client {
 public:
  // Gives what `request` does with the file system. For a moment after a request has used up its
  // retries, others fail as it did, or a statement would wait again for each file that it cleans
  // up.
  template <typename Request>
  arrow::Status Send(const S3Url& url, Request request) {
    std::unique_lock lock(mutex_);
    if (Timer::now() < lost_until_) return loss_;
    if (files_ == nullptr) files_ = OpenS3FileSystem(url);
    lock.unlock();
    arrow::Status status = request(*files_);
    if (!status.ok() && FaultOf(status) == S3Fault::kUnreachable) {
      lock.lock();
      loss_ = status;
      lost_until_ = Timer::now() + kLossMemory;
    }
    return status;
  }

 private:
  using Timer = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kLossMemory{500};

  std::mutex mutex_;
  std::shared_ptr<arrow::fs::FileSystem> files_;
  arrow::Status loss_;
  Timer::time_point lost_until_;
};

namespace {

using arrow::fs::FileSystem;

// Arrow receives a refusal's text into the caller's buffer, and loses its cause unless it fits
// there and a zero follows.
constexpr size_t kRefusalBytes = 4096;
// Arrow reports a full read even where the object ends early. Then this is still the last byte, and
// the size is asked for, as it is for the few ranges that do end so.
constexpr uint8_t kUnread = 0xD7;

class S3Store final : public Store {
 public:
  S3Store(S3Url prefix, std::shared_ptr<S3Client> client)
      : prefix_(std::move(prefix)), client_(std::move(client)) {}

  std::string Describe(std::string_view name) const override {
    return prefix_.Child(name).ToString();
  }

  bool IsRemote() const override { return true; }

  uint64_t Size(std::string_view name) const override {
    const S3Url url = prefix_.Child(name);
    int64_t size = 0;
    const arrow::Status status = client_->Send(url, [&](FileSystem& files) {
      ARROW_ASSIGN_OR_RAISE(const auto file, files.OpenInputFile(url.Path()));
      return file->GetSize().Value(&size);
    });
    if (!status.ok()) FailToRead(status, url);
    return size;
  }

  void Read(std::string_view name, uint64_t offset, std::span<uint8_t> out) const override {
    if (out.empty()) return;
    std::array<uint8_t, kRefusalBytes> spare{};
    const std::span<uint8_t> buffer = out.size() < spare.size() ? std::span<uint8_t>(spare) : out;
    std::ranges::fill(buffer.first(kRefusalBytes), 0);
    uint8_t& last = buffer[out.size() - 1];
    last = kUnread;

    const S3Url url = prefix_.Child(name);
    const arrow::Status status = Get(url, offset, buffer);
    if (!status.ok() && FaultOf(status) != S3Fault::kOther) FailToRead(status, url);
    if ((!status.ok() || last == kUnread) && Size(name) < offset + out.size()) {
      Fail(ErrorKind::kCorruption, "{} is damaged: it ends before byte {}", url.ToString(),
           offset + out.size());
    }
    if (!status.ok()) FailToRead(status, url);
    if (buffer.data() != out.data()) std::ranges::copy(buffer.first(out.size()), out.begin());
  }

  std::vector<std::string> List() const override {
    std::vector<std::string> names;
    for (const arrow::fs::FileInfo& info : ListUnder(prefix_)) {
      if (info.IsFile()) names.push_back(info.base_name());
    }
    std::ranges::sort(names);
    return names;
  }

  void Write(std::string_view name, std::span<const std::span<const uint8_t>> parts) override {
    const S3Url url = prefix_.Child(name);
    const arrow::Status status = client_->Send(url, [&](FileSystem& files) {
      ARROW_ASSIGN_OR_RAISE(const auto stream, files.OpenOutputStream(url.Path()));
      arrow::Status written;
      for (const std::span<const uint8_t> part : parts) {
        if (written.ok()) written = stream->Write(part.data(), std::ssize(part));
      }
      if (written.ok()) written = stream->Close();
      if (!written.ok()) std::ignore = stream->Abort();
      return written;
    });
    if (!status.ok()) FailS3(status, "write", url);
  }

  void Sync(std::span<const std::string> /*names*/) override {}

  void Remove(std::string_view name) override {
    const S3Url url = prefix_.Child(name);
    const arrow::Status status =
        client_->Send(url, [&](FileSystem& files) { return files.DeleteFile(url.Path()); });
    if (!status.ok() && FaultOf(status) != S3Fault::kNoObject) FailS3(status, "delete", url);
  }

 private:
  // Told a size, Arrow does not ask the store for one.
  arrow::Status Get(const S3Url& url, uint64_t offset, std::span<uint8_t> out) const {
    arrow::fs::FileInfo info(url.Path(), arrow::fs::FileType::File);
    info.set_size(static_cast<int64_t>(offset + out.size()));
    return client_->Send(url, [&](FileSystem& files) {
      ARROW_ASSIGN_OR_RAISE(const auto file, files.OpenInputFile(info));
      return file->ReadAt(static_cast<int64_t>(offset), std::ssize(out), out.data()).status();
    });
  }

  std::vector<arrow::fs::FileInfo> ListUnder(const S3Url& url) const {
    arrow::fs::FileSelector selector;
    selector.base_dir = url.Path();  // With allow_not_found, a missing bucket would look empty.
    std::vector<arrow::fs::FileInfo> found;
    const arrow::Status status = client_->Send(
        url, [&](FileSystem& files) { return files.GetFileInfo(selector).Value(&found); });
    if (!status.ok() && FaultOf(status) != S3Fault::kNoObject) FailS3(status, "list", url);
    return found;
  }

  [[noreturn]] void FailToRead(const arrow::Status& status, const S3Url& url) const {
    if (FaultOf(status) != S3Fault::kNoObject) FailS3(status, "read", url);
    ListUnder(url);  // Throws if it is the bucket that is missing.
    Fail(ErrorKind::kCorruption, "{} is missing", url.ToString());
  }

  const S3Url prefix_;
  const std::shared_ptr<S3Client> client_;
};

}  // namespace

std::shared_ptr<S3Client> NewS3Client() { return std::make_shared<S3Client>(); }

std::shared_ptr<Store> OpenS3Store(S3Url prefix, std::shared_ptr<S3Client> client) {
  return std::make_shared<S3Store>(std::move(prefix), std::move(client));
}

}  // namespace drumlin
