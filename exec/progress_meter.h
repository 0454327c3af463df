// Counts the rows that scans have got through, and tells of that about once for each percent.
// Safe from any thread.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>

namespace drumlin {

class ProgressMeter {
 public:
  // Called one at a time, with numbers that never fall. What it throws fails the scan that called.
  using Listener = std::function<void(uint64_t rows_read, double fraction)>;

  // Without a total, it is the sum of what scans expect.
  explicit ProgressMeter(Listener listener, std::optional<uint64_t> total_rows = std::nullopt);

  // From each scan, before any of them reads.
  void Expect(uint64_t rows);
  // For rows that were expected, and need not be read after all.
  void Skip(uint64_t rows) { skipped_rows_ += rows; }
  void Advance(uint64_t rows);
  // Only this reports a fraction of 1, once, and only if there was a scan.
  void Finish();

 private:
  using Timer = std::chrono::steady_clock;

  const Listener listener_;
  const bool has_fixed_total_;
  std::atomic<uint64_t> total_rows_;
  std::atomic<uint64_t> read_rows_ = 0;
  std::atomic<uint64_t> skipped_rows_ = 0;

  std::mutex mutex_;
  bool is_running_;
  double next_fraction_ = 0;
  Timer::time_point next_time_;
};

}  // namespace drumlin
