// What a key costs to build and to keep, and when it has paid for that. Stateless.
#pragma once

#include <optional>
#include <span>

#include "storage/clustering.h"

namespace drumlin::advisor {

// A rewritten byte is read, decoded, sorted, encoded and synced, where a scanned one is filtered
// while still packed. docs/reference/advisor.md has the measurement.
inline constexpr double kScannedBytesPerRewrittenByte = 20;
// Workloads change, so a key that needs longer may never pay.
inline constexpr double kMaxPaybackDays = 90;

struct Rates {
  double rows_per_day = 0;
  double loads_per_day = 0;  // Above 0 if rows arrive.
  double queries_per_day = 0;
  std::optional<size_t> time_column;  // One that is likely to tell when a row arrived.
};

struct TableSize {
  double partitions() const { return rows / partition_rows; }

  double rows = 0;
  double partition_rows = 1;
  double stored_bytes = 0;
};

// The bytes that reclustering rewrites a day, beyond the merging of small partitions that a table
// without a key needs too. `arrival` has the key's ranges over full partitions in the order in
// which their rows came, and `sample` its tuples for a uniform sample of the rows.
double UpkeepBytesPerDay(const KeyRanges& arrival, std::span<const Column> sample,
                         const TableSize& size, const Rates& rates);

// The ranges that about so many partitions would have, with the rows of `sample` in that order.
KeyRanges RangesInOrder(std::span<const Column> sample, std::span<const uint64_t> order,
                        double partitions);

// Empty for never. The upkeep is negative where it replaces a greater one.
std::optional<double> PaybackDays(double rewrite_bytes, double upkeep_bytes_per_day,
                                  double saved_bytes_per_day);

}  // namespace drumlin::advisor
