#include "engine/recluster/table_survey.h"

#include <algorithm>

#include "engine/advice/workload_binder.h"
#include "layout/depth.h"
#include "planner/pruning.h"

namespace drumlin {
namespace {

using RangeState = RecordedRanges::State;

// Enough to tell a busy range from a quiet one, and each costs a pruning of the table.
constexpr size_t kPastQueries = 500;

uint64_t StringBytes(const Column& strings, size_t row) {
  return strings.IsNull(row) ? 0 : strings.values<std::string_view>()[row].size();
}

// Whether a rewrite may have left a range unrecorded for its length. Statistics would then show
// overlap after every sort.
bool MayHideLongRanges(const StoredTable& table, const ClusteringKey& key,
                       std::span<const RangeState> states) {
  if (std::ranges::none_of(key.tuple_types(), &Type::IsString)) return false;
  for (size_t i = 0; i < states.size(); ++i) {
    if (states[i] == RangeState::kUnknown && table.Partition(i).stores_lineage &&
        !table.RecordedRange(i)) {
      return true;
    }
  }
  return false;
}

// Half the limit leaves room for the other parts of the tuples.
bool IsTooLongToRecord(const KeyRanges& ranges, size_t partition) {
  uint64_t bytes = 0;
  for (size_t part = 0; part < ranges.lo.size(); ++part) {
    if (!ranges.lo[part].type().IsString()) continue;
    bytes += StringBytes(ranges.lo[part], partition) + StringBytes(ranges.hi[part], partition);
  }
  return bytes > kMaxRecordedRangeBytes / 2;
}

// For a partition that records no range, since it is older than the key.
void AddRanges(const StoredTable& table, const ClusteringKey& key, RangeOptions options,
               TableSurvey& survey) {
  const std::vector<RangeState> states =
      table.RangesUnder(table.definition().clustering.key->id, key.tuple_types()).states;
  options.exact = MayHideLongRanges(table, key, states);
  const KeyRanges ranges = RangesOf(table, key, options).ranges;
  const std::vector<uint32_t> ends = NumberRangeEnds(ranges);
  for (size_t i = 0; i < states.size(); ++i) {
    PartitionShape& shape = survey.partitions[i];
    shape.lo = ends[2 * i];
    shape.hi = ends[2 * i + 1];
    shape.sorted = states[i] == RangeState::kSorted;
    if (states[i] != RangeState::kUnknown) continue;
    shape.sorted = AscendsByStatistics(table, key, i) ||
                   (table.Partition(i).stores_lineage && IsTooLongToRecord(ranges, i));
  }
  survey.average_depth = MeasureDepth(ranges).average_depth;
}

}  // namespace

TableSurvey Survey(const StoredTable& table, const ClusteringKey* key,
                   const RangeOptions& options) {
  TableSurvey survey;
  survey.partitions.reserve(table.zones().size());
  for (size_t i = 0; i < table.zones().size(); ++i) {
    const PartitionInfo info = table.Partition(i);
    survey.partitions.push_back({.rows = info.rows, .stored_bytes = info.stored_bytes});
  }
  if (key != nullptr && !survey.partitions.empty()) AddRanges(table, *key, options, survey);
  return survey;
}

double CountPastScans(Engine& engine, const std::shared_ptr<const StoredTable>& table,
                      const ClusteringKey& key, std::span<PartitionShape> partitions) {
  const std::vector<WorkloadScan> scans =
      RecentScans(engine.history(), Storage::View(engine.storage()), table, kPastQueries);
  const std::vector<size_t> key_columns = key.columns();
  const auto is_in_key = [&](size_t column) {
    return std::ranges::binary_search(key_columns, column);
  };
  double queries = 0;
  for (const WorkloadScan& scan : scans) {
    if (scan.filter == nullptr || std::ranges::none_of(ColumnsOf(*scan.filter), is_in_key))
      continue;
    ++queries;
    const std::vector<Match> matches = Prune(scan.filter, table->zones());
    for (size_t i = 0; i < matches.size(); ++i) {
      if (matches[i] == Match::kSomeRows) ++partitions[i].past_scans;
    }
  }
  return queries;
}

}  // namespace drumlin
