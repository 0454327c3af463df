#include "io/remote/remote_file.h"

#include <arrow/buffer.h>
#include <arrow/util/thread_pool.h>

#include <algorithm>
#include <cstring>
#include <future>

#include "core/buffer.h"
#include "io/arrow/files.h"

namespace drumlin {
namespace {

// Of one request. One connection to a store is far slower than the network.
constexpr uint64_t kPartBytes = uint64_t{4} << 20;
// Reading ahead begins small, as a reader may only want a sample, and then doubles. Two ranges are
// held at a time.
constexpr uint64_t kLeastAheadBytes = uint64_t{1} << 20;
constexpr uint64_t kMostAheadBytes = 2 * kPartBytes;

}  // namespace

// Its parts are fetched on Arrow's I/O threads, so that waiting for them takes no core.
class FetchedRange {
 public:
  FetchedRange(const std::shared_ptr<const RemoteObject>& object, uint64_t offset, uint64_t bytes)
      : offset_(offset), shared_(std::make_shared<Shared>(bytes)) {
    for (uint64_t begin = 0; begin < bytes; begin += kPartBytes) {
      const std::span<uint8_t> part(shared_->bytes.data() + begin,
                                    std::min(kPartBytes, bytes - begin));
      std::packaged_task<void()> fetch([object, part, at = offset + begin, shared = shared_] {
        if (shared->is_wanted) object->Read(at, part);
      });
      parts_.push_back(fetch.get_future().share());
      Check(arrow::io::default_io_context().executor()->Spawn(std::move(fetch)),
            "cannot start a download", ErrorKind::kIo);
    }
  }
  FetchedRange(const FetchedRange&) = delete;
  FetchedRange& operator=(const FetchedRange&) = delete;

  // No request outlives the statement, after which the program may shut the S3 library down.
  ~FetchedRange() {
    shared_->is_wanted = false;
    for (const std::shared_future<void>& part : parts_) part.wait();
  }

  uint64_t size() const { return shared_->bytes.size(); }
  uint64_t end() const { return offset_ + size(); }
  bool Holds(uint64_t offset, uint64_t bytes) const {
    return offset >= offset_ && offset + bytes <= end();
  }

  void CopyTo(uint64_t offset, std::span<uint8_t> out) const {
    const uint64_t begin = offset - offset_;
    for (uint64_t i = begin / kPartBytes; i * kPartBytes < begin + out.size(); ++i) parts_[i].get();
    std::memcpy(out.data(), shared_->bytes.data() + begin, out.size());
  }

 private:
  struct Shared {
    explicit Shared(size_t size) : bytes(size) {}
    Buffer bytes;
    std::atomic<bool> is_wanted = true;
  };

