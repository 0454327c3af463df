// An object in a store as an Arrow file, which turns a reader's many small reads into a few large
// requests that run side by side. ReadAt and Prefetch are safe from any thread.
#pragma once

#include <arrow/io/interfaces.h>
#include <arrow/result.h>

#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "io/remote/remote_object.h"

namespace drumlin {

// A range of an object that has arrived, or is on its way.
class FetchedRange;

class RemoteFile final : public arrow::io::RandomAccessFile {
 public:
  // A reader that goes from the start to the end gets `reads_ahead`.
  RemoteFile(std::shared_ptr<const RemoteObject> object, bool reads_ahead);

  // Begins to fetch the range. Reads within it send no request while the result lives.
  std::shared_ptr<FetchedRange> Prefetch(uint64_t offset, uint64_t bytes);

  arrow::Result<int64_t> GetSize() override;
  arrow::Result<int64_t> ReadAt(int64_t position, int64_t bytes, void* out) override;
  arrow::Result<int64_t> ReadAt(int64_t position, int64_t bytes, bool allow_short_read,
                                void* out) override;
  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t position, int64_t bytes) override;
  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t position, int64_t bytes,
                                                       bool allow_short_read) override;
  arrow::Result<int64_t> Read(int64_t bytes, void* out) override;
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t bytes) override;
  arrow::Status Seek(int64_t position) override;
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  // How many of `bytes` the object has from `position` on.
  arrow::Result<int64_t> Available(int64_t position, int64_t bytes, bool allow_short_read) const;
  std::shared_ptr<FetchedRange> FindFetched(uint64_t offset, uint64_t bytes);
  void FillInOrder(uint64_t offset, std::span<uint8_t> out);
  void FillAtRandom(uint64_t offset, std::span<uint8_t> out);

  const std::shared_ptr<const RemoteObject> object_;
  const bool reads_ahead_;
  int64_t position_ = 0;
  std::mutex mutex_;
  std::vector<std::weak_ptr<FetchedRange>> prefetched_;
  std::deque<std::shared_ptr<FetchedRange>> ahead_;  // End to end.
};

}  // namespace drumlin
