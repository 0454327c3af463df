#include "engine/partition_rows.h"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <utility>

#include "kernels/selection.h"
#include "storage/write/partition_cutter.h"

namespace drumlin {
namespace {

constexpr size_t kWidthSamplePartitions = 4;

void CopyViews(const Vector& strings, size_t rows, size_t first_row, Column& column) {
  std::copy_n(strings.As<std::string_view>(), rows, column.values<std::string_view>() + first_row);
  for (size_t row = 0; row < rows; ++row) {
    if (!strings.IsNull(row)) continue;
    column.values<std::string_view>()[first_row + row] = {};
    column.SetNull(first_row + row);
  }
}

double AverageStringBytes(const StoredTable& table, size_t partition, size_t column,
                          RowWidth width) {
  const uint64_t rows = table.zones().row_counts[partition];
  if (width == RowWidth::kGuessed) {
    return static_cast<double>(table.ChunkBytes(partition, column)) / static_cast<double>(rows);
  }
  const Column strings =
      DecodeRows(table.ReadChunk(partition, column).chunk, 0, std::min<size_t>(rows, kBlockRows));
  uint64_t bytes = 0;
  for (size_t row = 0; row < strings.size(); ++row) {
    if (!strings.IsNull(row)) bytes += strings.values<std::string_view>()[row].size();
  }
  return static_cast<double>(bytes) / static_cast<double>(strings.size());
}

}  // namespace

double NaturalRowBytes(const StoredTable& table, RowWidth width) {
  const std::vector<uint64_t>& rows = table.zones().row_counts;
  const size_t samples = std::min(rows.size(), kWidthSamplePartitions);
  double sampled_rows = 0;
  double sampled_bytes = 0;
  for (size_t sample = 0; sample < samples; ++sample) {
    const size_t partition = sample * rows.size() / samples;
    double row_bytes = 0;
    for (size_t column = 0; column < table.schema().size(); ++column) {
      const Type type = table.schema()[column].type;
      row_bytes += static_cast<double>(NaturalBytes(type));
      if (type.IsString()) row_bytes += AverageStringBytes(table, partition, column, width);
    }
    sampled_rows += static_cast<double>(rows[partition]);
    sampled_bytes += static_cast<double>(rows[partition]) * row_bytes;
  }
  return sampled_bytes / sampled_rows;
}

size_t BatchRowsWithin(const MemoryBudget& memory, double row_bytes, size_t most_rows) {
  // Decoded, and with their lineage, narrow rows take several times their natural size.
  constexpr double kLimitPerBatchByte = 128;
  const double batch_bytes = static_cast<double>(memory.limit_bytes()) / kLimitPerBatchByte;
  return std::min(most_rows, static_cast<size_t>(batch_bytes / row_bytes));
}

Column DecodeRows(const std::shared_ptr<const Chunk>& chunk, size_t first_row, size_t rows) {
  // A dictionary's strings lie in the chunk, once for all the rows that have them.
  const bool keeps_views = chunk->type().IsString() && chunk->codes() != nullptr;
  Column column(chunk->type(), rows);
  if (keeps_views) {
    column.arena().KeepAlive(chunk);
  } else {
    column.Clear();
  }
  Selection selection;
  VectorBuffer buffer;
  for (size_t done = 0; done < rows; done += kBlockRows) {
    const size_t block = (first_row + done) / kBlockRows;
    const size_t block_rows = chunk->RowsIn(block);
    selection.Reset(Mask::FirstRows(block_rows), block_rows);
    const Vector values = chunk->Decode(block, selection, buffer);
    if (keeps_views) {
      CopyViews(values, std::min(block_rows, rows - done), done, column);
    } else {
      column.AppendVector(values, std::min(block_rows, rows - done));
    }
  }
  return column;
}

// Holds a partition's chunks, still encoded, while its batches are decoded. Each is read by the
// first task to need it.
class PartitionRows::OpenPartition {
 public:
  OpenPartition(const StoredTable& table, size_t partition, Prefetched fetched)
      : fetched_(std::move(fetched)),
        table_(table),
        partition_(partition),
        info_(table.Partition(partition)),
        chunks_(table.schema().size()) {}

