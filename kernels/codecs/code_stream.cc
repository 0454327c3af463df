#include "kernels/codecs/code_stream.h"

#include <algorithm>

#include "kernels/simd/arithmetic.h"
#include "kernels/simd/packing.h"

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
    std::fill(out + first, out + end, static_cast<T>(base + step * code));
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

void CodeStream::Prefetch(size_t block, const Mask& rows, size_t count) const {
  constexpr size_t kLineWords = 16;
  const int width = std::min(Bounds(block).width(), 32);
  if (width == 0 || layout_ != CodeLayout::kPacked) return;
  const uint32_t* packed = Packed(block);
  // Finding a row in the mask costs as much as several prefetches.
  if (count * 4 * kLineWords >= PackedWords(width)) {
    for (size_t word = 0; word < PackedWords(width); word += kLineWords)
      __builtin_prefetch(packed + word);
    return;
  }
  rows.ForEach([&](size_t row) {
    const uint32_t* word = PackedWordOf(packed, width, row);
    __builtin_prefetch(word);
    __builtin_prefetch(word + kPackedLanes);
  });
}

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
  if (!inside) {
    // The complement starts just past the range, and wraps around to just before it.
    low += span + 1;
    span = -span - 2;
  }
  if (layout_ == CodeLayout::kRuns) {
    KeepRuns(block, rows, [&](uint64_t code) { return code - low <= span; });
  } else if (bounds.width() <= 32) {
    KeepPackedInRange(Packed(block), bounds.width(), low - bounds.low, span, rows);
  } else {
    alignas(Buffer::kAlignment) uint64_t codes[kBlockRows];
    DecodeWhole(block, 0, 1, codes);
    KeepInRange(codes, low, span, kBlockRows, rows);
  }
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
