#include "exec/progress_meter.h"

#include <algorithm>
#include <utility>

namespace drumlin {
namespace {

constexpr double kStep = 0.01;
// A long job reports this often however little it has advanced.
constexpr std::chrono::milliseconds kLongestSilence{100};

}  // namespace

ProgressMeter::ProgressMeter(Listener listener, std::optional<uint64_t> total_rows)
    : listener_(std::move(listener)),
      has_fixed_total_(total_rows.has_value()),
      total_rows_(total_rows.value_or(0)),
      is_running_(has_fixed_total_) {}

void ProgressMeter::Expect(uint64_t rows) {
  if (has_fixed_total_) return;
  total_rows_ += rows;
  is_running_ = true;
}

void ProgressMeter::Advance(uint64_t rows) {
  read_rows_ += rows;
  // No thread waits for another's report.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock.owns_lock() || !is_running_) return;
  const uint64_t read = read_rows_;
  const uint64_t done = read + skipped_rows_;
  if (done >= total_rows_) return;
  const double fraction = static_cast<double>(done) / static_cast<double>(total_rows_);
  const Timer::time_point now = Timer::now();
  if (fraction < next_fraction_ && now < next_time_) return;
  next_fraction_ = fraction + kStep;
  next_time_ = now + kLongestSilence;
  listener_(read, fraction);
}

void ProgressMeter::Finish() {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(is_running_, false)) listener_(std::min<uint64_t>(read_rows_, total_rows_), 1);
}

}  // namespace drumlin
