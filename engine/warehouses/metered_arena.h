// A oneTBB arena that knows the CPU time of its own work, whatever else the process is doing.
// One caller at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

namespace drumlin {

class MeteredArena {
 public:
  // With kLow, it gets only those of oneTBB's workers that no statement wants.
  enum class Priority : uint8_t { kLow, kNormal };

  MeteredArena(size_t threads, Priority priority);
  ~MeteredArena();

  // As Compute::Run.
  void Run(const std::function<void()>& work);

  size_t threads() const { return threads_; }
  // Within Run: a clock that only this arena's work advances.
  double CpuSeconds() const;

 private:
  class State;

  size_t threads_;
  std::unique_ptr<State> state_;
};

}  // namespace drumlin
