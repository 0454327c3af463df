// Threads that copy host memory together, since one is slower than the link to a GPU. They are not
// oneTBB's, which are busy with the CPU's batches, and absent from the build of cuda/ alone.
// Safe from any thread.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

namespace drumlin::gpu {

// Writes `from` at `to`, and then zeros up to `bytes`.
struct PaddedCopy {
  uint8_t* to = nullptr;
  std::span<const uint8_t> from;
  size_t bytes = 0;

  // Removes its first `count` bytes, and gives them.
  PaddedCopy TakeFront(size_t count);
};

class CopyCrew {
 public:
  // `threads` counts the caller of Run.
  explicit CopyCrew(unsigned threads);

  void Run(std::span<const PaddedCopy> copies);

 private:
  struct Job {
    std::vector<PaddedCopy> shares;
    std::atomic<size_t> taken = 0;
    std::atomic<size_t> done = 0;

    void Work();
  };

  void Serve(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::vector<std::shared_ptr<Job>> jobs_;  // Those that may have shares left.
  std::vector<std::jthread> helpers_;
};

}  // namespace drumlin::gpu
