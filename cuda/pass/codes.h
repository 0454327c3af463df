// Reads the codes and NULLs of one lane of a block, in any order. docs/reference/file_format.md
// gives the bytes.
#pragma once

#include "cuda/compiler/views.h"
#include "cuda/pass/portable.h"

namespace drumlin::gpu::DRUMLIN_SYSTEM {

struct Lane {
  uint32_t block = 0;  // Of its partition.
  uint32_t lane = 0;
  uint32_t last_row = 0;  // Of the partition.

  DRUMLIN_INLINE uint32_t InBlock(uint32_t row) const { return row * kLanes + lane; }
  DRUMLIN_INLINE uint32_t InPartition(uint32_t row) const {
    return block * kRowsInBlock + InBlock(row);
  }
};

// Up to 8 rows of a lane, a byte for each. They may lie past the end of a short block.
template <int kRows>
struct Rows {
  uint32_t low = 0;
  uint32_t high = 0;
  bool are_adjacent = false;

  DRUMLIN_INLINE static Rows From(uint32_t first) {
    return {first * 0x01010101 + 0x03020100, first * 0x01010101 + 0x07060504, true};
  }

  DRUMLIN_INLINE uint32_t operator[](int i) const { return ByteOf(i < 4 ? low : high, i % 4); }
};

struct CodeBounds {
  uint64_t low = 0;
  uint64_t high = 0;
};

DRUMLIN_INLINE bool IsWide(CodeKind kind) {
  return kind == CodeKind::kWidePacked || kind == CodeKind::kWideRuns;
}

DRUMLIN_INLINE uint64_t StoredCode(const uint32_t* codes, uint32_t place, bool is_wide) {
  return is_wide ? Read(reinterpret_cast<const uint64_t*>(codes) + place) : Read(codes + place);
}

DRUMLIN_INLINE CodeBounds BoundsOf(const CodesView& codes, uint32_t block) {
  if (codes.kind == CodeKind::kZero) return {};
  const bool is_wide = IsWide(codes.kind);
  return {StoredCode(codes.bounds, 2 * block, is_wide),
          StoredCode(codes.bounds, 2 * block + 1, is_wide)};
}

// One lane's column of packed words.
struct PackedLane {
  const uint32_t* words;
  uint32_t width;

  DRUMLIN_INLINE static PackedLane Of(const CodesView& codes, const Lane& at) {
    const uint32_t start = Read(codes.starts + at.block);
    return {InDeviceMemory(codes.words + (uint64_t{start} * kLanes + at.lane)),
            Read(codes.starts + at.block + 1) - start};
  }

  // 32 bits from bit `first` on. It may read one row of words past the block.
  DRUMLIN_INLINE uint32_t Bits(uint32_t first) const {
    static_assert(kChunkPaddingBytes >= kLanes * sizeof(uint32_t));
    const uint32_t* word = words + Pinned(first & ~31U);
    return Funnel(Read(word), Read(word + kLanes), first);
  }

  // For widths of 1 to 32. Each kTogether rows are adjacent and fit 32 bits.
  template <int kTogether, int kRows>
  DRUMLIN_INLINE void Unpack(const Rows<kRows>& rows, uint32_t (&out)[kRows]) const {
    const uint32_t mask = ~0U >> (32 - width);
    DRUMLIN_UNROLL
    for (int first = 0; first < kRows; first += kTogether) {
      const uint32_t bits = Bits(rows[first] * width);
      DRUMLIN_UNROLL
      for (int i = 0; i < kTogether; ++i) out[first + i] = bits >> (i * width) & mask;
    }
  }

