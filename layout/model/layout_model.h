// Predicts the partitions that a table would have under a key, from one pass over some of its
// columns. docs/reference/advisor_accuracy.md gives the method. Once made, safe to share between
// threads.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>

#include "core/memory_budget.h"
#include "layout/key.h"
#include "storage/table_snapshot.h"

namespace drumlin {

class SampleReaders;

struct ModelOptions {
  uint64_t partition_rows = 0;  // Of a full partition. Required.
  // Takes the table for a uniform extract of one with this many rows.
  std::optional<uint64_t> full_rows;
  // The size of the uniform sample. By default, it follows from the number of partitions.
  std::optional<uint64_t> sample_rows;

  size_t threads = 1;              // The caller's oneTBB arena has at most this many slots.
  MemoryBudget* memory = nullptr;  // Required. Outlives the model.
  const std::atomic<bool>* cancelled = nullptr;
  SampleReaders* readers = nullptr;  // If given, they read the table in place of this process.
  // Gets the partitions read and their total, from any thread, one call at a time.
  std::function<void(uint64_t, uint64_t)> on_progress;
};

struct ModelledLayout {
  // What the pruner would see. Its row counts add up to about LayoutModel::modelled_rows().
  ZoneMap zones;
  KeyRanges ranges;  // Of the same partitions.
};

class LayoutModel {
 public:
  // Reads each of `columns` once. The table has rows. Keys and filters may use those columns only.
  LayoutModel(const TableSnapshot& table, std::vector<size_t> columns, const ModelOptions& options);
  ~LayoutModel();

  uint64_t modelled_rows() const;
  // More than was asked for where the sample is too small for so many partitions.
  uint64_t partition_rows() const;

  // A uniform sample, in the table's order. It is the whole table if that is small.
  ColumnsByPosition sample() const;
  size_t sample_rows() const;

  // Each runs on the calling thread, in a time that grows with the sample alone. `key` does not
  // need ranks any more.
  ModelledLayout SortedBy(const ClusteringKey& key) const;
  // The rows in the table's order, cut into full partitions, with their ranges under `key` if any.
  ModelledLayout AsArrived(const ClusteringKey* key = nullptr) const;

 private:
  struct State;
  std::unique_ptr<const State> state_;
};

}  // namespace drumlin
