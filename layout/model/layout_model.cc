#include "layout/model/layout_model.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/error.h"
#include "exec/workers.h"
#include "kernels/row_order.h"
#include "layout/cuts.h"
#include "layout/model/edge_rows.h"
#include "layout/model/ranked_column.h"
#include "layout/model/table_sample.h"
#include "layout/tuple_range.h"
#include "storage/table_rows.h"

namespace drumlin {
namespace {

constexpr std::string_view kPurpose = "modelling a layout";

// The default sample has this many rows for each partition, within these bounds.
constexpr double kSampleRowsPerPartition = 256;
constexpr double kLeastSampleRows = 500'000;
constexpr double kMostSampleRows = 2'000'000;
// With fewer, the gaps between partitions would be much of their width.
constexpr double kLeastRowsPerPartition = 16;
// A partition's true bound is then among the edge rows but for a chance of e^-6.
constexpr double kEdgeRowsPerPartition = 6;
constexpr size_t kLeastRowsPerEdge = 4;
constexpr size_t kMostEdgeBytes = size_t{256} << 20;
// What one sampled value takes in all its copies, and a row while a thread lays it out.
constexpr size_t kBytesPerSampledValue = 96;
constexpr size_t kBytesPerSortedRow = kOrderBytesPerRow + 48;

struct Sizes {
  uint64_t table_rows = 0;
  uint64_t modelled_rows = 0;
  uint64_t partition_rows = 0;
  SampleSize sample;
  // Whether the sample holds the rows that would set the modelled partitions' bounds.
  bool sees_bounds = true;

  double rows_per_sampled_row() const {
    return static_cast<double>(modelled_rows) / static_cast<double>(sample.uniform_rows);
  }
};

Sizes ChooseSizes(const TableSnapshot& table, size_t columns, const ModelOptions& options) {
  Sizes sizes{.table_rows = RowCount(table), .partition_rows = options.partition_rows};
  Invariant(sizes.table_rows > 0 && sizes.partition_rows > 0, "a model has rows and partitions");
  sizes.modelled_rows = std::max(sizes.table_rows, options.full_rows.value_or(0));
  const auto partitions = [&sizes] {
    return static_cast<double>(sizes.modelled_rows) / static_cast<double>(sizes.partition_rows);
  };

  const size_t memory = options.memory->limit_bytes();
  const size_t row_bytes = columns * kBytesPerSampledValue + options.threads * kBytesPerSortedRow;
  const auto wanted = static_cast<uint64_t>(
      std::clamp(partitions() * kSampleRowsPerPartition, kLeastSampleRows, kMostSampleRows));
  const uint64_t uniform =
      options.sample_rows.value_or(std::min<uint64_t>(wanted, memory / 2 / row_bytes));
  sizes.sample.uniform_rows =
      std::clamp<uint64_t>(uniform, 1, std::min<uint64_t>(sizes.table_rows, INT32_MAX));
  if (sizes.sample.uniform_rows == sizes.modelled_rows) return sizes;

  const double least_rows = std::ceil(kLeastRowsPerPartition * sizes.rows_per_sampled_row());
  sizes.partition_rows = std::max(sizes.partition_rows, static_cast<uint64_t>(least_rows));
  sizes.sees_bounds = sizes.modelled_rows == sizes.table_rows;
  if (sizes.sample.uniform_rows == sizes.table_rows || columns == 0) return sizes;

  const size_t needed = std::max(
      kLeastRowsPerEdge, static_cast<size_t>(partitions() * kEdgeRowsPerPartition / kSlices) + 1);
  const size_t affordable =
      std::min(kMostEdgeBytes, memory / 8) / EdgeRows::MemoryBytes(columns, 0);
  // Unrelated columns have two edges each, whose rows should not outnumber the uniform ones.
  const size_t proportionate =
      std::max<size_t>(kLeastRowsPerEdge, kLeastSampleRows / (2 * columns * kSlices));
  sizes.sample.rows_per_edge = std::min({needed, affordable, proportionate});
  sizes.sees_bounds &= sizes.sample.rows_per_edge == needed;
  return sizes;
}

std::vector<uint64_t> OrderOf(std::span<const Column> tuples) {
  std::vector<OrderKey> keys;
  for (const Column& part : tuples) {
    keys.push_back({.column = &part, .descending = false, .nulls_first = false});
  }
  return OrderRows(keys, tuples[0].size());
}

// From each partition's first and last row in `order`.
KeyRanges RangesIn(std::span<const Column> tuples, std::span<const uint64_t> order,
                   const RowAssignment& rows) {
  std::vector<uint64_t> first(rows.row_counts.size(), UINT64_MAX);
  std::vector<uint64_t> last(first.size());
  for (const uint64_t row : order) {
    const uint32_t partition = rows.partition_of[row];
    if (first[partition] == UINT64_MAX) first[partition] = row;
    last[partition] = row;
  }
  return {.lo = PickRows(tuples, first), .hi = PickRows(tuples, last)};
}

}  // namespace

struct LayoutModel::State {
  State(const TableSnapshot& table, std::vector<size_t> its_columns, const ModelOptions& options);

