#include "storage/write/background_uploads.h"

#include <utility>

namespace drumlin {
namespace {

// One stream to Amazon S3 carries under 100 MB/s, and a small object mostly waits for its answer.
constexpr size_t kMaxUploads = 16;

}  // namespace

void BackgroundUploads::Run(size_t bytes, std::function<void()> upload) {
  std::unique_lock lock(mutex_);
  const auto oldest_is_done = [this] {
    return uploads_.front().done.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  };
  while (!uploads_.empty() &&
         (uploads_.size() == kMaxUploads || bytes_ + bytes > max_bytes_ || oldest_is_done())) {
    FinishOldest();
  }
  auto reservation =
      budget_ != nullptr ? std::make_unique<Reservation>(*budget_, "uploads") : nullptr;
  if (bytes > max_bytes_ || (reservation != nullptr && !reservation->TryResize(bytes))) {
    lock.unlock();
    upload();
    return;
  }
  uploads_.push_back(
      {bytes, std::move(reservation), std::async(std::launch::async, std::move(upload))});
  bytes_ += bytes;
}

void BackgroundUploads::Finish() {
  const std::lock_guard lock(mutex_);
  while (!uploads_.empty()) FinishOldest();
}

void BackgroundUploads::FinishOldest() {
  Upload oldest = std::move(uploads_.front());
  uploads_.pop_front();
  bytes_ -= oldest.bytes;
  oldest.done.get();
}

}  // namespace drumlin
