#include "engine/scan/splits.h"

#include <algorithm>
#include <numeric>

#include "functions/aggregates/accumulator.h"
#include "planner/pruning.h"

namespace drumlin {
namespace {

// Two splits in one partition both fetch its chunks and prepare its filter, so a cut moves to the
// partition's edge if that is within this part of a split.
constexpr uint64_t kSplitOverSlack = 8;

// The aggregation without keys that lies right on the scan, if there is one.
const Plan* FindTotals(const Plan& plan) {
  if (plan.inputs.empty()) return nullptr;
  const auto* step = std::get_if<AggregatePlan>(&plan.step);
  if (step == nullptr) return FindTotals(*plan.inputs[0]);
  return step->keys.empty() && std::holds_alternative<ScanPlan>(plan.inputs[0]->step) ? &plan
                                                                                      : nullptr;
}

bool StatisticsAnswer(const AggregateCall& call, const TableSnapshot& table, size_t partition) {
  const ExpressionPtr value = AccumulatedValue(call.arguments);
  if (value == nullptr) return true;
  if (value->kind != ExpressionKind::kColumn) return false;
  const Accumulator* accumulator = NeedsOf(call, /*sum_fits_word=*/false).accumulator;
  return accumulator == nullptr || accumulator->CanUse(table.Statistics(partition, value->column));
}

// Leaves out those that statistics will answer: they are no work, unless a cut goes through them.
std::vector<size_t> PartitionsToRead(const Plan& plan, const TableSnapshot& table,
                                     const SplitRequest& request) {
  std::vector<size_t> partitions(request.partitions.begin(), request.partitions.end());
  const Plan* totals = request.pruning ? FindTotals(plan) : nullptr;
  if (totals == nullptr) return partitions;
  const ExpressionPtr& filter = std::get<ScanPlan>(totals->inputs[0]->step).filter;
  const std::vector<Match> verdicts = filter != nullptr
                                          ? Prune(filter, table.zones())
                                          : std::vector(table.zones().size(), Match::kEveryRow);
  std::erase_if(partitions, [&](size_t partition) {
    return verdicts[partition] == Match::kEveryRow &&
           std::ranges::all_of(
               std::get<AggregatePlan>(totals->step).aggregates,
               [&](const AggregateCall& call) { return StatisticsAnswer(call, table, partition); });
  });
  return partitions;
}

// The rows of some partitions, end to end.
class RowLine {
 public:
  RowLine(std::vector<size_t> partitions, const ZoneMap& zones)
      : partitions_(std::move(partitions)) {
    for (const size_t partition : partitions_) {
      starts_.push_back(starts_.back() + zones.row_counts[partition]);
      blocks_ += BlockCount(zones.row_counts[partition]);
    }
  }

  uint64_t rows() const { return starts_.back(); }
  uint64_t blocks() const { return blocks_; }
  TableSlice::Place start() const { return {partitions_.front()}; }

  // The start of a block near `row`: a partition's, if one is within `slack` rows. Empty if that
  // would be the line's end.
  std::optional<TableSlice::Place> PlaceNear(uint64_t row, uint64_t slack) const {
    size_t i = std::ranges::upper_bound(starts_, row) - starts_.begin() - 1;
    const uint64_t before = row - starts_[i];
    const uint64_t after = starts_[i + 1] - row;
    size_t block = (before + kBlockRows / 2) / kBlockRows;
    if (std::min(before, after) <= slack || block == 0 || block >= BlockCount(before + after)) {
      if (after < before) ++i;
      block = 0;
    }
    if (i == partitions_.size()) return std::nullopt;
    return TableSlice::Place{partitions_[i], block};
  }

 private:
  std::vector<size_t> partitions_;
  std::vector<uint64_t> starts_{0};
  uint64_t blocks_ = 0;
};

}  // namespace

std::vector<TableSlice> MakeSplits(const Plan& plan, const TableSnapshot& table,
                                   const SplitRequest& request) {
  const RowLine line(PartitionsToRead(plan, table, request), table.zones());
  const uint64_t most_by_size =
      request.least_rows <= kBlockRows ? line.blocks() : line.rows() / request.least_rows;
  const uint64_t count = std::min<uint64_t>(request.most_splits, most_by_size);
  std::vector<TableSlice> splits(1);
  for (uint64_t i = 1; i < count; ++i) {
    const auto row = static_cast<uint64_t>(UInt128{line.rows()} * i / count);
    const auto cut = line.PlaceNear(row, line.rows() / count / kSplitOverSlack);
    if (!cut || *cut <= std::max(line.start(), splits.back().begin)) continue;
    splits.back().end = *cut;
    splits.push_back({.begin = *cut});
  }
  return splits;
}

}  // namespace drumlin
