// The back end's one interface. The same source implements it twice: for a GPU, and for Thrust's
// TBB system, which runs it on the CPU. No Thrust or CUDA type appears here.
#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

#include "cuda/batch.h"
#include "cuda/program.h"

namespace drumlin::gpu {

class Failure : public std::runtime_error {
 public:
  enum class Kind : uint8_t {
    kUnavailable,  // No driver, no GPU, or not built in.
    kUnsupported,  // The program passes a limit of the back end.
    kOutOfMemory,
    kFault,   // A row overflowed or divided by zero. The CPU can say which.
    kDevice,  // Any other error of the device or its driver.
  };

  Failure(Kind kind, const std::string& what, bool is_sticky = false)
      : std::runtime_error(what), kind_(kind), is_sticky_(is_sticky) {}
  Kind kind() const { return kind_; }
  // The device is lost: all later work on it fails too, and its caches are empty.
  bool is_sticky() const { return is_sticky_; }

 private:
  Kind kind_;
  bool is_sticky_;
};

// One aggregate's state for each group.
struct States {
  // Its values that were not NULL. Empty where that is Groups::rows, as none can be.
  std::vector<uint64_t> counts;
  // The sum, minimum or maximum, in the one that fits its node. It means nothing without a value.
  std::vector<Int128> integers;
  std::vector<double> doubles;
};

// Those that have a row, each once, in no order.
struct Groups {
  std::vector<uint64_t> keys;
  std::vector<uint64_t> rows;
  std::vector<States> aggregates;
};

// By the rows of a group, or by one of its aggregates.
struct TopGroups {
  std::optional<uint32_t> aggregate;
  Top top;
};

struct RowPlace {
  uint64_t partition = 0;  // Partition::number.
  uint32_t row = 0;
};

struct Traffic {
  uint64_t copied_bytes = 0;
  uint64_t resident_bytes = 0;  // Of chunks that were there already.
};

struct Result {
  Groups groups;
  std::vector<RowPlace> top_rows;  // In no order.
  uint64_t rows_kept = 0;          // By the filter.
};

// One program running over batches, whose groups gather on the device. One thread at a time.
// After any Failure but the kOutOfMemory of Add, all that was added since the last Collect is lost,
// and the pass can only be destroyed.
class Pass {
 public:
  virtual ~Pass() = default;

  // Returns once the batch is under way, and waits first if enough others are: the copy of one
  // overlaps the kernel of the one before. After kOutOfMemory, none of it has been added.
  virtual Traffic Add(const Batch& batch) = 0;

  // Waits for the batches, gives what they made, and starts afresh.
  virtual Result Collect(const std::optional<TopGroups>& only = {}) = 0;

  // Such as "dense array of 6 slots".
  virtual std::string Method() const = 0;
};

// Chunks in device memory, the least recently used leaving first. Working memory outranks them.
// Safe from any thread.
class Cache {
 public:
  virtual ~Cache() = default;

  virtual bool Holds(const ChunkId& id) const = 0;
  // With each chunk's padding, as the limit counts them.
  virtual uint64_t held_bytes() const = 0;
  // Chunks in use live on.
  virtual void Clear() = 0;
};

// Measured on this device's latest work, in encoded bytes a second.
struct Rates {
  double copy = 0;
  double kernel = 0;
  double seconds_per_batch = 0;  // The cost of even an empty one, measured at opening.
};

struct Hardware {
  std::string name;
  uint32_t compute_capability = 0;  // Such as 90. The host has none.
  uint32_t multiprocessors = 1;     // The host's threads.
  uint32_t threads_per_multiprocessor = 1;
  // The most that a block may have, once its kernel has asked for over 48 KiB.
  uint32_t shared_bytes_per_block = 48 << 10;
  uint32_t shared_bytes_per_multiprocessor = 48 << 10;
};

// In bytes a second.
struct Bandwidth {
  double copy = 0;            // To the device, from pinned memory.
  double memory = 0;          // Read and written, by a copy within the device.
  double nominal_memory = 0;  // From the memory's clock and bus; 0 if they are unknown.
};

// Safe from any thread. What it makes keeps it alive.
class Device {
 public:
  virtual ~Device() = default;

  virtual std::string name() const = 0;
  virtual uint64_t memory_bytes() const = 0;
  virtual Rates rates() const = 0;
  virtual Hardware hardware() const { return {.name = name()}; }
  // The best of a few large copies, which takes a fraction of a second.
  virtual Bandwidth MeasureBandwidth() { return {}; }
  // After a sticky Failure.
  virtual bool is_lost() const { return false; }

  virtual std::shared_ptr<Cache> NewCache(uint64_t limit_bytes) = 0;
  // `cache` is one of its own.
  virtual std::unique_ptr<Pass> Start(const Program& program, std::shared_ptr<Cache> cache) = 0;
};

enum class Step : uint8_t { kAllocation, kCopy, kLaunch };

// Called before each step of a pass, from any thread. A Failure that it throws is the step's.
using StepHook = std::function<void(Step)>;

// Fails the `n`th such step, counting from 1, and no other: an allocation with kOutOfMemory unless
// it is sticky, and the rest with kDevice.
StepHook FailNth(Step step, uint64_t n, bool is_sticky = false);

struct DeviceOptions {
  uint64_t memory_limit_bytes = 0;  // 0: most of what the device has free.
  StepHook before_step;             // For tests.
};

// Throws kUnavailable, with the reason. Nothing of CUDA is touched before the first call.
std::shared_ptr<Device> OpenCudaDevice(const DeviceOptions& options = {});
// Its kernels run in the caller's oneTBB arena.
std::shared_ptr<Device> OpenHostDevice(const DeviceOptions& options = {});

}  // namespace drumlin::gpu
