// How one statement writes partitions. What is pointed at must outlive the write.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "core/memory_budget.h"
#include "kernels/encoding.h"
#include "storage/clustering.h"

namespace drumlin {

class DataCache;

// Totals over the partitions written so far.
struct WriteProgress {
  uint64_t rows = 0;
  uint64_t partitions = 0;
  uint64_t stored_bytes = 0;
};

// Finds the range that each partition records under the table's key.
struct RangeRecorder {
  std::vector<size_t> columns;  // The positions of those that the key reads.
  // Gets one partition's columns by position, each null unless it is among `columns`. Called from
  // any thread, several at once. Empty if nothing is to be recorded for that partition.
  std::function<std::optional<KeyRange>(std::span<const Column* const>, size_t rows)> range_of;
};

struct WriteOptions {
  // Used for each chunk whose values it can hold.
  std::optional<Encoding> forced_encoding;
  // Ends a partition with each batch, so that a rewrite does not mix the partitions that it read.
  bool cut_after_each_batch = false;
  std::optional<RangeRecorder> ranges;
  // For a share of a larger write: how many of its rows come first. Errors count from there.
  uint64_t rows_before = 0;
  // Rows in flight are reserved here, and a low limit keeps fewer of them in flight.
  MemoryBudget* memory = nullptr;
  // What is written to a remote store is kept here too; by default, in the Storage's own cache.
  std::shared_ptr<DataCache> cache;
  // Once it is true, the write soon throws kCancelled.
  const std::atomic<bool>* cancelled = nullptr;
  // Called after each partition, from any thread, one call at a time.
  std::function<void(const WriteProgress&)> on_progress;
};

}  // namespace drumlin
