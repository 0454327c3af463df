// Finds the rows that would set a partition's bounds under some key, which a uniform sample misses.
//
// The rows are sliced by each column, and by their place in the table. Each slice keeps, for every
// other column, the rows with its greatest values, those with its least, and some of its NULLs. So
// an order that is a year late is kept as an edge of its `order_date` slice, although its
// `ship_date` is an ordinary one in the table as a whole.
//
// Safe from any thread. The outcome does not depend on the order in which rows are offered.
#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "layout/model/value_axis.h"

namespace drumlin {

// One row on one edge.
struct EdgeEntry {
  uint64_t edge;
  uint64_t word;
  uint64_t place;
};

class EdgeRows {
 public:
  // Each edge keeps `rows_per_edge` rows. There is an axis for each column.
  EdgeRows(std::vector<ValueAxis> axes, uint64_t table_rows, size_t rows_per_edge);

  static size_t MemoryBytes(size_t columns, size_t rows_per_edge);

  // `first_row` is the place of the batch in the table. Gives, in order, its rows that are on an
  // edge now. Later rows may push them off.
  std::vector<uint64_t> Offer(const Batch& batch, uint64_t first_row);

  // The places in the table of the rows that are on an edge, in order.
  std::vector<uint64_t> Places() const;

  std::vector<EdgeEntry> Entries() const;
  // As if the rows that another with the same arguments was offered had been offered here. Gives
  // the places of those that entered an edge, in order.
  std::vector<uint64_t> Merge(std::span<const EdgeEntry> entries);

 private:
  struct Entry {
    uint64_t word;
    uint64_t place;

    friend auto operator<=>(const Entry&, const Entry&) = default;
  };
  struct Block;

  void Describe(const Batch& batch, size_t begin, uint64_t first_row, Block& block) const;
  // These two need the lock.
  bool Admit(size_t edge, Entry entry);
  std::span<const Entry> EntriesOf(size_t edge) const;

  const std::vector<ValueAxis> axes_;
  const uint64_t table_rows_;
  const size_t rows_per_edge_;
  // A row has a score for each edge of a slice: a column's word, that word inverted, and after all
  // those the word of a NULL. One that does not apply is 0.
  std::vector<size_t> null_scores_;  // For each column; 0 if it has no NULL.
  size_t width_ = 0;

  // Edges are numbered by what slices the rows, then by slice, then by score.
  mutable std::mutex mutex_;
  std::vector<uint64_t> limits_;  // A score must be above its edge's to be admitted.
  std::vector<uint32_t> sizes_;
  std::vector<Entry> heaps_;  // Of each edge's greatest entries, with the least on top.
};

}  // namespace drumlin
