#include "layout/model/edge_rows.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "core/error.h"
#include "kernels/hash.h"
#include "kernels/simd/limits.h"

namespace drumlin {
namespace {

size_t WidthOf(size_t scores) { return (scores + kScoreStep - 1) / kScoreStep * kScoreStep; }

std::vector<uint64_t> InOrder(std::vector<uint64_t> places) {
  std::ranges::sort(places);
  places.erase(std::unique(places.begin(), places.end()), places.end());
  return places;
}

}  // namespace

struct EdgeRows::Block {
  size_t rows = 0;
  uint64_t first_place = 0;
  std::vector<uint64_t> scores;
  // By each column, and then by the table's own order.
  std::vector<std::array<uint8_t, kBlockRows>> slices;
};

size_t EdgeRows::MemoryBytes(size_t columns, size_t rows_per_edge) {
  return (columns + 1) * kSlices * WidthOf(3 * columns) * (rows_per_edge + 1) * sizeof(Entry);
}

EdgeRows::EdgeRows(std::vector<ValueAxis> axes, uint64_t table_rows, size_t rows_per_edge)
    : axes_(std::move(axes)), table_rows_(table_rows), rows_per_edge_(rows_per_edge) {
  size_t scores = 2 * axes_.size();
  for (const ValueAxis& axis : axes_) null_scores_.push_back(axis.may_have_nulls() ? scores++ : 0);
  width_ = WidthOf(scores);
  limits_.resize((axes_.size() + 1) * kSlices * width_);
  sizes_.resize(limits_.size());
  heaps_.resize(limits_.size() * rows_per_edge);
  // A column has no edges within its own slices.
  for (size_t column = 0; column < axes_.size(); ++column) {
    for (size_t slice = 0; slice < kSlices; ++slice) {
      uint64_t* limits = &limits_[(column * kSlices + slice) * width_];
      limits[2 * column] = limits[2 * column + 1] = UINT64_MAX;
      if (null_scores_[column] != 0) limits[null_scores_[column]] = UINT64_MAX;
    }
  }
}

void EdgeRows::Describe(const Batch& batch, size_t begin, uint64_t first_row, Block& block) const {
  const size_t rows = block.rows = std::min(kBlockRows, batch.rows - begin);
  const size_t width = width_;
  block.first_place = first_row + begin;
  std::array<uint64_t, kBlockRows> noise;
  std::array<uint64_t, kBlockRows> words;
  for (size_t i = 0; i < rows; ++i) noise[i] = MixBits(block.first_place + i);
  block.slices.back().fill(block.first_place * kSlices / table_rows_);

  for (size_t column = 0; column < axes_.size(); ++column) {
    const Column& values = batch.columns[column];
    // Ties in one column must not be broken as they are in the column that slices it.
    for (size_t i = 0; i < rows; ++i) noise[i] *= MixBits(1) | 1;
    axes_[column].Words(values, begin, {noise.data(), rows}, words.data());
    axes_[column].Slices({words.data(), rows}, block.slices[column].data());

    uint64_t* scores = block.scores.data();
    for (size_t i = 0; i < rows; ++i) {
      scores[i * width + 2 * column] = words[i];
      scores[i * width + 2 * column + 1] = ~words[i];
    }
    const size_t null_score = null_scores_[column];
    for (size_t i = 0; i < rows && null_score != 0; ++i) scores[i * width + null_score] = 0;
    if (!values.may_have_nulls()) continue;
    (Mask::FirstRows(rows) - values.validity()[begin / kBlockRows]).ForEach([&](size_t i) {
      scores[i * width + 2 * column] = scores[i * width + 2 * column + 1] = 0;
      if (null_score != 0) scores[i * width + null_score] = words[i];
    });
  }
}

bool EdgeRows::Admit(size_t edge, Entry entry) {
  Entry* heap = &heaps_[edge * rows_per_edge_];
  uint32_t& size = sizes_[edge];
  if (size == rows_per_edge_) {
    if (entry < heap[0]) return false;
    std::pop_heap(heap, heap + size--, std::greater());
  }
  heap[size++] = entry;
  std::push_heap(heap, heap + size, std::greater());
  if (size == rows_per_edge_) limits_[edge] = heap[0].word - 1;
  return true;
}

std::span<const EdgeRows::Entry> EdgeRows::EntriesOf(size_t edge) const {
  return {&heaps_[edge * rows_per_edge_], sizes_[edge]};
}

std::vector<uint64_t> EdgeRows::Offer(const Batch& batch, uint64_t first_row) {
  // In the order of a rising column, every row would be a new edge.
  std::vector<size_t> blocks(BlockCount(batch.rows));
  std::iota(blocks.begin(), blocks.end(), 0);
  std::ranges::sort(blocks, {}, [](size_t number) { return MixBits(number + 1); });

  // Rows are tested without the lock, against a copy of the limits that may lag behind.
  std::vector<uint64_t> limits = [this] {
    const std::scoped_lock lock(mutex_);
    return limits_;
  }();
  std::vector<bool> entered(limits.size());
  Block block{.scores = std::vector<uint64_t>(kBlockRows * width_)};
  block.slices.resize(axes_.size() + 1);
  std::array<uint16_t, kBlockRows> found;
  for (const size_t number : blocks) {
    Describe(batch, number * kBlockRows, first_row, block);
    for (size_t by = 0; by < block.slices.size(); ++by) {
      const auto slices = std::span(block.slices[by]).first(block.rows);
      const size_t count = FindRowsOverLimits(block.scores.data(), &limits[by * kSlices * width_],
                                              width_, slices, found.data());
      if (count == 0) continue;
      const std::scoped_lock lock(mutex_);
      for (const size_t row : std::span(found).first(count)) {
        for (size_t score = 0; score < width_; ++score) {
          const size_t edge = (by * kSlices + slices[row]) * width_ + score;
          const uint64_t word = block.scores[row * width_ + score];
          if (word <= limits[edge]) continue;
          if (Admit(edge, {word, block.first_place + row})) entered[edge] = true;
          limits[edge] = limits_[edge];
        }
      }
    }
  }

  std::vector<bool> is_kept(batch.rows);
  for (size_t edge = 0; edge < entered.size(); ++edge) {
    if (!entered[edge]) continue;
    const std::scoped_lock lock(mutex_);
    for (const Entry& entry : EntriesOf(edge)) {
      if (entry.place - first_row < batch.rows) is_kept[entry.place - first_row] = true;
    }
  }
  std::vector<uint64_t> rows;
  for (size_t row = 0; row < batch.rows; ++row) {
    if (is_kept[row]) rows.push_back(row);
  }
  return rows;
}

std::vector<uint64_t> EdgeRows::Places() const {
  const std::scoped_lock lock(mutex_);
  std::vector<uint64_t> places;
  for (size_t edge = 0; edge < sizes_.size(); ++edge) {
    for (const Entry& entry : EntriesOf(edge)) places.push_back(entry.place);
  }
  return InOrder(std::move(places));
}

std::vector<EdgeEntry> EdgeRows::Entries() const {
  const std::scoped_lock lock(mutex_);
  std::vector<EdgeEntry> entries;
  for (size_t edge = 0; edge < sizes_.size(); ++edge) {
    for (const Entry& entry : EntriesOf(edge)) entries.push_back({edge, entry.word, entry.place});
  }
  return entries;
}

std::vector<uint64_t> EdgeRows::Merge(std::span<const EdgeEntry> entries) {
  const std::scoped_lock lock(mutex_);
  std::vector<uint64_t> places;
  for (const EdgeEntry& entry : entries) {
    Invariant(entry.edge < sizes_.size(), "merged edge rows have the same edges");
    if (Admit(entry.edge, {entry.word, entry.place})) places.push_back(entry.place);
  }
  return InOrder(std::move(places));
}

}  // namespace drumlin