  size_t rows() const { return info_.rows; }

  Batch Decode(size_t first_row, size_t rows) {
    Batch batch{.rows = rows};
    for (size_t column = 0; column < chunks_.size(); ++column) {
      batch.columns.push_back(rows == info_.rows ? table_.ReadColumn(partition_, column)
                                                 : DecodeRows(ChunkOf(column), first_row, rows));
    }
    AddLineage(first_row, batch);
    return batch;
  }

 private:
  struct LazyChunk {
    std::mutex mutex;
    std::shared_ptr<const Chunk> chunk;
  };

  std::shared_ptr<const Chunk> ChunkOf(size_t column) {
    LazyChunk& lazy = chunks_[column];
    const std::scoped_lock lock(lazy.mutex);
    if (lazy.chunk == nullptr) lazy.chunk = table_.ReadChunk(partition_, column).chunk;
    return lazy.chunk;
  }

  const RowLineage& StoredLineage() {
    const std::scoped_lock lock(lineage_mutex_);
    if (!lineage_) lineage_ = table_.ReadLineage(partition_);
    return *lineage_;
  }

  void AddLineage(size_t first_row, Batch& batch) {
    Column ids(Type::BigInt(), batch.rows);
    Column versions(Type::BigInt(), batch.rows);
    if (info_.stores_lineage) {
      const RowLineage& stored = StoredLineage();
      std::copy_n(stored.row_ids.values<int64_t>() + first_row, batch.rows, ids.values<int64_t>());
      std::copy_n(stored.versions.values<int64_t>() + first_row, batch.rows,
                  versions.values<int64_t>());
    } else {
      std::iota(ids.values<int64_t>(), ids.values<int64_t>() + batch.rows,
                info_.first_row_id + static_cast<int64_t>(first_row));
      std::fill_n(versions.values<int64_t>(), batch.rows, info_.written_version);
    }
    batch.columns.push_back(std::move(ids));
    batch.columns.push_back(std::move(versions));
  }

  const Prefetched fetched_;
  const StoredTable& table_;
  const size_t partition_;
  const PartitionInfo info_;
  std::vector<LazyChunk> chunks_;
  std::mutex lineage_mutex_;
  std::optional<RowLineage> lineage_;
};

PartitionRows::PartitionRows(const StoredTable& table, std::span<const size_t> partitions,
                             size_t batch_rows, std::function<void(uint64_t)> on_rows)
    : table_(table),
      partitions_(partitions),
      batch_rows_(std::max<size_t>(BlockCount(batch_rows), 1) * kBlockRows),
      on_rows_(std::move(on_rows)),
      schema_(table.schema()) {
  schema_.push_back({"row id", Type::BigInt()});
  schema_.push_back({"row version", Type::BigInt()});
}

Prefetched PartitionRows::FetchNext() {
  constexpr size_t kMaxPartitionsAhead = 32;
  if (ahead_.empty()) ahead_.push_back(table_.PrefetchRows(partitions_.front(), Need::kNow));
  while (ahead_.size() < std::min(partitions_.size(), kMaxPartitionsAhead)) {
    Prefetched later = table_.PrefetchRows(partitions_[ahead_.size()], Need::kSoon);
    if (later == nullptr) break;
    ahead_.push_back(std::move(later));
  }
  Prefetched next = std::move(ahead_.front());
  ahead_.pop_front();
  return next;
}

TableSource::Task PartitionRows::Next() {
  if (partitions_.empty()) return {};
  if (open_ == nullptr)
    open_ = std::make_shared<OpenPartition>(table_, partitions_.front(), FetchNext());
  const size_t rows = std::min(batch_rows_, open_->rows() - next_row_);
  Task task = [open = open_, first = next_row_, rows] { return open->Decode(first, rows); };
  next_row_ += rows;
  if (next_row_ == open_->rows()) {
    open_ = nullptr;
    next_row_ = 0;
    partitions_ = partitions_.subspan(1);
  }
  on_rows_(rows);
  return task;
}

}  // namespace drumlin
