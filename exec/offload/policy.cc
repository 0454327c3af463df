#include "exec/offload/policy.h"

#include <algorithm>

namespace drumlin {
namespace {

// Assumed, not measured: a card on PCIe 3, and what starting its driver is taken to cost.
constexpr gpu::Rates kAssumedRates = {.copy = 10e9, .kernel = 100e9, .seconds_per_batch = 50e-6};
constexpr double kOpeningSeconds = 0.5;
// Setting up a pass and collecting it, in empty batches.
constexpr double kBatchesPerPass = 4;
// Estimates are rough, so the device must promise to take at most this part of the CPU's time.
constexpr double kWorthwhileShare = 0.9;
// A shorter scan would lose more by stopping to measure itself than a better choice could win.
constexpr double kLeastProbedSeconds = 0.05;
// A share that takes fewer empty batches' time than this is not split.
constexpr double kLeastSplitBatches = 8;
// The first batch is small, so that the device starts soon, and they double from there.
constexpr uint64_t kFirstBatchBytes = uint64_t{16} << 20;
constexpr uint64_t kMaxBatchBytes = uint64_t{256} << 20;
// A batch under way cannot be cancelled.
constexpr double kMaxBatchSeconds = 0.05;

gpu::Rates Known(const gpu::Rates& rates) {
  const auto known = [](double measured, double assumed) {
    return measured > 0 ? measured : assumed;
  };
  return {known(rates.copy, kAssumedRates.copy), known(rates.kernel, kAssumedRates.kernel),
          known(rates.seconds_per_batch, kAssumedRates.seconds_per_batch)};
}

// Copies overlap kernels.
double ColdRate(const gpu::Rates& known) { return std::min(known.copy, known.kernel); }

// What a device that starts after `delay` seconds does while the CPU does the rest.
Backlog DeviceShare(const Backlog& backlog, const Speeds& speeds, double delay) {
  const gpu::Rates rates = Known(speeds.device);
  const auto balance = [&](uint64_t shared, uint64_t most, double rate, double start) {
    const double bytes =
        (static_cast<double>(shared) / speeds.cpu - start) / (1 / speeds.cpu + 1 / rate);
    return static_cast<uint64_t>(std::clamp(bytes, 0.0, static_cast<double>(most)));
  };
  const uint64_t resident = balance(backlog.total(), backlog.resident, rates.kernel, delay);
  if (resident < backlog.resident) return {.resident = resident};
  delay += static_cast<double>(resident) / rates.kernel;
  return {resident, balance(backlog.cold, backlog.cold, ColdRate(rates), delay)};
}

struct Times {
  double best() const {
    const double with_device = std::min(device, both);
    return with_device < kWorthwhileShare * cpu ? with_device : cpu;
  }

  double cpu;
  double device;
  double both;
};

Times Estimate(const Backlog& backlog, const StageFacts& facts) {
  const Speeds& speeds = facts.speeds;
  const double setup = kBatchesPerPass * Known(speeds.device).seconds_per_batch;
  const uint64_t rest = backlog.total() - DeviceShare(backlog, speeds, setup).total();
  return {static_cast<double>(backlog.total()) / speeds.cpu,
          setup + DeviceSeconds(backlog, speeds.device) + facts.lone_merge_seconds,
          setup + static_cast<double>(rest) / speeds.cpu + facts.shared_merge_seconds};
}

StageChoice ChooseBeforeOpen(const StageFacts& facts, const Times& times, double missed) {
  const bool pays_now = times.cpu - times.best() >= kOpeningSeconds;
  const bool pays_later = missed > 0 && facts.missed_seconds >= kOpeningSeconds;
  if (facts.device == DeviceState::kClosed && !pays_now && !pays_later) {
    return {Side::kCpu, "too little work to start the device", false, missed};
  }
  return {pays_now ? Side::kCpuForNow : Side::kCpu, "the device was starting", true, missed};
}

}  // namespace

StageChoice ChooseStage(const StageFacts& facts) {
  const Backlog& backlog = facts.backlog;
  const Times times = Estimate(backlog, facts);
  const bool is_open = facts.device == DeviceState::kOpen;
  const double ideal = Estimate({.resident = backlog.total()}, facts).best();
  const double missed = facts.can_stay ? (is_open ? times.best() : times.cpu) - ideal : 0;
  if (!facts.is_cpu_measured && backlog.cold > 0 && times.cpu >= kLeastProbedSeconds) {
    return {Side::kCpuForNow, "to measure the CPU's rate"};
  }
  if (!is_open) return ChooseBeforeOpen(facts, times, missed);

  const double extra = times.device - times.best();
  if (missed > 0 && extra > 0 && facts.missed_seconds >= extra) {
    return {Side::kDevice, "queried repeatedly, so copied to stay", false, -extra};
  }
  if (times.best() == times.cpu) {
    return {Side::kCpu, missed > 0 ? "sooner than a copy to the device" : "sooner on the CPU",
            false, missed};
  }
  if (times.both < times.device) return {Side::kBoth, {}, false, missed};
  return {Side::kDevice, backlog.cold == 0 ? "resident" : "worth the copy", false, 0};
}

uint64_t ChooseBatchBytes(const Backlog& backlog, const Speeds& speeds, double busy_seconds) {
  const double overhead = Known(speeds.device).seconds_per_batch;
  const Backlog share = DeviceShare(backlog, speeds, busy_seconds + overhead);
  const bool is_small = DeviceSeconds(share, speeds.device) < kLeastSplitBatches * overhead;
  return is_small ? share.total() : share.total() / 2;
}

gpu::Rates OverStoredBytes(const gpu::Rates& rates, double expansion) {
  const gpu::Rates known = Known(rates);
  return {known.copy / expansion, known.kernel / expansion, known.seconds_per_batch};
}

double DeviceSeconds(const Backlog& batch, const gpu::Rates& rates) {
  const gpu::Rates known = Known(rates);
  return known.seconds_per_batch + static_cast<double>(batch.resident) / known.kernel +
         static_cast<double>(batch.cold) / ColdRate(known);
}

uint64_t BatchLimitBytes(size_t number, const gpu::Rates& rates) {
  uint64_t bytes = kFirstBatchBytes;
  for (; number > 0 && bytes < kMaxBatchBytes; --number) bytes *= 2;
  const double prompt = kMaxBatchSeconds * Known(rates).kernel;
  return static_cast<uint64_t>(std::min(static_cast<double>(bytes), prompt));
}

}  // namespace drumlin
