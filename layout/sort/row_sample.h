// A uniform sample of rows whose number is not known beforehand, in bounded memory. It depends on
// the rows and the bounds alone, not on the pieces in which they come or on their order.
// Add is safe from any thread.
#pragma once

#include <mutex>
#include <vector>

#include "core/memory_budget.h"
#include "layout/key.h"

namespace drumlin {

// The sample that ranks a curve may take this fraction of the free memory.
inline constexpr size_t kRoomPerSampleByte = 32;

class RowSample {
 public:
  // Keeps the columns at `positions` of a table with `schema`.
  RowSample(const Schema& schema, std::vector<size_t> positions, size_t most_bytes,
            MemoryBudget& budget);

  // A row is in a sample if this is low enough.
  static uint64_t LotOf(uint64_t row);
  // Of `rows` rows, those with a higher lot need not be added: they would not stay.
  static uint64_t HighestUsefulLot(uint64_t rows);

  const std::vector<size_t>& positions() const { return positions_; }

  // `first_row` counts from the start of all the rows.
  void Add(uint64_t first_row, ColumnsByPosition columns, size_t rows);
  // The same for rows that lie apart.
  void Add(std::span<const uint64_t> places, ColumnsByPosition columns);

  // `key`, with its curves ranked by the sample.
  ClusteringKey Rank(const ClusteringKey& key);

 private:
  void AddRow(uint64_t place, ColumnsByPosition columns, size_t row);
  void Keep(std::span<const uint64_t> rows);
  size_t BytesOf(ColumnsByPosition columns, size_t row) const;

  const std::vector<size_t> positions_;
  const size_t most_bytes_;

  std::mutex mutex_;
  // Each row draws a lot from its number, and is in the sample while that is at most this.
  uint64_t highest_lot_ = UINT64_MAX;
  std::vector<uint64_t> lots_;
  std::vector<Column> columns_;  // By position.
  std::vector<const Column*> by_position_;
  size_t bytes_ = 0;
  Reservation memory_;
};

}  // namespace drumlin
