// One named check as it runs: its device, its random numbers, and what it has found.
#pragma once

#include <mutex>
#include <set>

#include "cuda/check/oracle.h"
#include "cuda/check/program_builder.h"
#include "cuda/check/settings.h"

namespace drumlin::gpu::check {

// How a program is run.
struct Plan {
  size_t partitions_per_batch = 2;
  std::optional<TopGroups> only;
  Device* device = nullptr;      // The trial's, if null.
  std::shared_ptr<Cache> cache;  // A new one, if null.
};

struct Outcome {
  bool has_fault = false;  // As the oracle has it.
  Traffic traffic;
  std::string method;
  size_t given = 0;  // Groups or top rows.
};

// Adds `partitions` in batches of `batch_size`.
Traffic AddAll(Pass& pass, std::span<const Partition> partitions, size_t batch_size);

struct Shrunk {
  Traffic traffic;
  size_t halvings = 0;
};

// Halves a batch that does not fit, as the engine does.
Shrunk AddShrinking(Pass& pass, const Batch& batch);

Oracle Consult(const Program& program, const Table& table);

// Expect and Require are safe from any thread, and record a failure instead of throwing it.
class Trial {
 public:
  Trial(const Settings& settings, Device& device, uint64_t seed)
      : settings_(settings), device_(device), random_(seed) {}

  Device& device() { return device_; }
  std::shared_ptr<Device> OpenAnother(const DeviceOptions& options) const {
    return settings_.open(options);
  }
  Random& random() { return random_; }

  template <typename T>
  T BySize(const T& quick, const T& normal, const T& large) const {
    return settings_.size == Size::kQuick    ? quick
           : settings_.size == Size::kNormal ? normal
                                             : large;
  }
  // The rows of a few partitions, which end at different places in their blocks.
  std::vector<uint32_t> Rows() const;

  // The device must give the oracle's answer, or raise the oracle's fault.
  Outcome Expect(const std::string& label, const Program& program, const Table& table,
                 const Plan& plan = {});
  void Require(bool holds, const std::string& what);

  size_t comparisons() const { return comparisons_; }
  const std::vector<std::string>& failures() const { return failures_; }
  const std::set<std::string>& methods() const { return methods_; }

 private:
  const Settings& settings_;
  Device& device_;
  Random random_;

  std::mutex mutex_;  // Of all below.
  size_t comparisons_ = 0;
  std::vector<std::string> failures_;
  std::set<std::string> methods_;
};

}  // namespace drumlin::gpu::check