  // For widths up to 32.
  template <int kRows>
  DRUMLIN_INLINE void Offsets(const Rows<kRows>& rows, uint32_t (&out)[kRows]) const {
    if (width == 0) {
      DRUMLIN_UNROLL
      for (int i = 0; i < kRows; ++i) out[i] = 0;
    } else if (rows.are_adjacent && width * kRows <= 32) {
      Unpack<kRows>(rows, out);
    } else if (rows.are_adjacent && width * kRows <= 64) {
      Unpack<kRows / 2>(rows, out);
    } else if (kRows > 4 && rows.are_adjacent && width <= 16) {
      Unpack<2>(rows, out);
    } else {
      Unpack<1>(rows, out);
    }
  }
};

// For each row, the last place from `first` on whose predecessor in `sorted` is at most the row's
// place in its block. There are `count` places, at least one.
template <int kRows>
DRUMLIN_INLINE void SearchRows(const uint16_t* sorted, uint32_t first, uint32_t count,
                               const Lane& at, const Rows<kRows>& rows, uint32_t (&out)[kRows]) {
  DRUMLIN_UNROLL
  for (int i = 0; i < kRows; ++i) out[i] = first;
  DRUMLIN_ROLLED
  for (; count > 1; count -= count / 2) {
    DRUMLIN_UNROLL
    for (int i = 0; i < kRows; ++i) {
      const uint32_t middle = out[i] + count / 2;
      if (Read(sorted + (middle - 1)) <= at.InBlock(rows[i])) out[i] = middle;
    }
  }
}

// A row's code is the result plus its offset. For all kinds but the wide ones.
template <int kRows>
DRUMLIN_INLINE uint32_t NarrowCodes(const CodesView& codes, const Lane& at, const Rows<kRows>& rows,
                                    uint32_t (&offsets)[kRows]) {
  if (codes.kind == CodeKind::kPacked) {
    const uint32_t least = Read(codes.bounds + 2 * at.block);
    PackedLane::Of(codes, at).Offsets(rows, offsets);
    return least;
  }
  if (codes.kind == CodeKind::kRuns) {
    const uint32_t first = Read(codes.starts + at.block);
    SearchRows(codes.run_ends, first, Read(codes.starts + at.block + 1) - first, at, rows, offsets);
    DRUMLIN_UNROLL
    for (int i = 0; i < kRows; ++i) offsets[i] = Read(codes.words + offsets[i]);
    return 0;
  }
  const uint32_t last = codes.kind == CodeKind::kZero ? 0 : at.last_row;
  DRUMLIN_UNROLL
  for (int i = 0; i < kRows; ++i) {
    const uint32_t row = at.InPartition(rows[i]);
    offsets[i] = row < last ? row : last;
  }
  return 0;
}

template <int kRows>
DRUMLIN_INLINE void WideCodes(const CodesView& codes, const Lane& at, const Rows<kRows>& rows,
                              uint64_t (&out)[kRows]) {
  uint32_t part[kRows];
  if (codes.kind == CodeKind::kWideRuns) {
    const uint32_t first = Read(codes.starts + at.block);
    SearchRows(codes.run_ends, first, Read(codes.starts + at.block + 1) - first, at, rows, part);
    DRUMLIN_UNROLL
    for (int i = 0; i < kRows; ++i) out[i] = StoredCode(codes.words, part[i], true);
    return;
  }
  const uint64_t least = StoredCode(codes.bounds, 2 * at.block, true);
  DRUMLIN_UNROLL
  for (int i = 0; i < kRows; ++i) out[i] = least;
  const PackedLane whole = PackedLane::Of(codes, at);
  DRUMLIN_ROLLED
  for (uint32_t done = 0; done < whole.width; done += 32) {
    const uint32_t left = whole.width - done;
    PackedLane{InDeviceMemory(whole.words + done * kLanes), left < 32 ? left : 32}.Unpack<1>(rows,
                                                                                             part);
    DRUMLIN_UNROLL
    for (int i = 0; i < kRows; ++i) out[i] += uint64_t{part[i]} << done;
  }
}

// Bit `i` says that rows[i] has a value.
template <int kRows>
DRUMLIN_INLINE uint32_t ValidRows(const CodesView& codes, const Lane& at, const Rows<kRows>& rows) {
  if (codes.nulls != NullRows::kSome) return codes.nulls == NullRows::kNone ? ~0U : 0;
  const uint32_t* words = codes.validity + at.block * kLaneRows;
  uint32_t valid = 0;
  DRUMLIN_UNROLL
  for (int i = 0; i < kRows; ++i) valid |= (Read(words + rows[i]) >> at.lane & 1) << i;
  return valid;
}

}  // namespace drumlin::gpu::DRUMLIN_SYSTEM
