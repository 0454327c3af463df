// The few primitives that differ between a GPU and the host. Errors are Failures.
#pragma once

#include <functional>
#include <memory>

#include "cuda/runtime/workspace.h"

namespace drumlin::gpu {

// A point in a stream. Safe from any thread.
class Event {
 public:
  virtual ~Event() = default;

  virtual bool IsDone() = 0;
  virtual void Wait() = 0;
  // Both are done, and of one stream.
  virtual double SecondsSince(const Event& earlier) const = 0;
};
using EventPtr = std::shared_ptr<Event>;

// Work that runs in order, some time after it is queued. One thread at a time.
class Stream {
 public:
  virtual ~Stream() = default;

  virtual EventPtr Record() = 0;
  // Holds back later work, and not the caller.
  virtual void After(const EventPtr& event) = 0;
  virtual void Copy(void* to, const void* from, size_t bytes) = 0;
  virtual void Fill(void* to, uint8_t byte, size_t bytes) = 0;
  virtual void Launch(std::function<void(NativeStream)> launch) = 0;
  // Calls it before returning. The stream must be idle.
  virtual void Call(const std::function<void(NativeStream)>& algorithms) = 0;
  virtual void Wait() = 0;
};

// Aligned to kDeviceAlignment.
using Block = std::shared_ptr<uint8_t>;

struct DriverTraits {
  Hardware hardware;
  uint64_t usable_bytes = 0;  // The memory limit, if the user gives none.
  double nominal_memory_rate = 0;
  size_t transfer_bytes = 0;  // The size of one pinned buffer.
  unsigned copy_threads = 1;  // That fill one.
};

// Safe from any thread. What it makes may outlive it.
class Driver {
 public:
  virtual ~Driver() = default;

  virtual DriverTraits traits() const = 0;
  // Null if there is too little. Taking and freeing these may wait for the whole device.
  virtual Block Allocate(size_t bytes) = 0;
  virtual Block AllocatePinned(size_t bytes) = 0;
  virtual std::unique_ptr<Stream> NewStream() = 0;
  // Hears of device memory whose content nothing may rely on.
  virtual void Poison(void* /*data*/, size_t /*bytes*/) {}
};

// Throws kUnavailable, with the reason.
std::shared_ptr<Driver> OpenCudaDriver();

// Its work runs as late as a GPU's legally could: only once something waits for it, and then in the
// waiting thread. So a missing wait reads kPoison every time.
std::shared_ptr<Driver> OpenHostDriver();
inline constexpr uint8_t kPoison = 0xA5;

}  // namespace drumlin::gpu
