// The key range of each partition of a table. Works in the caller's oneTBB arena.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <span>

#include "layout/key.h"
#include "storage/table_snapshot.h"

namespace drumlin {

struct RangeOptions {
  // Reads the key's columns wherever a range is not known exactly.
  bool exact = false;
  const std::atomic<bool>* cancelled = nullptr;
  // Gives the ranges of these alone, in this order. They are distinct.
  std::optional<std::span<const size_t>> partitions;
  // Counts the partitions that are read. Called from any thread, one call at a time.
  std::function<void(uint64_t done, uint64_t total)> on_progress;
  // If given, it finds the ranges of the partitions that must be read, in place of this process.
  std::function<std::vector<KeyRange>(std::span<const size_t> partitions)> read_elsewhere;
};

struct PartitionRanges {
  KeyRanges ranges;
  // How many come from column statistics, and so may be wider than the true ones.
  size_t loose = 0;
  // How many come from statistics in all, with those that are known to be exact.
  size_t from_statistics = 0;
  size_t read = 0;
};

// Uses what a StoredTable's partitions record under that key, and otherwise their statistics. A
// partition whose statistics cannot bound the key is read, as for any curve. `key` does not need
// ranks any more. The ranges keep their strings alive.
PartitionRanges RangesOf(const TableSnapshot& table, const ClusteringKey& key,
                         const RangeOptions& options);

// The exact range of one partition, from its rows.
KeyRange ReadRange(const TableSnapshot& table, const ClusteringKey& key, size_t partition);

// Whether the statistics alone show that a partition's rows are in the key's order.
bool AscendsByStatistics(const TableSnapshot& table, const ClusteringKey& key, size_t partition);

// One range for each run of equal `groups`, which has a number for each range. It covers the run's.
KeyRanges MergeRanges(const KeyRanges& ranges, std::span<const size_t> groups);

}  // namespace drumlin