  RowAssignment Cut(const ClusteringKey& key, std::span<const Column> tuples,
                    std::span<const uint64_t> order) const;
  // The key's own columns are not widened: the next partition begins where one ends.
  ZoneMap ZonesOf(const RowAssignment& rows, std::span<const size_t> key_columns) const;

  const std::vector<size_t> columns;
  const Sizes sizes;
  MemoryBudget& memory;
  Reservation reservation;
  const TableSample sample;
  std::vector<Column> uniform_columns;  // Empty if there are no edge rows.
  std::vector<const Column*> all_by_position;
  std::vector<const Column*> uniform_by_position;
  std::vector<std::unique_ptr<const RankedColumn>> ranked;
};

LayoutModel::State::State(const TableSnapshot& table, std::vector<size_t> its_columns,
                          const ModelOptions& options)
    : columns(std::move(its_columns)),
      sizes(ChooseSizes(table, columns.size(), options)),
      memory(*options.memory),
      reservation(memory, kPurpose),
      sample(DrawSample(table, columns, sizes.sample, options)),
      all_by_position(table.schema().size()),
      uniform_by_position(table.schema().size()),
      ranked(columns.size()) {
  reservation.Resize(2 * sample.rows.allocated_bytes() + sample.rows.rows * sizeof(uint64_t));
  if (sample.rows.rows > sizes.sample.uniform_rows) {
    std::vector<uint64_t> uniform;
    for (size_t row = 0; row < sample.rows.rows; ++row) {
      if (sample.is_uniform[row] != 0) uniform.push_back(row);
    }
    uniform_columns = PickRows(sample.rows.columns, uniform);
  }
  const double edge_weight =
      static_cast<double>(sizes.sample.uniform_rows) / static_cast<double>(sizes.table_rows);
  ParallelFor(columns.size(), [&](size_t i) {
    const Column& column = sample.rows.columns[i];
    Reservation sorting(memory, kPurpose);
    sorting.Resize(column.size() * kOrderBytesPerRow);
    all_by_position[columns[i]] = &column;
    uniform_by_position[columns[i]] = uniform_columns.empty() ? &column : &uniform_columns[i];
    ranked[i] = std::make_unique<RankedColumn>(column, sample.is_uniform, edge_weight);
  });
  for (const auto& column : ranked) {
    reservation.Resize(reservation.bytes() + column->allocated_bytes());
  }
}

RowAssignment LayoutModel::State::Cut(const ClusteringKey& key, std::span<const Column> tuples,
                                      std::span<const uint64_t> order) const {
  std::vector<uint32_t> uniform_at;  // The places in `order` of the uniform rows.
  uniform_at.reserve(sizes.sample.uniform_rows);
  for (size_t place = 0; place < order.size(); ++place) {
    if (sample.is_uniform[order[place]] != 0) uniform_at.push_back(static_cast<uint32_t>(place));
  }
  const double weight = sizes.rows_per_sampled_row();
  const double full = static_cast<double>(sizes.partition_rows) / weight;

  const TuplesAt uniform_tuples = [&](std::span<const uint64_t> numbers) {
    std::vector<uint64_t> chosen;
    for (const uint64_t number : numbers) chosen.push_back(order[uniform_at[number]]);
    return PickRows(tuples, chosen);
  };
  // Edge rows may lie between the two uniform rows that a cut parts.
  const auto place_of_cut = [&](size_t cut) {
    if (cut == uniform_at.size()) return order.size();
    const size_t before = uniform_at[cut - 1];
    const size_t gap = uniform_at[cut] - before;
    return before + BestCut(key, PickRows(tuples, order.subspan(before, gap + 1)), 1, gap);
  };

  RowAssignment rows{.partition_of = std::vector<uint32_t>(order.size())};
  double owed = 0;  // A full partition need not be a whole number of sampled rows.
  for (size_t begin = 0, place = 0; begin < uniform_at.size();) {
    const double most = std::min(std::floor(owed += full), static_cast<double>(order.size()));
    owed -= most;
    const size_t cut =
        NextCut(key, uniform_tuples, begin, static_cast<size_t>(most), uniform_at.size());
    for (const size_t end = place_of_cut(cut); place < end; ++place) {
      rows.partition_of[order[place]] = static_cast<uint32_t>(rows.row_counts.size());
    }
    rows.row_counts.push_back(std::llround(static_cast<double>(cut - begin) * weight));
    begin = cut;
  }
  return rows;
}

ZoneMap LayoutModel::State::ZonesOf(const RowAssignment& rows,
                                    std::span<const size_t> key_columns) const {
  ZoneMap zones{.row_counts = rows.row_counts};
  zones.columns.resize(all_by_position.size());
  const auto is_in_key = [&](size_t i) {
    return std::ranges::binary_search(key_columns, columns[i]);
  };
  std::vector<bool> is_key_end(sample.rows.rows);
  for (size_t i = 0; i < columns.size() && !sizes.sees_bounds; ++i) {
    if (is_in_key(i)) ranked[i]->FlagEnds(rows, is_key_end);
  }
  for (size_t i = 0; i < columns.size(); ++i) {
    zones.columns[columns[i]] = std::make_shared<ColumnZones>(
        sizes.sees_bounds || is_in_key(i)
            ? ranked[i]->Zones(rows)
            : ranked[i]->WidenedZones(rows, sizes.rows_per_sampled_row(), is_key_end));
  }
  return zones;
}

LayoutModel::LayoutModel(const TableSnapshot& table, std::vector<size_t> columns,
                         const ModelOptions& options)
    : state_(std::make_unique<State>(table, std::move(columns), options)) {}

LayoutModel::~LayoutModel() = default;

uint64_t LayoutModel::modelled_rows() const { return state_->sizes.modelled_rows; }
uint64_t LayoutModel::partition_rows() const { return state_->sizes.partition_rows; }
ColumnsByPosition LayoutModel::sample() const { return state_->uniform_by_position; }
size_t LayoutModel::sample_rows() const { return state_->sizes.sample.uniform_rows; }

ModelledLayout LayoutModel::SortedBy(const ClusteringKey& key) const {
  const State& state = *state_;
  Reservation reservation(state.memory, kPurpose);
  reservation.Resize(state.sample.rows.rows * kBytesPerSortedRow);
  const std::vector<Column> tuples = key.Evaluate(state.all_by_position, state.sample.rows.rows);
  const std::vector<uint64_t> order = OrderOf(tuples);
  const RowAssignment rows = state.Cut(key, tuples, order);
  return {.zones = state.ZonesOf(rows, key.columns()), .ranges = RangesIn(tuples, order, rows)};
}

ModelledLayout LayoutModel::AsArrived(const ClusteringKey* key) const {
  const State& state = *state_;
  const Sizes& sizes = state.sizes;
  Reservation reservation(state.memory, kPurpose);
  reservation.Resize(state.sample.rows.rows * kBytesPerSortedRow);

  // A partition in which no sampled row falls, as may the last, joins its neighbour.
  RowAssignment rows;
  rows.partition_of.reserve(state.sample.places.size());
  uint64_t end = 0;
  for (const uint64_t place : state.sample.places) {
    const auto row = static_cast<uint64_t>(UInt128{place} * sizes.modelled_rows / sizes.table_rows);
    if (row >= end) {
      const uint64_t start = row - row % sizes.partition_rows;
      const uint64_t begin =
          std::exchange(end, start + std::min(sizes.partition_rows, sizes.modelled_rows - start));
      rows.row_counts.push_back(end - begin);
    }
    rows.partition_of.push_back(static_cast<uint32_t>(rows.row_counts.size() - 1));
  }
  rows.row_counts.back() += sizes.modelled_rows - end;

  ModelledLayout layout{.zones = state.ZonesOf(rows, {})};
  if (key != nullptr) {
    std::vector<size_t> ends(rows.row_counts.size());
    for (size_t row = 0; row < rows.partition_of.size(); ++row)
      ends[rows.partition_of[row]] = row + 1;
    layout.ranges =
        RangesOfRuns(key->Evaluate(state.all_by_position, state.sample.rows.rows), ends);
  }
  return layout;
}

}  // namespace drumlin
