// Shares a scan's partitions between the CPU and something else, a stage at a time.
// One thread, but for TakeTurn.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "exec/profile.h"

namespace drumlin {

// As Placement::device.
inline constexpr std::string_view kCpuLabel = "cpu";

// What the CPU is to read of one partition.
struct CpuShare {
  size_t partition = 0;
  // If there are any, only these, which ascend and are known to pass the filter.
  std::vector<uint32_t> rows;
};

class ScanPlacer {
 public:
  struct Stage {
    size_t partitions = 0;  // How many of those offered it covers, from the first. At least one.
    size_t turns = 0;
  };
  struct Piece {
    size_t partition;
    size_t morsel;  // Among those of the partition.
  };

  virtual ~ScanPlacer() = default;

  // `is_whole`: the scan has no other partitions, before or after these.
  virtual Stage Begin(std::span<const size_t> partitions, bool is_whole) = 0;
  // From any thread, once for each turn. The caller scans the piece, if it gets one.
  virtual std::optional<Piece> TakeTurn() = 0;
  // After the turns: what is left for the CPU, in the order of the partitions.
  virtual std::vector<CpuShare> End() = 0;
  // After the CPU has read that.
  virtual void Settle() = 0;

  // Those that it has finished without the CPU's scan.
  virtual uint64_t partitions_taken() const = 0;
  virtual void AddTo(ScanProfile& profile) const = 0;
};

}  // namespace drumlin
