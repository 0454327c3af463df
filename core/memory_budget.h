// Counts the large allocations of running statements against a limit. Safe from any thread.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <string_view>

namespace drumlin {

class MemoryBudget {
 public:
  explicit MemoryBudget(size_t limit_bytes) : limit_bytes_(limit_bytes) {}
  virtual ~MemoryBudget() = default;

  // Throws kOutOfMemory, naming `purpose`, where the limit would be passed.
  virtual void Reserve(size_t bytes, std::string_view purpose);
  // For work that has another way: false where Reserve would throw.
  bool TryReserve(size_t bytes, std::string_view purpose);
  virtual void Release(size_t bytes) noexcept { reserved_bytes_ -= bytes; }

  size_t limit_bytes() const { return limit_bytes_; }
  size_t reserved_bytes() const { return reserved_bytes_; }
  size_t free_bytes() const { return limit_bytes_ - std::min(limit_bytes_, reserved_bytes()); }

 private:
  size_t limit_bytes_;
  std::atomic<size_t> reserved_bytes_ = 0;
};

// A share of a budget, returned on destruction. One thread at a time.
class Reservation {
 public:
  // `purpose` must outlive the reservation.
  Reservation(MemoryBudget& budget, std::string_view purpose)
      : budget_(budget), purpose_(purpose) {}
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() { budget_.Release(bytes_); }

  void Resize(size_t bytes) {
    if (bytes > bytes_) budget_.Reserve(bytes - bytes_, purpose_);
    if (bytes < bytes_) budget_.Release(bytes_ - bytes);
    bytes_ = bytes;
  }
  // False, and nothing changes, where Resize would throw.
  bool TryResize(size_t bytes) {
    if (bytes > bytes_ && !budget_.TryReserve(bytes - bytes_, purpose_)) return false;
    if (bytes < bytes_) budget_.Release(bytes_ - bytes);
    bytes_ = bytes;
    return true;
  }
  size_t bytes() const { return bytes_; }

 private:
  MemoryBudget& budget_;
  std::string_view purpose_;
  size_t bytes_ = 0;
};

}  // namespace drumlin
