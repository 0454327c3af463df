// A warehouse's use of a device: when to use it, the chunks that it holds, and what earlier queries
// have measured. Safe from any thread.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "exec/query.h"

namespace drumlin {

namespace gpu {
class Cache;
class Device;
}  // namespace gpu

class Experience;

enum class OffloadMode : uint8_t {
  kAlways,  // All that the device can run.
  kAuto,    // What it should finish sooner.
};

class Offload {
 public:
  // May throw gpu::Failure.
  using Opener = std::function<std::shared_ptr<gpu::Device>()>;

  // `label` names the device in profiles. `open` is called at most once, when a query first has
  // work for the device. If it fails, queries run on the CPU and their profiles say why.
  Offload(OffloadMode mode, std::string label, Opener open);
  ~Offload();

  OffloadMode mode() const { return mode_; }
  const std::string& label() const { return label_; }

  // Frees the device's copies of chunks, and forgets which tables were queried. Neither of these
  // opens the device.
  void DropCache();
  uint64_t cached_bytes() const;

  // The rest is for operators.

  struct State {
    // Null before the device is opened, and once it has failed to open or been lost.
    std::shared_ptr<gpu::Device> device;
    std::shared_ptr<gpu::Cache> cache;
    std::string failure;  // Empty unless it will never be used again.
    bool is_opening = false;
  };
  State state() const;
  State Open();
  // Returns at once.
  void OpenInBackground();
  void Lose(const std::string& reason);

  Experience& experience() { return *experience_; }

 private:
  const OffloadMode mode_;
  const std::string label_;
  const Opener open_;
  const std::unique_ptr<Experience> experience_;
  std::once_flag opened_;
  mutable std::mutex mutex_;
  State state_;
  std::thread opener_;
};

// For EXPLAIN: where an aggregation or a top-k would run, such as "on cuda" or "on cpu: " and the
// reason. Empty for any other step, and without options.offload. It runs nothing and opens no
// device.
std::string DescribeOffload(const Plan& step, const ExecutionOptions& options);

}  // namespace drumlin
