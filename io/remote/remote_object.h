// The objects of an S3-compatible store that a user names as input. Failures are kIo, with the URL
// and the cause. Safe from any thread.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/input_file.h"
#include "io/s3/s3_url.h"

namespace arrow::fs {
class FileSystem;
}

namespace drumlin {

class Store;

// A kUsage for a URL of another scheme than s3://. `advice` says what to do instead.
bool IsRemotePath(std::string_view path, std::string_view advice);

class RemoteBucket : public std::enable_shared_from_this<RemoteBucket> {
 public:
  explicit RemoteBucket(const S3Url& url);

  // Empty if no object has exactly that key.
  std::optional<InputFile> Find(const S3Url& url) const;

  struct Listing {
    std::vector<InputFile> objects;
    std::vector<S3Url> folders;
  };
  // In no order. Empty where nothing has that prefix; a missing bucket is an error.
  Listing List(const S3Url& folder, bool recursive) const;

 private:
  friend class RemoteObject;

  struct Edge {
    std::string path;
    uint64_t offset = 0;
    std::shared_ptr<const std::string> bytes;
  };

  InputFile MakeInput(const std::string& path, int64_t size, int64_t modified_nanos) const;

  const std::shared_ptr<arrow::fs::FileSystem> files_;
  const std::shared_ptr<const Store> ranges_;  // Its names are whole keys.
  mutable std::mutex mutex_;
  mutable std::list<Edge> edges_;  // The heads and tails that were read last, the latest first.
};

class RemoteObject {
 public:
  // Readers open a file several times, to look at this much of its start, or of its end.
  static constexpr uint64_t kHeadBytes = uint64_t{256} << 10;
  static constexpr uint64_t kTailBytes = uint64_t{64} << 10;

  RemoteObject(std::shared_ptr<const RemoteBucket> bucket, S3Url url, uint64_t size_bytes,
               int64_t modified_nanos);

  uint64_t size_bytes() const { return size_bytes_; }
  int64_t modified_nanos() const { return modified_nanos_; }

  // Asks the store for a text that changes whenever the content does. A kData if the object no
  // longer has the size that it was found with.
  std::string FetchFingerprint() const;

  // Fills `out` with one request.
  void Read(uint64_t offset, std::span<uint8_t> out) const;
  // As Read, where the range is within the head or the tail, which are kept for a while. Otherwise
  // it does nothing, and gives false.
  bool ReadEdge(uint64_t offset, std::span<uint8_t> out) const;

 private:
  std::shared_ptr<const std::string> Edge(uint64_t offset, uint64_t bytes) const;
  [[noreturn]] void FailAsChanged() const;

  const std::shared_ptr<const RemoteBucket> bucket_;
  const S3Url url_;
  const uint64_t size_bytes_;
  const int64_t modified_nanos_;
};

}  // namespace drumlin
