// Turns an aggregation or a top-k over a scan, with any projections between them, into what a
// device runs, and turns the device's groups back into the CPU's. The planner has moved every
// filter into the scan, but for volatile and huge ones.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <variant>

#include "cuda/device.h"
#include "exec/aggregate/aggregate_layout.h"
#include "exec/scan/filter_term.h"

namespace drumlin {

// Why work stays on the CPU, in words for a user: "MEDIAN(price) has no device form".
struct Refusal {
  std::string reason;
};

template <typename T>
using Lowered = std::variant<T, Refusal>;

// What the scan knows once it has pruned. All that it refers to must outlive the Lowering.
struct PrunedScan {
  const TableSnapshot& table;
  const std::deque<FilterTerm>& terms;  // With their verdicts, those from joins included.
  std::vector<size_t> partitions;       // Any that may be lowered.
  // Called from any thread.
  std::function<std::shared_ptr<const Chunk>(size_t partition, size_t column)> read;
  const ExecutionOptions& options;
};

// A device's kFault means only that the CPU must run those partitions. That raises the query's
// error if it has one; a value that is merely too wide for the device is a fault too.
class Lowering {
 public:
  // These read no chunk. `plan` is an AggregatePlan with that `layout`, or a SortPlan with a limit.
  // Both must outlive the result.
  static Lowered<std::unique_ptr<Lowering>> OfGroups(const Plan& plan,
                                                     const AggregateLayout& layout,
                                                     PrunedScan scan);
  static Lowered<std::unique_ptr<Lowering>> OfTopRows(const Plan& plan, PrunedScan scan);

  virtual ~Lowering() = default;

  // The table's columns whose chunks the device may need for a partition, ascending, and the bytes
  // of those. No chunk is read. From any thread.
  virtual std::vector<size_t> ColumnsOf(size_t partition) const = 0;
  virtual uint64_t BytesOf(size_t partition) const = 0;

  // What lets a device that holds every group give only the first `count` by `key`, which names a
  // column of the aggregation. Nothing if it cannot rank by that.
  virtual std::optional<gpu::TopGroups> TopGroupsBy(const SortKey& key, uint64_t count) const = 0;

  // Once, before the functions below. It reads the chunks of each key that must be numbered, in the
  // caller's arena.
  virtual Lowered<gpu::Program> MakeProgram() = 0;

  // Its `number` is `partition`. From any thread.
  virtual Lowered<gpu::Partition> MakePartition(size_t partition) const = 0;

  // Up to a block of groups from `first` on, for PartialForm::Merge. From any thread.
  virtual Batch Partials(const gpu::Groups& groups, size_t first) const = 0;
};

// The ScanPlan under an aggregation or a top-k, if only projections lie between them.
// Null for any other plan.
const Plan* ScanBelow(const Plan& plan);

// For EXPLAIN, of a plan with a ScanBelow: nothing if a device can run it. No chunk is read, so
// their encodings may still keep partitions on the CPU.
std::optional<Refusal> WhyNotLowered(const Plan& plan, bool pruning);

}  // namespace drumlin
