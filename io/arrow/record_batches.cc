#include "io/arrow/record_batches.h"

#include <arrow/array.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "io/arrow/import.h"
#include "io/arrow/imported_types.h"

namespace drumlin {
namespace {

// The writer keeps several pieces in flight, beside a partition or two and their encoders.
constexpr size_t kMemoryPerPieceByte = 32;

// Dictionaries, runs and views can stand for far more bytes than they take, so their size is judged
// by decoding a sample. An odd stride does not fall in step with most periodic rows.
constexpr int64_t kLongestStride = 61;
constexpr int64_t kLeastSamples = 16;
// Rows may be of any size, so they are judged in stretches of up to this many times those so far.
constexpr int64_t kStretchGrowth = 3;

Column ImportField(const arrow::StructArray& batch, int field, Picks picks, const Place& place) {
  const std::shared_ptr<arrow::Array> values = ResolvePicks(batch.field(field), picks, place);
  return ImportPicks(values, picks, place);
}

Batch Decode(const arrow::StructArray& batch, Place place) {
  Batch decoded{.rows = static_cast<size_t>(batch.length())};
  Picks picks(batch.null_count() > 0 ? decoded.rows : 0);
  for (int64_t row = 0; row < std::ssize(picks); ++row) {
    picks[row] = batch.IsNull(row) ? kNullPick : row;
  }
  for (int i = 0; i < batch.num_fields(); ++i) {
    place.column = batch.type()->field(i)->name();
    decoded.columns.push_back(picks.empty() ? ImportArray(batch.field(i), place)
                                            : ImportField(batch, i, picks, place));
  }
  return decoded;
}

// Of `rows` rows from `first` on. A fault in them gives any answer: their decoding will name it.
uint64_t EstimateStringBytes(const arrow::StructArray& batch, int field, int64_t first,
                             int64_t rows) {
  const arrow::Array& array = *batch.field(field);
  const auto between_offsets = [&](const auto& strings) {
    return std::max<int64_t>(
        0, int64_t{strings.value_offset(first + rows)} - strings.value_offset(first));
  };
  if (arrow::is_binary_like(array.type_id())) {
    return between_offsets(static_cast<const arrow::BinaryArray&>(array));
  }
  if (arrow::is_large_binary_like(array.type_id())) {
    return between_offsets(static_cast<const arrow::LargeBinaryArray&>(array));
  }
  Picks picks;
  const int64_t stride = std::min(kLongestStride, rows / kLeastSamples | 1);
  for (int64_t row = first; row < first + rows; row += stride) {
    picks.push_back(batch.IsNull(row) ? kNullPick : row);
  }
  try {
    const Column sample = ImportField(batch, field, std::move(picks), {});
    uint64_t bytes = 0;
    for (const std::string_view text :
         std::span(sample.values<std::string_view>(), sample.size())) {
      bytes += text.size();
    }
    return bytes / sample.size() * rows;
  } catch (const Error&) {
    return 0;
  }
}

// How many rows from `first` on fit in `piece_bytes` once decoded; at least one.
int64_t RowsThatFit(const arrow::StructArray& batch, int64_t first, uint64_t piece_bytes) {
  std::vector<int> strings;
  uint64_t row_bytes = sizeof(uint64_t);  // The writer's running total of string bytes.
  for (int i = 0; i < batch.num_fields(); ++i) {
    const Type type = ImportedType(batch.type()->field(i)->type());
    row_bytes += BytesPerValue(type.lane());
    if (type.IsString()) strings.push_back(i);
  }
  const int64_t left = batch.length() - first;
  for (int64_t rows = 0; rows < left;) {
    const int64_t stretch = std::clamp<int64_t>(rows * kStretchGrowth, 1, left - rows);
    uint64_t bytes = stretch * row_bytes;
    for (const int field : strings)
      bytes += EstimateStringBytes(batch, field, first + rows, stretch);
    if (bytes > piece_bytes) {
      const size_t fitting = std::max<size_t>(1, rows + piece_bytes * stretch / bytes);
      return fitting < kBlockRows ? fitting : fitting / kBlockRows * kBlockRows;
    }
    piece_bytes -= bytes;
    rows += stretch;
  }
  return left;
}

class RecordBatchPieces final : public InputReader {
 public:
  RecordBatchPieces(std::string name, NextRecordBatch next, size_t memory_bytes)
      : name_(std::move(name)),
        next_(std::move(next)),
        piece_bytes_(std::min(kPieceBytes, memory_bytes / kMemoryPerPieceByte)) {}

  InputPiece Next() override {
    while (batch_ == nullptr || taken_ == batch_->length()) {
      batch_.reset();
      batch_ = next_(fmt::format("{}, from row {} on", name_, next_row_ + 1));
      taken_ = 0;
      if (batch_ == nullptr) return {};
    }
    const int64_t rows = RowsThatFit(*batch_, taken_, piece_bytes_);
    const auto slice = std::static_pointer_cast<arrow::StructArray>(batch_->Slice(taken_, rows));
    const uint64_t first_row = next_row_;
    taken_ += rows;
    next_row_ += rows;
    return {[name = name_, slice, first_row] {
              return Decode(*slice, {.input = name, .first_row = first_row});
            },
            first_row};
  }

 private:
  std::string name_;
  NextRecordBatch next_;
  uint64_t piece_bytes_;
  std::shared_ptr<arrow::StructArray> batch_;
  int64_t taken_ = 0;  // Rows of batch_.
  uint64_t next_row_ = 0;
};

}  // namespace

std::unique_ptr<InputReader> ReadRecordBatches(std::string name, NextRecordBatch next,
                                               size_t memory_bytes) {
  return std::make_unique<RecordBatchPieces>(std::move(name), std::move(next), memory_bytes);
}

}  // namespace drumlin
