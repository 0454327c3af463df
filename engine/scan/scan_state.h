// The state behind a TableScan, which its results share. Safe from any thread.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "engine/scan/scan_log.h"
#include "engine/scan/scan_plan.h"
#include "engine/scan/table_pin.h"
#include "exec/progress_meter.h"
#include "exec/scan/table_slice.h"

namespace drumlin {

class ScanState {
 public:
  // Binds, prunes and splits, and reads nothing.
  ScanState(std::shared_ptr<const TablePin> pin, const ScanSettings& settings);

  const TablePin& pin() const { return *pin_; }
  const BoundScan& bound() const { return *bound_; }
  const std::vector<ResultColumn>& columns() const { return columns_; }
  const PlannedScan& planned() const { return planned_; }
  const std::vector<TableSlice>& splits() const { return splits_; }
  uint64_t max_rows() const { return max_rows_; }
  ScanLog& log() { return *log_; }

  // For a result that begins to read a split, or without one the whole scan. Null if nobody
  // listens, or if another result counts those rows.
  ProgressMeter* ClaimProgress(std::optional<size_t> split);
  // For a result that has given its last row.
  void NoteEnd(std::optional<size_t> split);

  CancelGroup& results() { return results_; }
  // A result checks this after it has joined the group.
  bool is_cancelled() const { return is_cancelled_; }
  void Cancel() noexcept;

 private:
  const std::shared_ptr<const TablePin> pin_;
  const uint64_t max_rows_;
  std::optional<BoundScan> bound_;
  std::vector<ResultColumn> columns_;
  PlannedScan planned_;
  std::vector<TableSlice> splits_;
  std::optional<ScanLog> log_;

  std::optional<ProgressMeter> progress_;
  std::mutex claims_mutex_;
  std::vector<bool> is_claimed_;  // For each split.

  CancelGroup results_;
  std::atomic<bool> is_cancelled_ = false;
};

}  // namespace drumlin
