#include "kernels/codecs/code_stream.h"

#include <algorithm>

#include "kernels/simd/arithmetic.h"
#include "kernels/simd/packing.h"
#include "kernels/simd/picking.h"

namespace drumlin {

CodeStream::CodeStream(SectionReader& in, size_t rows) : layout_(in.TakeValue<CodeLayout>()) {
  const auto code_bytes = in.TakeValue<uint8_t>();
  CheckChunk(layout_ <= CodeLayout::kRuns && (code_bytes == 4 || code_bytes == 8),
             "an unknown code layout");
  wide_ = code_bytes == 8;
  const size_t blocks = BlockCount(rows);
  bounds_ = TakeCodes(in, 2 * blocks);
  starts_ = in.Take<uint32_t>(blocks + 1);
  CheckChunk(std::ranges::is_sorted(starts_), "blocks out of order");
  if (layout_ == CodeLayout::kPacked) {
    packed_ = in.Take<uint32_t>(starts_.back() * kPackedLanes, Buffer::kAlignment).data();
  } else {
    run_codes_ = TakeCodes(in, starts_.back());
    run_ends_ = in.Take<uint16_t>(starts_.back()).data();
  }
  for (size_t block = 0; block < blocks; ++block) {
    const CodeRange range = Bounds(block);
    CheckChunk(range.low <= range.high, "reversed block bounds");
    max_code_ = std::max(max_code_, range.high);
    if (layout_ == CodeLayout::kRuns) {
      CheckRuns(block, std::min(kBlockRows, rows - block * kBlockRows));
    } else {
      CheckChunk(starts_[block + 1] - starts_[block] == static_cast<uint32_t>(range.width()),
                 "a block of the wrong size");
    }
  }
}

CodeStreamLayout CodeStream::Layout(const uint8_t* chunk) const {
  return {.layout = layout_,
          .wide = wide_,
          .max_code = max_code_,
          .bounds_at = OffsetIn(chunk, bounds_),
          .starts_at = OffsetIn(chunk, starts_.data()),
          .packed_at = OffsetIn(chunk, packed_),
          .run_codes_at = OffsetIn(chunk, run_codes_),
          .run_ends_at = OffsetIn(chunk, run_ends_)};
}

const void* CodeStream::TakeCodes(SectionReader& in, size_t count) const {
  if (wide_) return in.Take<uint64_t>(count).data();
  return in.Take<uint32_t>(count).data();
}

const uint32_t* CodeStream::Packed(size_t block) const {
  return packed_ + starts_[block] * kPackedLanes;
}

template <typename Visitor>
void CodeStream::ForEachRun(size_t block, Visitor visit) const {
  size_t first = 0;
  for (size_t run = starts_[block]; run < starts_[block + 1]; ++run) {
    visit(CodeAt(run_codes_, run), first, size_t{run_ends_[run]});
    first = run_ends_[run];
  }
}

void CodeStream::CheckRuns(size_t block, size_t rows) const {
  const CodeRange range = Bounds(block);
  size_t covered = 0;
  ForEachRun(block, [&](uint64_t code, size_t first, size_t end) {
    CheckChunk(first < end && code >= range.low && code <= range.high, "a malformed run");
    covered = end;
  });
  CheckChunk(covered == rows, "runs that do not cover their block");
}

// Decodes a block that has no packed words. False for any other.
template <typename T>
bool CodeStream::FillRuns(size_t block, T base, T step, T* out) const {
  const CodeRange range = Bounds(block);
  if (range.width() == 0) {
    std::fill_n(out, kBlockRows, static_cast<T>(base + step * range.low));
    return true;
  }
  if (layout_ != CodeLayout::kRuns) return false;
  ForEachRun(block, [&](uint64_t code, size_t first, size_t end) {
    const auto value = static_cast<T>(base + step * code);
    // Whole strides, so that the usual run has no branch on its length. The next overwrites the
    // excess.
    constexpr size_t kStride = 16;
    if (end + kStride > kBlockRows) return std::fill(out + first, out + end, value);
    for (; first < end; first += kStride) std::fill_n(out + first, kStride, value);
  });
  return true;
}

void CodeStream::DecodeWhole(size_t block, uint32_t base, uint32_t step, uint32_t* out) const {
  if (FillRuns(block, base, step, out)) return;
  const CodeRange range = Bounds(block);
  UnpackBlock(Packed(block), std::min(range.width(), 32), base + step * range.low, step, out);
}

void CodeStream::DecodeWhole(size_t block, uint64_t base, uint64_t step, uint64_t* out) const {
  if (FillRuns(block, base, step, out)) return;
  const CodeRange range = Bounds(block);
  const int high_width = range.width() - 32;
  alignas(Buffer::kAlignment) uint32_t low[kBlockRows];
  alignas(Buffer::kAlignment) uint32_t high[kBlockRows];
  UnpackBlock(Packed(block), std::min(range.width(), 32), 0, 1, low);
  if (high_width > 0) UnpackBlock(Packed(block) + PackedWords(32), high_width, 0, 1, high);
  JoinPlanes(low, high_width > 0 ? high : nullptr, base + step * range.low, step, kBlockRows, out);
}

template <typename T>
void CodeStream::Decode(size_t block, const Selection& selection, T base, T step, T* out) const {
  const CodeRange range = Bounds(block);
  const int width = range.width();
  if (width == 0) {
    std::fill_n(out, selection.vector_rows(), static_cast<T>(base + step * range.low));
  } else if (selection.compacted() && selection.count() <= kMaxPickedRows &&
             layout_ == CodeLayout::kPacked) {
    const uint32_t* packed = Packed(block);
    const int low_width = std::min(width, 32);
    for (const uint16_t row : selection.positions()) {
      uint64_t offset = UnpackOne(packed, low_width, row);
      if (width > 32)
        offset |= uint64_t{UnpackOne(packed + PackedWords(32), width - 32, row)} << 32;
      *out++ = static_cast<T>(base + step * (range.low + offset));
    }
  } else {
    DecodeWhole(block, base, step, out);
    if (selection.compacted()) Compact(selection.mask(), out, sizeof(T), kBlockRows, out);
  }
}

template void CodeStream::Decode(size_t, const Selection&, uint32_t, uint32_t, uint32_t*) const;
template void CodeStream::Decode(size_t, const Selection&, uint64_t, uint64_t, uint64_t*) const;

CodeRange CodeStream::Bounds(std::span<const uint32_t> rows) const {
  CodeRange all = Bounds(rows.front() / kBlockRows);
  for (size_t block = rows.front() / kBlockRows + 1; block <= rows.back() / kBlockRows; ++block) {
    const CodeRange range = Bounds(block);
    all = {std::min(all.low, range.low), std::max(all.high, range.high)};
  }
  return all;
}

CodeStream::FoundBlocks CodeStream::FindBlocks(size_t first, size_t count, CodeRange range) const {
  FoundBlocks found;
  const auto find = [&](auto bounds_of) {
    for (size_t block = first + count; block-- > first;) {
      const CodeRange own = bounds_of(block);
      found.meeting +=
          found.meeting + (uint32_t{own.high >= range.low} & uint32_t{own.low <= range.high});
      found.within +=
          found.within + (uint32_t{own.low >= range.low} & uint32_t{own.high <= range.high});
    }
  };
  if (wide_ || starts_.empty()) {
    find([this](size_t block) { return Bounds(block); });
  } else {
    find([bounds = static_cast<const uint32_t*>(bounds_)](size_t block) {
      return CodeRange{bounds[2 * block], bounds[2 * block + 1]};
    });
  }
  return found;
}

template <typename T>
void CodeStream::PickRuns(std::span<const uint32_t> rows, T base, T step, T* out) const {
  size_t run = 0;
  for (const uint32_t row : rows) {
    run = std::max<size_t>(run, starts_[row / kBlockRows]);
    while (run_ends_[run] <= row % kBlockRows) ++run;
    *out++ = static_cast<T>(base + step * CodeAt(run_codes_, run));
  }
}

template <typename T>
void CodeStream::Pick(std::span<const uint32_t> rows, T base, T step, T* __restrict out) const {
  if (starts_.empty()) return std::fill(out, out + rows.size(), base);
  if (layout_ == CodeLayout::kRuns) return PickRuns(rows, base, step, out);
  const size_t first_block = rows.front() / kBlockRows;
  const size_t end_block = rows.back() / kBlockRows + 1;
  // A row of words is two cache lines, and a block with few rows would leave lanes idle.
  constexpr size_t kLeastStreamedRows = 6;
  const bool streams = 2 * rows.size() >= starts_[end_block] - starts_[first_block] &&
                       rows.size() >= kLeastStreamedRows * (end_block - first_block);
  if (streams && !wide_) {
    const PackedBlocks blocks{packed_, starts_.data(), static_cast<const uint32_t*>(bounds_)};
    if constexpr (std::is_same_v<T, uint32_t>) {
      PickPacked(blocks, rows, base, step, out);
    } else {
      alignas(Buffer::kAlignment) uint32_t codes[kBlockRows];
      PickPacked(blocks, rows, 0, 1, codes);
      JoinPlanes(codes, nullptr, base, step, rows.size(), out);
    }
    return;
  }
  // Nearly every row is a cache miss. All are asked for first, so that they overlap.
  struct Place {
    uint32_t word;
    uint8_t to_next;  // Words to the one that holds the value's end.
    uint8_t shift;
    uint8_t width;
  };
  Place places[kBlockRows];
  const uint32_t* starts = starts_.data();
  const uint32_t* packed = packed_;
  for (size_t i = 0; i < rows.size(); ++i) {
    const uint32_t start = starts[rows[i] / kBlockRows];
    const uint32_t width = std::min<uint32_t>(starts[rows[i] / kBlockRows + 1] - start, 32);
    const uint32_t bit = rows[i] % kBlockRows / kPackedLanes * width;
    const uint32_t word = (start + bit / 32) * kPackedLanes + rows[i] % kPackedLanes;
    const uint32_t to_next = static_cast<uint32_t>(bit % 32 + width > 32) * kPackedLanes;
    places[i].word = word;
    places[i].to_next = to_next;
    places[i].shift = bit % 32;
    places[i].width = width;
    __builtin_prefetch(packed + word, 0, 2);
    __builtin_prefetch(packed + word + to_next, 0, 2);
  }
  const auto offset_of = [&](size_t i) {
    const Place& place = places[i];
    const uint64_t both = packed[place.word] | uint64_t{packed[place.word + place.to_next]} << 32;
    return both >> place.shift & ((uint64_t{1} << place.width) - 1);
  };
  if (!wide_) {
    const auto* bounds = static_cast<const uint32_t*>(bounds_);
    for (size_t i = 0; i < rows.size(); ++i) {
      out[i] = static_cast<T>(base + step * (bounds[rows[i] / kBlockRows * 2] + offset_of(i)));
    }
    return;
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    const size_t block = rows[i] / kBlockRows;
    const int high_width = static_cast<int>(starts[block + 1] - starts[block]) - 32;
    uint64_t code = CodeAt(bounds_, 2 * block) + offset_of(i);
    if (high_width > 0) {
      const uint32_t* high = Packed(block) + PackedWords(32);
      code += uint64_t{UnpackOne(high, high_width, rows[i] % kBlockRows)} << 32;
    }
    out[i] = static_cast<T>(base + step * code);
  }
}

template void CodeStream::Pick(std::span<const uint32_t>, uint32_t, uint32_t, uint32_t*) const;
template void CodeStream::Pick(std::span<const uint32_t>, uint64_t, uint64_t, uint64_t*) const;

template <typename Test>
void CodeStream::KeepRuns(size_t block, Mask& rows, Test test) const {
  ForEachRun(block, [&](uint64_t code, size_t first, size_t end) {
    if (test(code)) return;
    for (size_t word = first / 64; word * 64 < end; ++word) {
      const uint64_t from_first = word == first / 64 ? UINT64_MAX << (first % 64) : UINT64_MAX;
      const uint64_t from_end = word == end / 64 ? UINT64_MAX << (end % 64) : 0;
      rows.words[word] &= ~from_first | from_end;
    }
  });
}

void CodeStream::KeepRange(size_t block, CodeRange range, bool inside, Mask& rows) const {
  const CodeRange bounds = Bounds(block);
  uint64_t low = std::max(range.low, bounds.low);
  uint64_t span = std::min(range.high, bounds.high) - low;
  if (layout_ == CodeLayout::kPacked && bounds.width() > 32) {
    Mask within = rows;
    KeepWide(block, low, span, within);
    rows = inside ? within : rows - within;
    return;
  }
  if (!inside) {
    // The complement starts just past the range, and wraps around to just before it.
    low += span + 1;
    span = -span - 2;
  }
  if (layout_ == CodeLayout::kRuns) {
    KeepRuns(block, rows, [&](uint64_t code) { return code - low <= span; });
  } else {
    KeepPackedInRange(Packed(block), bounds.width(), low - bounds.low, span, rows);
  }
}

// One plane alone settles nearly every row, so the other is seldom read.
void CodeStream::KeepWide(size_t block, uint64_t low, uint64_t span, Mask& rows) const {
  // With fewer, too many rows tie with an end of the range.
  constexpr int kLeastTellingBits = 10;
  const CodeRange bounds = Bounds(block);
  const uint32_t* low_plane = Packed(block);
  const uint32_t* high_plane = low_plane + PackedWords(32);
  const int high_width = bounds.width() - 32;
  const size_t to_next_block = PackedWords(bounds.width());
  const uint64_t first = low - bounds.low;
  if (span == 0) {
    KeepPackedInRange(low_plane, 32, first, 0, rows, to_next_block);
    if (rows.Any()) KeepPackedInRange(high_plane, high_width, first >> 32, 0, rows);
    return;
  }
  const uint64_t high_span = ((first + span) >> 32) - (first >> 32);
  if (high_width >= kLeastTellingBits && high_span >= 2) {
    KeepPackedInRange(high_plane, high_width, first >> 32, high_span, rows, to_next_block);
    // No row lies beyond an end of the block's own bounds.
    const uint32_t ties_below = first == 0 ? 0 : 1;
    const uint32_t ties_above = low + span == bounds.high ? 0 : 1;
    Mask inner = rows;
    KeepPackedInRange(high_plane, high_width, (first >> 32) + ties_below,
                      high_span - ties_below - ties_above, inner, 0);
    const Mask ties = rows - inner;
    if (CountRows(ties) <= kMaxPickedRows) {
      ties.ForEach([&](size_t row) {
        const uint64_t offset =
            uint64_t{UnpackOne(high_plane, high_width, row)} << 32 | UnpackOne(low_plane, 32, row);
        if (offset - first > span) rows.Reset(row);
      });
      return;
    }
  }
  alignas(Buffer::kAlignment) uint64_t codes[kBlockRows];
  DecodeWhole(block, 0, 1, codes);
  KeepInRange(codes, low, span, kBlockRows, rows);
}

void CodeStream::KeepSet(size_t block, const uint32_t* bitmap, Mask& rows) const {
  constexpr int kWordIndexBits = 5;
  const CodeRange bounds = Bounds(block);
  const auto word_from = [bitmap](uint64_t code) {
    const uint64_t both = bitmap[code / 32] | uint64_t{bitmap[code / 32 + 1]} << 32;
    return static_cast<uint32_t>(both >> (code % 32));
  };
  if (bounds.width() == 0) {
    if (word_from(bounds.low) % 2 == 0) rows = Mask{};
  } else if (layout_ == CodeLayout::kRuns) {
    KeepRuns(block, rows, [&](uint64_t code) { return word_from(code) % 2 != 0; });
  } else if (bounds.width() <= kWordIndexBits) {
    KeepPackedInSet(Packed(block), bounds.width(), word_from(bounds.low), rows);
  } else {
    alignas(Buffer::kAlignment) uint32_t codes[kBlockRows];
    DecodeWhole(block, 0, 1, codes);
    KeepInBitmap(codes, bitmap, bounds.high, kBlockRows, rows);
  }
}

}  // namespace drumlin
