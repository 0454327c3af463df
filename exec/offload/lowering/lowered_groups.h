// An aggregation's keys and accumulators as a device keeps them, and the way back to the CPU's.
// Immutable once made.
#pragma once

#include "exec/offload/lowering/expression_lowering.h"
#include "exec/offload/lowering/scan_chain.h"

namespace drumlin::lowering {

class LoweredGroups {
 public:
  // Adds the keys and aggregates to `program`, which has its `max_rows`.
  LoweredGroups(const Plan& plan, const AggregateLayout& layout, const ScanChain& chain,
                ExpressionLowering& expressions, gpu::Program& program);

  // The number of values that each key's digit can take.
  std::vector<uint64_t> Radices() const;

  // As those of Lowering.
  Batch Partials(const gpu::Groups& groups, size_t first) const;
  std::optional<gpu::TopGroups> TopGroupsBy(const SortKey& key, uint64_t count) const;

 private:
  struct Key {
    void Decode(std::span<const uint64_t> digits, Column& out) const;

    Type type;
    NumberingPtr numbering;
    Int128 origin = 0;
    uint64_t values = 1;  // Which is also the digit of NULL.
    uint64_t radix = 1;
  };

  // Where one of the CPU's accumulators gets its state.
  struct Part {
    void Append(const gpu::Groups& groups, size_t first, Batch& out) const;

    StateLayout::Part state;
    gpu::Reduction reduction = gpu::Reduction::kCount;
    std::optional<uint32_t> aggregate;  // None for the group's rows.
    NumberingPtr numbering;
  };

  void AddKeys(const ScanChain& chain, ExpressionLowering& expressions, gpu::Program& program);
  void AddParts(const ScanChain& chain, ExpressionLowering& expressions, gpu::Program& program);

  const AggregatePlan& plan_;
  const AggregateLayout& layout_;
  std::vector<Key> keys_;
  std::vector<Part> parts_;
  std::vector<gpu::Aggregate> aggregates_;
};

// Refuses an aggregate that no device computes.
void CheckAggregates(const AggregatePlan& plan);

}  // namespace drumlin::lowering
