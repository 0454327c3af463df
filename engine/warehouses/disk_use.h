// When any process last used a warehouse's disk cache. The cache outlives processes, so no one
// process's idleness says that it is idle. Safe from any thread, and beside other processes.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

namespace drumlin {

class DiskUse {
 public:
  explicit DiskUse(const std::string& cache_folder) : path_(cache_folder + ".used") {}

  // Writes at most once a second. Where it cannot write, there is no disk cache either.
  void Note(int64_t now_micros) noexcept;
  // Empty if no use has been noted since Forget.
  std::optional<int64_t> LastMicros() const noexcept;
  void Forget() noexcept;

 private:
  static constexpr int64_t kNever = INT64_MIN;

  const std::string path_;  // An empty file, whose time of modification is the answer.
  std::atomic<int64_t> noted_second_ = kNever;
};

}  // namespace drumlin
