// Decides what a device should take, from sizes and rates alone. Stateless.
//
// The device and the CPU should end together. The device takes what is resident first, at its
// kernel's rate, and then what is cold, at the slower of its copy and its kernel. A copy that does
// not pay at once is made when the time lost without it has grown to its cost, so a table that is
// read once is not copied, and one that is read often costs at most twice the best choice.
#pragma once

#include <string_view>

#include "cuda/device.h"

namespace drumlin {

// Stored bytes that nobody has taken yet.
struct Backlog {
  uint64_t total() const { return resident + cold; }

  uint64_t resident = 0;
  uint64_t cold = 0;
};

// In stored bytes a second. A device's rate of 0 is unknown, and a modest GPU's is assumed.
struct Speeds {
  double cpu = 0;  // Of all its threads.
  gpu::Rates device;
};

enum class DeviceState : uint8_t { kClosed, kOpening, kOpen };

struct StageFacts {
  Backlog backlog;
  Speeds speeds;
  bool is_cpu_measured = false;
  DeviceState device = DeviceState::kClosed;
  bool can_stay = false;      // The chunks would stay on the device once copied.
  double missed_seconds = 0;  // Lost by earlier queries because they were not there.
  // To bring the device's result back, if the CPU has a share and if it has none.
  double shared_merge_seconds = 0;
  double lone_merge_seconds = 0;
};

enum class Side : uint8_t {
  kCpu,
  kCpuForNow,  // A few partitions, and then decide again.
  kDevice,
  kBoth,
};

struct StageChoice {
  Side side = Side::kCpu;
  std::string_view reason;  // Empty for kBoth, where each batch has its own.
  bool opens_device = false;
  double missed_seconds = 0;  // To add to the facts'. Negative where they pay for a copy.
};

StageChoice ChooseStage(const StageFacts& facts);

// While both work: the bytes of the next batch of a device that has `busy_seconds` of work ahead.
// It is part of the device's share, so that a wrong rate can be made up for. 0 for none.
uint64_t ChooseBatchBytes(const Backlog& backlog, const Speeds& speeds, double busy_seconds);

// A device's rates over stored bytes, each of which it gets as `expansion` encoded ones.
gpu::Rates OverStoredBytes(const gpu::Rates& rates, double expansion);

double DeviceSeconds(const Backlog& batch, const gpu::Rates& rates);

// The most encoded bytes that batch `number` of a stage should hold, in any mode.
uint64_t BatchLimitBytes(size_t number, const gpu::Rates& rates);

}  // namespace drumlin