  const uint64_t offset_;
  const std::shared_ptr<Shared> shared_;
  std::vector<std::shared_future<void>> parts_;
};

RemoteFile::RemoteFile(std::shared_ptr<const RemoteObject> object, bool reads_ahead)
    : object_(std::move(object)), reads_ahead_(reads_ahead) {}

std::shared_ptr<FetchedRange> RemoteFile::FindFetched(uint64_t offset, uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  std::erase_if(prefetched_, [](const auto& range) { return range.expired(); });
  for (const std::weak_ptr<FetchedRange>& each : prefetched_) {
    std::shared_ptr<FetchedRange> range = each.lock();
    if (range != nullptr && range->Holds(offset, bytes)) return range;
  }
  return nullptr;
}

std::shared_ptr<FetchedRange> RemoteFile::Prefetch(uint64_t offset, uint64_t bytes) {
  // A damaged footer may name any range, which its reader then refuses.
  offset = std::min(offset, object_->size_bytes());
  bytes = std::min(bytes, object_->size_bytes() - offset);
  if (object_->size_bytes() <= RemoteObject::kHeadBytes) return nullptr;
  std::shared_ptr<FetchedRange> range = FindFetched(offset, bytes);
  if (range != nullptr) return range;
  range = std::make_shared<FetchedRange>(object_, offset, bytes);
  const std::lock_guard lock(mutex_);
  prefetched_.push_back(range);
  return range;
}

void RemoteFile::FillAtRandom(uint64_t offset, std::span<uint8_t> out) {
  if (const std::shared_ptr<FetchedRange> range = FindFetched(offset, out.size())) {
    return range->CopyTo(offset, out);
  }
  if (!object_->ReadEdge(offset, out)) object_->Read(offset, out);
}

void RemoteFile::FillInOrder(uint64_t offset, std::span<uint8_t> out) {
  const std::lock_guard lock(mutex_);
  if (ahead_.empty() && object_->ReadEdge(offset, out)) return;
  const auto fetch = [&](uint64_t begin, uint64_t bytes) {
    bytes = std::min({bytes, kMostAheadBytes, object_->size_bytes() - begin});
    if (bytes > 0) ahead_.push_back(std::make_shared<FetchedRange>(object_, begin, bytes));
  };
  while (!out.empty()) {
    while (!ahead_.empty() && !ahead_.front()->Holds(offset, 1)) ahead_.pop_front();
    if (ahead_.empty()) fetch(offset, std::max<uint64_t>(out.size(), kLeastAheadBytes));
    const std::shared_ptr<FetchedRange> range = ahead_.front();
    if (ahead_.size() == 1) fetch(range->end(), 2 * range->size());
    const size_t count = std::min<uint64_t>(out.size(), range->end() - offset);
    range->CopyTo(offset, out.first(count));
    offset += count;
    out = out.subspan(count);
  }
}

arrow::Result<int64_t> RemoteFile::GetSize() { return static_cast<int64_t>(object_->size_bytes()); }

arrow::Result<int64_t> RemoteFile::Available(int64_t position, int64_t bytes,
                                             bool allow_short_read) const {
  if (position < 0 || bytes < 0) return arrow::Status::Invalid("a range is negative");
  const int64_t count =
      std::clamp<int64_t>(static_cast<int64_t>(object_->size_bytes()) - position, 0, bytes);
  if (count < bytes && !allow_short_read) return arrow::Status::IOError("the file is too short");
  return count;
}

arrow::Result<int64_t> RemoteFile::ReadAt(int64_t position, int64_t bytes, bool allow_short_read,
                                          void* out) {
  ARROW_ASSIGN_OR_RAISE(const int64_t count, Available(position, bytes, allow_short_read));
  if (count == 0) return count;
  const std::span<uint8_t> into(static_cast<uint8_t*>(out), count);
  try {
    reads_ahead_ ? FillInOrder(position, into) : FillAtRandom(position, into);
  } catch (const Error& error) {
    return CarriedError::StatusOf(error);
  } catch (const std::bad_alloc&) {
    return arrow::Status::OutOfMemory("no memory is left for a download");
  }
  return count;
}

arrow::Result<std::shared_ptr<arrow::Buffer>> RemoteFile::ReadAt(int64_t position, int64_t bytes,
                                                                 bool allow_short_read) {
  ARROW_ASSIGN_OR_RAISE(const int64_t count, Available(position, bytes, allow_short_read));
  ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer, arrow::AllocateBuffer(count));
  ARROW_RETURN_NOT_OK(ReadAt(position, count, buffer->mutable_data()));
  return buffer;
}

arrow::Result<int64_t> RemoteFile::ReadAt(int64_t position, int64_t bytes, void* out) {
  return ReadAt(position, bytes, /*allow_short_read=*/true, out);
}

arrow::Result<std::shared_ptr<arrow::Buffer>> RemoteFile::ReadAt(int64_t position, int64_t bytes) {
  return ReadAt(position, bytes, /*allow_short_read=*/true);
}

arrow::Result<int64_t> RemoteFile::Read(int64_t bytes, void* out) {
  ARROW_ASSIGN_OR_RAISE(const int64_t count, ReadAt(position_, bytes, out));
  position_ += count;
  return count;
}

arrow::Result<std::shared_ptr<arrow::Buffer>> RemoteFile::Read(int64_t bytes) {
  ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer, ReadAt(position_, bytes));
  position_ += buffer->size();
  return buffer;
}

arrow::Status RemoteFile::Seek(int64_t position) {
  position_ = position;
  return arrow::Status::OK();
}

}  // namespace drumlin
