#include "layout/advice/key_costs.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "layout/depth.h"
#include "layout/recluster/upkeep.h"
#include "layout/tuple_range.h"

namespace drumlin::advisor {
namespace {

// The mean span is taken over this many loads.
constexpr size_t kMeasuredLoads = 256;
// Sampled rows for each partition's range. So many random ones span 78% and 97% of the keys.
constexpr double kLeastRangeRows = 8;
constexpr double kAmpleRangeRows = 64;

int CompareTuples(std::span<const Column> parts, size_t a, size_t b) {
  for (const Column& part : parts) {
    if (const int order = Compare(part.GetValue(a), part.GetValue(b)); order != 0) return order;
  }
  return 0;
}

// The outermost of each `run` tuples: the least for a `side` of -1, and the greatest for 1.
std::vector<Column> Outermost(std::span<const Column> parts, size_t run, int side) {
  std::vector<uint64_t> rows;
  for (size_t row = 0; row < parts[0].size(); ++row) {
    if (row % run == 0) {
      rows.push_back(row);
    } else if (CompareTuples(parts, row, rows.back()) == side) {
      rows.back() = row;
    }
  }
  return PickRows(parts, rows);
}

// As ArrivalPattern::key_span.
double KeySpan(const KeyRanges& arrival, std::span<const Column> sample, double load_partitions) {
  const auto partitions = static_cast<double>(arrival.size());
  const auto run = static_cast<size_t>(std::clamp(std::round(load_partitions), 1.0, partitions));
  const std::vector<DrawnRange> loads = DrawRanges(
      {Outermost(arrival.lo, run, -1), Outermost(arrival.hi, run, 1)}, kMeasuredLoads, sample);
  double sum = 0;
  // A load of one key is in order already, however many other rows have that key.
  for (const DrawnRange& load : loads) sum += load.lo == load.hi ? 0 : load.end - load.begin;
  // Of a run's span, its own rows make up a part, and a load may have fewer or more of them.
  const double own_rows = (load_partitions - static_cast<double>(run)) / partitions;
  return std::clamp(sum / static_cast<double>(loads.size()) + own_rows, 0.0, 1.0);
}

}  // namespace

double UpkeepBytesPerDay(const KeyRanges& arrival, std::span<const Column> sample,
                         const TableSize& size, const Rates& rates) {
  if (rates.rows_per_day == 0) return 0;
  const double load_rows = std::clamp(rates.rows_per_day / rates.loads_per_day, 1.0, size.rows);
  ArrivalPattern pattern{.table_partitions = size.partitions(),
                         .batch_partitions = load_rows / size.partition_rows,
                         .key_span = 0};
  const double without_key = EstimateUpkeep(pattern);
  pattern.key_span = KeySpan(arrival, sample, pattern.batch_partitions);
  const double loaded_bytes = rates.rows_per_day * size.stored_bytes / size.rows;
  return std::max(EstimateUpkeep(pattern) - without_key, 0.0) * loaded_bytes;
}

KeyRanges RangesInOrder(std::span<const Column> sample, std::span<const uint64_t> order,
                        double partitions) {
  const double rows_in_each = static_cast<double>(order.size()) / partitions;
  const double stride = std::max(rows_in_each / kAmpleRangeRows, 1.0);
  std::vector<uint64_t> rows(static_cast<size_t>(static_cast<double>(order.size()) / stride));
  for (size_t i = 0; i < rows.size(); ++i) {
    rows[i] = order[static_cast<size_t>(static_cast<double>(i) * stride)];
  }
  const std::vector<Column> tuples = PickRows(sample, rows);
  const auto run = static_cast<size_t>(std::clamp(rows_in_each, kLeastRangeRows, kAmpleRangeRows));
  return {Outermost(tuples, run, -1), Outermost(tuples, run, 1)};
}

std::optional<double> PaybackDays(double rewrite_bytes, double upkeep_bytes_per_day,
                                  double saved_bytes_per_day) {
  const double gain = saved_bytes_per_day - kScannedBytesPerRewrittenByte * upkeep_bytes_per_day;
  if (gain <= 0) return std::nullopt;
  return kScannedBytesPerRewrittenByte * rewrite_bytes / gain;
}

}  // namespace drumlin::advisor
