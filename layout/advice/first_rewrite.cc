#include "layout/advice/first_rewrite.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "layout/depth.h"
#include "layout/partition_ranges.h"
#include "layout/recluster/policy.h"
#include "planner/pruning.h"
#include "storage/stored_table.h"
#include "storage/table_rows.h"

namespace drumlin::advisor {
namespace {

using RangeState = RecordedRanges::State;

// With more, their ranges under every candidate would take longer than all the rest.
constexpr size_t kMaxMeasuredPartitions = 20'000;

std::vector<RangeState> StatesOf(const TableSnapshot& table, const ClusteringKey& key) {
  const auto* stored = dynamic_cast<const StoredTable*>(&table);
  if (stored == nullptr) return std::vector(table.zones().size(), RangeState::kUnknown);
  return stored->RangesUnder(key.ToStored(stored->definition()).id, key.tuple_types()).states;
}

bool StatisticsBound(const TableSnapshot& table, const ClusteringKey& key) {
  const std::vector<size_t> all = AllPartitions(table);
  return std::ranges::all_of(key.terms(), [&](const KeyTerm& term) {
    if (term.curve != Curve::kNone) return false;
    const ValueRange range = RangeOver(term.arguments[0], table.zones(), all);
    return !range.min.is_null() && !range.max.is_null();
  });
}

// `is_sorted` is asked only of a partition that overlaps no other.
template <typename IsSorted>
FirstRewrite Plan(const KeyRanges& ranges, std::span<const uint64_t> row_counts,
                  uint64_t partition_rows, IsSorted is_sorted) {
  const std::vector<uint32_t> ends = NumberRangeEnds(ranges);
  std::vector<PartitionShape> shapes;
  shapes.reserve(row_counts.size());
  for (size_t i = 0; i < row_counts.size(); ++i) {
    shapes.push_back({.lo = ends[2 * i],
                      .hi = ends[2 * i + 1],
                      .rows = row_counts[i],
                      .stored_bytes = row_counts[i]});
  }
  const ReclusterPlan plan =
      PlanReclustering(shapes, {.effort = Effort::kComplete, .full_rows = partition_rows});
  if (plan.is_compaction) return {0, 0};
  double rewritten = 0;
  double moved = 0;
  for (const PartitionSet& merge : plan.merges) {
    if (merge.size() == 1 && is_sorted(merge[0])) continue;
    const uint64_t rows = StoredBytesOf(shapes, merge);
    rewritten += static_cast<double>(rows);
    if (merge.size() > 1 || rows > partition_rows) moved += static_cast<double>(rows);
  }
  const auto rows = static_cast<double>(std::reduce(row_counts.begin(), row_counts.end()));
  return {rewritten / rows, moved / rows};
}

}  // namespace

FirstRewrite FirstRewriteOf(const KeyRanges& ranges, std::span<const uint64_t> row_counts,
                            uint64_t partition_rows) {
  return Plan(ranges, row_counts, partition_rows, [](size_t) { return false; });
}

FirstRewrite FirstRewriteOf(const KeyRanges& ranges, const TableSnapshot& table,
                            const ClusteringKey& key, uint64_t partition_rows) {
  const std::vector<RangeState> states = StatesOf(table, key);
  // A Parquet file would be read for its statistics.
  const bool is_stored = dynamic_cast<const StoredTable*>(&table) != nullptr;
  return Plan(ranges, table.zones().row_counts, partition_rows, [&](size_t i) {
    if (states[i] != RangeState::kUnknown) return states[i] == RangeState::kSorted;
    return is_stored && AscendsByStatistics(table, key, i);
  });
}

std::optional<KeyRanges> KnownRanges(const TableSnapshot& table, const ClusteringKey& key) {
  const bool is_known =
      std::ranges::count(StatesOf(table, key), RangeState::kUnknown) == 0 ||
      (table.zones().size() <= kMaxMeasuredPartitions && StatisticsBound(table, key));
  if (!is_known) return std::nullopt;
  return RangesOf(table, key, {}).ranges;
}

}  // namespace drumlin::advisor
