#include "layout/sort/row_sample.h"

#include <algorithm>
#include <numeric>

#include "kernels/hash.h"
#include "layout/sort/page.h"

namespace drumlin {
namespace {

// The sample is halved once it is larger.
constexpr size_t kMostRows = 2 * kRankSampleRows;
// A few very long strings must not leave the sample empty.
constexpr size_t kLeastRows = 16;

}  // namespace

RowSample::RowSample(const Schema& schema, std::vector<size_t> positions, size_t most_bytes,
                     MemoryBudget& budget)
    : positions_(std::move(positions)),
      most_bytes_(most_bytes),
      columns_(Batch::Empty(schema).columns),
      by_position_(schema.size()),
      memory_(budget, kSortPurpose) {
  for (const size_t position : positions_) by_position_[position] = &columns_[position];
}

size_t RowSample::BytesOf(ColumnsByPosition columns, size_t row) const {
  size_t bytes = sizeof(uint64_t);
  for (const size_t position : positions_) {
    const Column& column = *columns[position];
    bytes += BytesPerValue(column.type().lane());
    if (column.type().IsString() && !column.IsNull(row)) {
      bytes += column.values<std::string_view>()[row].size();
    }
  }
  return bytes;
}

void RowSample::Keep(std::span<const uint64_t> rows) {
  for (const size_t position : positions_) {
    Column kept(columns_[position].type());
    kept.AppendRows(columns_[position], rows);
    columns_[position] = std::move(kept);
  }
  std::vector<uint64_t> lots;
  lots.reserve(rows.size());
  bytes_ = 0;
  for (const uint64_t row : rows) {
    bytes_ += BytesOf(by_position_, lots.size());
    lots.push_back(lots_[row]);
  }
  lots_ = std::move(lots);
}

uint64_t RowSample::LotOf(uint64_t row) { return HashValue(static_cast<int64_t>(row)); }

uint64_t RowSample::HighestUsefulLot(uint64_t rows) {
  // With this many to be expected, chance does not bring them down to kMostRows.
  constexpr uint64_t kSurelyTooMany = kMostRows + kMostRows / 16;
  return rows <= kSurelyTooMany ? UINT64_MAX : UINT64_MAX / rows * kSurelyTooMany;
}

void RowSample::Add(uint64_t first_row, ColumnsByPosition columns, size_t rows) {
  const std::lock_guard lock(mutex_);
  for (size_t row = 0; row < rows; ++row) {
    if (LotOf(first_row + row) <= highest_lot_) AddRow(first_row + row, columns, row);
  }
}

void RowSample::Add(std::span<const uint64_t> places, ColumnsByPosition columns) {
  const std::lock_guard lock(mutex_);
  for (size_t row = 0; row < places.size(); ++row) {
    if (LotOf(places[row]) <= highest_lot_) AddRow(places[row], columns, row);
  }
}

void RowSample::AddRow(uint64_t place, ColumnsByPosition columns, size_t row) {
  bytes_ += BytesOf(columns, row);
  // Thinning holds a second copy.
  if (2 * bytes_ > memory_.bytes())
    memory_.Resize(2 * std::max(bytes_, std::min(2 * bytes_, most_bytes_)));
  lots_.push_back(LotOf(place));
  for (const size_t position : positions_) {
    columns_[position].AppendRange(*columns[position], row, 1);
  }
  while (lots_.size() > kMostRows || (bytes_ > most_bytes_ && lots_.size() > kLeastRows)) {
    highest_lot_ /= 2;
    std::vector<uint64_t> kept;
    for (size_t i = 0; i < lots_.size(); ++i) {
      if (lots_[i] <= highest_lot_) kept.push_back(i);
    }
    Keep(kept);
  }
}

ClusteringKey RowSample::Rank(const ClusteringKey& key) {
  std::vector<uint64_t> order(lots_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](uint64_t row) { return lots_[row]; });
  Keep(order);
  return key.Ranked(by_position_, lots_.size());
}

}  // namespace drumlin
