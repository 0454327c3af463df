// Runs a scan's partitions on the query's device, as far as the mode and the device allow, and
// leaves the rest to the scan.
#pragma once

#include <chrono>

#include "exec/offload/placement_log.h"
#include "exec/offload/shared_stage.h"
#include "exec/offload/stage_advisor.h"
#include "exec/scan/scan.h"

namespace drumlin {

// The first `count` rows by `key`, and those that tie with the last, are all that a step must give.
struct WantedRows {
  SortKey key;
  uint64_t count = 0;
};

// What the step above the scan wants of the device.
struct DeviceWork {
  std::unique_ptr<Lowering> lowering;
  std::string text;  // The same for work that runs at the same rates.
  // About how many groups or rows the device gives for the whole scan.
  uint64_t expected_results = 0;
  // Takes up to a block of partial groups, from any thread. Null for a top-k of rows.
  std::function<void(const Batch& partials)> merge;
  std::optional<WantedRows> wanted_groups;
};

class DevicePlacer final : public ScanPlacer {
 public:
  // Attaches itself to `scan`, which must outlive it and not have begun.
  DevicePlacer(Scan& scan, DeviceWork work);

  Stage Begin(std::span<const size_t> partitions, bool is_whole) override;
  std::optional<Piece> TakeTurn() override { return shared_->TakeTurn(); }
  std::vector<CpuShare> End() override;
  void Settle() override;
  uint64_t partitions_taken() const override { return partitions_taken_; }
  void AddTo(ScanProfile& profile) const override;

  // That passed the filter on the device.
  uint64_t rows_kept() const { return rows_kept_; }
  // Empty unless the device gave a result.
  std::string Method() const;

 private:
  using Clock = std::chrono::steady_clock;

  StageChoice Choose(bool is_whole);
  std::string Obstacle() const;
  void PreparePass();
  std::optional<gpu::TopGroups> BestGroups() const;
  uint64_t ExpectedResults() const;
  void KeepResultsWithinMemory();
  void ReserveBatches();
  Lowered<gpu::Partition> Bind(size_t partition);
  void RunOnDevice(std::string_view reason);
  void EndSharing();
  std::vector<CpuShare> TakeOutcome(GuardedPass::Outcome outcome);
  void MergeGroups(const gpu::Groups& groups);
  void LogOnCpu(std::span<const SizedPartition> partitions, std::string reason);

  Scan& scan_;
  const ExecutionOptions& options_;
  Offload& offload_;
  const DeviceWork work_;
  std::optional<StageAdvisor> advisor_;  // For `auto`.
  std::string refusal_;                  // Of the program.
  std::optional<GuardedPass> pass_;
  std::atomic<bool> has_failed_to_read_ = false;
  Reservation memory_;

  std::vector<SizedPartition> stage_;
  Side side_ = Side::kCpu;
  bool is_whole_ = false;
  uint64_t max_batch_bytes_ = 0;
  Clock::time_point stage_start_;
  std::optional<SharedStage> shared_;

  PlacementLog log_;
  uint64_t partitions_taken_ = 0;
  uint64_t rows_taken_ = 0;
  uint64_t rows_kept_ = 0;
  bool has_only_best_ = false;
};

}  // namespace drumlin
