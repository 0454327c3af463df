// Counts of a table's rows, from its zones. Stateless.
#pragma once

#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "storage/table_snapshot.h"

namespace drumlin {

inline uint64_t RowCount(const TableSnapshot& table) {
  const std::vector<uint64_t>& counts = table.zones().row_counts;
  return std::reduce(counts.begin(), counts.end());
}

inline uint64_t RowCount(const TableSnapshot& table, std::span<const size_t> partitions) {
  uint64_t rows = 0;
  for (const size_t partition : partitions) rows += table.zones().row_counts[partition];
  return rows;
}

inline std::vector<size_t> AllPartitions(const TableSnapshot& table) {
  std::vector<size_t> partitions(table.zones().size());
  std::iota(partitions.begin(), partitions.end(), 0);
  return partitions;
}

}  // namespace drumlin
