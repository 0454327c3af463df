// Chooses the partitions of a keyed table to sort together next, from their ranges and sizes alone.
// docs/reference/reclustering.md explains the rules. Stateless.
//
// The caller makes the merges and asks again, until there is none. A plan depends on nothing but
// the table's present state, so a second run finds nothing to do.
#pragma once

#include <span>
#include <vector>

#include "layout/recluster/partition_shape.h"

namespace drumlin {

// A pass ends after so many plans, whatever they say, since writers may add work without end.
inline constexpr int kMaxPlansPerPass = 64;

enum class Effort : uint8_t {
  kUpkeep,    // Merges runs of similar size, which bounds how often a row is rewritten.
  kComplete,  // Leaves no overlap, and no partition unsorted.
};

struct PolicyOptions {
  Effort effort = Effort::kUpkeep;
  uint64_t full_rows = 0;  // Of a full partition. Required.
  // Of the stored bytes that one merge reads, and that all of them do.
  uint64_t max_merge_bytes = UINT64_MAX;
  uint64_t budget_bytes = UINT64_MAX;
  double past_queries = 0;  // Those from which `past_scans` were counted.
};

struct ReclusterPlan {
  // Most worthwhile first. No partition is in two, and each is in the table's order.
  std::vector<PartitionSet> merges;
  // A limit kept out some work. Only then do past queries change what is merged.
  bool is_partial = false;
  // The merges are of small partitions, and are worth nothing unless they leave fewer.
  bool is_compaction = false;
};

ReclusterPlan PlanReclustering(std::span<const PartitionShape> partitions,
                               const PolicyOptions& options);

}  // namespace drumlin
