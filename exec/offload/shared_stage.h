// Partitions that a device and the CPU work off together. The query's threads take turns: each turn
// binds one partition of the device's next batch if there is one to bind, and else gives a morsel
// to scan. No turn waits. Safe from any thread, but for Finish.
#pragma once

#include <chrono>

#include "exec/offload/pass_thread.h"
#include "exec/offload/policy.h"
#include "exec/scan/scan_placer.h"

namespace drumlin {

// A bound batch holds a few words for each partition besides its chunks.
inline constexpr size_t kMaxBatchPartitions = 4096;

class SharedStage {
 public:
  struct Setup {
    const ExecutionOptions& options;
    const ZoneMap& zones;
    GuardedPass& pass;
    std::shared_ptr<gpu::Device> device;
    std::function<Lowered<gpu::Partition>(size_t partition)> bind;
    Speeds speeds;  // Until the stage has measured its own.
    uint64_t max_batch_bytes;
    bool threads_share_partitions;
  };

  SharedStage(Setup setup, std::span<const SizedPartition> partitions);

  // One for each morsel, which is enough, as every turn disposes of at least one while any is left.
  size_t turns() const { return turns_; }
  std::optional<ScanPlacer::Piece> TakeTurn();

  // After the turns: waits until the pass has every batch, and gives the partitions of the CPU.
  std::vector<SizedPartition> Finish();

 private:
  using Clock = std::chrono::steady_clock;

  // A partition that the CPU has begun. Any thread may take its morsels.
  struct Claim {
    Claim(size_t number, size_t count) : partition(number), morsels(count) {}
    std::optional<ScanPlacer::Piece> Take();

    const size_t partition;
    const size_t morsels;
    std::atomic<size_t> next = 0;
  };

  double Elapsed() const;
  Speeds CurrentSpeeds() const;
  void FormBatch();
  void BindNext(std::unique_lock<std::mutex>& lock);
  SizedPartition Remove(std::deque<SizedPartition>& queue, bool from_back);
  std::optional<ScanPlacer::Piece> JoinClaim(std::shared_ptr<Claim>& own);
  std::optional<ScanPlacer::Piece> NewClaim(std::shared_ptr<Claim>& own);

  const Setup setup_;
  const Clock::time_point start_ = Clock::now();
  size_t turns_ = 0;
  std::atomic<bool> is_drained_ = false;

  std::mutex mutex_;
  std::deque<SizedPartition> resident_;
  std::deque<SizedPartition> cold_;
  Backlog backlog_;
  // By thread. A thread may read its own without the lock.
  std::vector<std::shared_ptr<Claim>> claims_;
  std::vector<SizedPartition> on_cpu_;
  uint64_t cpu_bytes_ = 0;

  DeviceBatch forming_;
  size_t begun_ = 0;  // Of its partitions.
  size_t bound_ = 0;
  size_t batches_ = 0;
  double last_batch_seconds_ = 0;
  double device_free_at_ = 0;  // An estimate, in seconds from the start.
  PassThread thread_;
};

}  // namespace drumlin
