#include "storage/write/partition_cutter.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "core/error.h"
#include "core/limits.h"
#include "kernels/chunk_encoder.h"

namespace drumlin {
namespace {

// What a column takes beside its values: the object, and its buffer's padding.
constexpr size_t kColumnOverheadBytes = sizeof(Column) + Buffer::kPadding;

// A batch of a few rows is mostly overhead, and a partition's worth of them would fill any memory.
// Those that take over this many times their natural size are merged, some megabytes at a time.
constexpr size_t kSparseRatio = 8;
constexpr size_t kMergeBytes = size_t{2} << 20;

static_assert(kMaxRowBytes <= kMaxChunkStringBytes, "any row fits in a partition");

// Adds the lengths of one block's strings to `row_bytes`, and returns whether any is too long.
bool AddStringBytes(const Vector& strings, std::span<uint64_t> row_bytes) {
  const auto* values = strings.As<std::string_view>();
  bool too_long = false;
  for (size_t row = 0; row < row_bytes.size(); ++row) {
    const size_t size = strings.IsNull(row) ? 0 : values[row].size();
    row_bytes[row] += size;
    too_long |= size > kMaxValueBytes;
  }
  return too_long;
}

std::vector<uint64_t> StringEnds(const Batch& batch) {
  std::vector<const Column*> strings;
  for (const Column& column : batch.columns) {
    if (column.type().IsString()) strings.push_back(&column);
  }
  if (strings.empty()) return {};
  std::vector<uint64_t> ends(batch.rows + 1);
  for (size_t first = 0; first < batch.rows; first += kBlockRows) {
    const std::span block(&ends[first + 1], std::min(kBlockRows, batch.rows - first));
    for (const Column* column : strings) {
      if (AddStringBytes(column->View(first / kBlockRows), block)) {
        Fail(ErrorKind::kData, "a {} value in column {} is longer than the limit of {}",
             ToString(column->type()), column - batch.columns.data() + 1,
             BytesLimitText(kMaxValueBytes));
      }
    }
    if (std::ranges::max(block) > kMaxRowBytes) {
      Fail(ErrorKind::kData, "a row's strings together are longer than the limit of {}",
           BytesLimitText(kMaxRowBytes));
    }
    std::inclusive_scan(block.begin(), block.end(), block.begin(), std::plus(), ends[first]);
  }
  return ends;
}

}  // namespace

uint64_t NaturalBytes(Type type) {
  const bool is_narrow = type.id <= TypeId::kInteger || type.id == TypeId::kDate ||
                         type.id == TypeId::kFloat || type.IsString();
  return is_narrow ? 4 : BytesPerValue(type.lane());
}

MeasuredBatch::MeasuredBatch(Batch batch, size_t hidden_columns)
    : rows_(batch.rows), hidden_columns_(hidden_columns), string_ends_(StringEnds(batch)) {
  size_t arena_bytes = 0;
  for (Column& column : batch.columns) {
    if (columns_.size() + hidden_columns < batch.columns.size()) {
      fixed_row_bytes_ += NaturalBytes(column.type());
    }
    memory_bytes_ += column.allocated_bytes() + kColumnOverheadBytes;
    arena_bytes += column.arena().allocated_bytes();
    columns_.push_back(std::make_shared<const Column>(std::move(column)));
  }
  // Strings that an arena only keeps alive are not among its bytes.
  memory_bytes_ += std::max<size_t>(StringBytes(0, rows_), arena_bytes) - arena_bytes;
  memory_bytes_ += string_ends_.size() * sizeof(uint64_t);
}

size_t BatchSlice::memory_bytes() const {
  // As a difference, so that the shares of a batch add up to the whole.
  const auto before = [&](size_t row) {
    return static_cast<size_t>(UInt128{batch->memory_bytes()} * row / batch->rows());
  };
  return before(begin + rows) - before(begin);
}

PartitionCutter::PartitionCutter(std::optional<uint64_t> exact_rows, uint64_t target_bytes,
                                 uint64_t most_rows)
    : by_size_(!exact_rows),
      max_rows_(std::min<uint64_t>(exact_rows.value_or(most_rows), kMaxChunkRows)),
      max_bytes_(by_size_ ? std::min<uint64_t>(target_bytes, kMaxChunkStringBytes)
                          : kMaxChunkStringBytes) {}

void PartitionCutter::Add(std::shared_ptr<const MeasuredBatch> batch) {
  const size_t rows = batch->rows();
  const BatchSlice& slice = waiting_.emplace_back(BatchSlice{std::move(batch), 0, rows});
  rows_ += rows;
  bytes_ += BytesOf(slice, rows);
  const size_t memory_bytes = slice.batch->memory_bytes();
  memory_bytes_ += memory_bytes;
  const uint64_t natural_bytes =
      rows * slice.batch->fixed_row_bytes() + slice.batch->StringBytes(0, rows);
  const bool is_sparse = memory_bytes > kSparseRatio * natural_bytes;
  sparse_batches_ = is_sparse ? sparse_batches_ + 1 : 0;
  sparse_bytes_ = is_sparse ? sparse_bytes_ + memory_bytes : 0;
  if (sparse_bytes_ >= kMergeBytes) MergeSparseTail();
}

void PartitionCutter::MergeSparseTail() {
  const auto first = waiting_.end() - static_cast<ptrdiff_t>(sparse_batches_);
  Batch merged;
  for (const auto& column : first->batch->columns()) merged.columns.emplace_back(column->type());
  for (auto slice = first; slice != waiting_.end(); ++slice) {
    for (size_t i = 0; i < merged.columns.size(); ++i) {
      merged.columns[i].AppendRange(*slice->batch->columns()[i], 0, slice->rows);
    }
    merged.rows += slice->rows;
  }
  const auto batch =
      std::make_shared<const MeasuredBatch>(std::move(merged), first->batch->hidden_columns());
  *first = {batch, 0, batch->rows()};
  waiting_.erase(first + 1, waiting_.end());
  memory_bytes_ = memory_bytes_ - sparse_bytes_ + batch->memory_bytes();
  sparse_batches_ = sparse_bytes_ = 0;
}

std::optional<PartitionSlices> PartitionCutter::Cut(bool at_end) {
  if (rows_ < max_rows_ && bytes_ <= max_bytes_) {
    if (!at_end || rows_ == 0) return std::nullopt;
    return Take(rows_);
  }
  size_t rows = RowsWithinLimits();
  // Rows so wide that not even one block fits make a shorter partition rather than a huge one.
  if (by_size_ && rows > kBlockRows) rows -= rows % kBlockRows;
  return Take(std::max<size_t>(rows, 1));
}

uint64_t PartitionCutter::BytesOf(const BatchSlice& slice, size_t rows) const {
  return slice.batch->StringBytes(slice.begin, rows) +
         (by_size_ ? rows * slice.batch->fixed_row_bytes() : 0);
}

size_t PartitionCutter::RowsWithinLimits() const {
  size_t rows = 0;
  uint64_t bytes = 0;
  for (const BatchSlice& slice : waiting_) {
    const size_t most = std::min<size_t>(slice.rows, max_rows_ - rows);
    const auto counts = std::views::iota(size_t{1}, most + 1);
    const auto too_many = std::ranges::partition_point(
        counts, [&](size_t count) { return bytes + BytesOf(slice, count) <= max_bytes_; });
    const size_t fitting = too_many == counts.end() ? most : *too_many - 1;
    rows += fitting;
    if (fitting < slice.rows) break;
    bytes += BytesOf(slice, fitting);
  }
  return rows;
}

PartitionSlices PartitionCutter::Take(size_t rows) {
  PartitionSlices partition;
  while (partition.rows < rows) {
    BatchSlice& first = waiting_.front();
    const BatchSlice& taken = partition.slices.emplace_back(
        BatchSlice{first.batch, first.begin, std::min(first.rows, rows - partition.rows)});
    partition.rows += taken.rows;
    partition.memory_bytes += taken.memory_bytes();
    bytes_ -= BytesOf(taken, taken.rows);
    first.begin += taken.rows;
    first.rows -= taken.rows;
    if (first.rows == 0) waiting_.pop_front();
  }
  sparse_batches_ = sparse_bytes_ = 0;
  rows_ -= rows;
  memory_bytes_ -= partition.memory_bytes;
  return partition;
}

}  // namespace drumlin
