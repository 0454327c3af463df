// Some partitions of a table as a source of rows, each followed by its id and version.
// One caller at a time; the tasks run on any thread.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <span>

#include "core/memory_budget.h"
#include "storage/stored_table.h"
#include "storage/table_source.h"

namespace drumlin {

// A batch of so many stays in the processor's cache.
inline constexpr size_t kMaxBatchRows = size_t{64} << 10;

enum class RowWidth : uint8_t {
  kGuessed,  // From the catalog. It is low for long strings that compress well.
  kSampled,  // Reads the string columns of a few partitions.
};

// The bytes of an average row, as they count towards a partition's size. The table has rows.
double NaturalRowBytes(const StoredTable& table, RowWidth width);

// For rows of that natural size, a batch that is far below the memory limit.
size_t BatchRowsWithin(const MemoryBudget& memory, double row_bytes,
                       size_t most_rows = kMaxBatchRows);

class PartitionRows final : public TableSource {
 public:
  // `table` and `partitions` must outlive it. A batch has at most `batch_rows`, rounded up to whole
  // blocks. `on_rows` gets the size of each as it is handed out.
  PartitionRows(const StoredTable& table, std::span<const size_t> partitions, size_t batch_rows,
                std::function<void(uint64_t)> on_rows);

  const Schema& schema() const override { return schema_; }
  Task Next() override;

 private:
  class OpenPartition;

  // Of the first of `partitions_`. It also starts to fetch those after it.
  Prefetched FetchNext();

  const StoredTable& table_;
  std::span<const size_t> partitions_;  // Those not yet handed out in full.
  size_t batch_rows_;
  std::function<void(uint64_t)> on_rows_;
  Schema schema_;
  std::shared_ptr<OpenPartition> open_;  // The first of `partitions_`, once it is begun.
  std::deque<Prefetched> ahead_;         // For the first of those that are not begun.
  size_t next_row_ = 0;
};

// The blocks of `chunk` that hold `rows` rows from `first_row`, which begins a block.
Column DecodeRows(const std::shared_ptr<const Chunk>& chunk, size_t first_row, size_t rows);

}  // namespace drumlin
