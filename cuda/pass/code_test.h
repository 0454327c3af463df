// Applies a term of the filter to the codes of a lane, giving a bit for each of its 32 rows.
#pragma once

#include "cuda/pass/codes.h"

namespace drumlin::gpu::DRUMLIN_SYSTEM {

enum class Verdict : uint8_t { kNoRow, kSomeRows, kEveryRow };

// What a block's bounds say of its rows that are not NULL.
DRUMLIN_INLINE Verdict Judge(const uint8_t* description, const TermView& term, CodeBounds bounds) {
  if (term.set_at != 0) {
    if (bounds.low / 32 != bounds.high / 32) return Verdict::kSomeRows;
    const auto* set = reinterpret_cast<const uint32_t*>(description + term.set_at);
    const uint32_t present = (~0U << bounds.low % 32) & (~0U >> (31 - bounds.high % 32));
    const uint32_t passing = Read(set + bounds.low / 32) & present;
    if (passing == present) return Verdict::kEveryRow;
    return passing == 0 ? Verdict::kNoRow : Verdict::kSomeRows;
  }
  const bool is_apart = bounds.high < term.low || bounds.low > term.high;
  const bool is_within = bounds.low >= term.low && bounds.high <= term.high;
  if (!is_apart && !is_within) return Verdict::kSomeRows;
  return is_within == term.inside ? Verdict::kEveryRow : Verdict::kNoRow;
}

DRUMLIN_INLINE bool RulesOut(const uint8_t* description, const TermView& term, uint32_t block) {
  if (term.keeps_nulls && term.codes.nulls != NullRows::kNone) return false;
  return Judge(description, term, BoundsOf(term.codes, block)) == Verdict::kNoRow;
}

// The rows whose offset is from `low` to `low + span`, which fit kWidth bits. Each offset is moved
// to the top of a word, where what lies below it cannot change the comparison.
template <uint32_t kWidth>
DRUMLIN_INLINE uint32_t RowsInRange(const uint32_t* lane, uint32_t low, uint32_t span) {
  uint32_t words[kWidth];
  DRUMLIN_UNROLL
  for (uint32_t i = 0; i < kWidth; ++i) words[i] = Read(lane + i * kLanes);
  const uint32_t from = low << (32 - kWidth);
  const uint32_t limit = span << (32 - kWidth) | ~0U >> kWidth;
  uint32_t rows = 0;
  DRUMLIN_UNROLL
  for (uint32_t row = 0; row < kLaneRows; ++row) {
    const uint32_t first = row * kWidth;
    const uint32_t last = first + kWidth - 1;
    const uint32_t top = first / 32 == last / 32
                             ? words[last / 32] << (31 - last % 32)
                             : Funnel(words[first / 32], words[last / 32], last + 1);
    if (top - from <= limit) rows |= 1U << row;
  }
  return rows;
}

// Wider codes have so many bytes for each row that the general loop keeps up with memory.
inline constexpr uint32_t kWidestUnrolled = 16;

// For widths from kLeast to kMost.
template <uint32_t kLeast, uint32_t kMost>
DRUMLIN_INLINE uint32_t RowsInRange(const PackedLane& lane, uint32_t low, uint32_t span) {
  if constexpr (kLeast == kMost) {
    return RowsInRange<kLeast>(lane.words, low, span);
  } else {
    constexpr uint32_t kMiddle = (kLeast + kMost) / 2;
    return lane.width <= kMiddle ? RowsInRange<kLeast, kMiddle>(lane, low, span)
                                 : RowsInRange<kMiddle + 1, kMost>(lane, low, span);
  }
}

// The rows for which `test` of some adjacent ones sets a bit.
template <typename Test>
DRUMLIN_INLINE uint32_t TestEights(const Test& test) {
  uint32_t passing = 0;
  DRUMLIN_ROLLED
  for (uint32_t first = 0; first < kLaneRows; first += 8) {
    passing |= test(Rows<8>::From(first)) << first;
  }
  return passing;
}

template <typename Code>
DRUMLIN_INLINE uint32_t PassingOfEight(const uint8_t* description, const TermView& term,
                                       const Code (&codes)[8], Code low, Code span) {
  uint32_t passing = 0;
  if (term.set_at != 0) {
    const auto* set = reinterpret_cast<const uint32_t*>(description + term.set_at);
    DRUMLIN_UNROLL
    for (int i = 0; i < 8; ++i) passing |= (Read(set + codes[i] / 32) >> codes[i] % 32 & 1) << i;
  } else {
    DRUMLIN_UNROLL
    for (int i = 0; i < 8; ++i) passing |= uint32_t{codes[i] - low <= span} << i;
  }
  return passing;
}

// The rows whose code is in the term's set or range, where the bounds do not settle it.
DRUMLIN_INLINE uint32_t MatchingRows(const uint8_t* description, const TermView& term,
                                     const Lane& at, CodeBounds bounds) {
  const uint64_t low = term.low > bounds.low ? term.low : bounds.low;
  const uint64_t span = (term.high < bounds.high ? term.high : bounds.high) - low;
  if (term.codes.kind == CodeKind::kPacked && term.set_at == 0) {
    const PackedLane lane = PackedLane::Of(term.codes, at);
    if (lane.width <= kWidestUnrolled) {
      return RowsInRange<1, kWidestUnrolled>(lane, low - bounds.low, span);
    }
  }
  if (IsWide(term.codes.kind)) {
    return TestEights([&](const Rows<8>& rows) {
      uint64_t codes[8];
      WideCodes(term.codes, at, rows, codes);
      return PassingOfEight(description, term, codes, low, span);
    });
  }
  return TestEights([&](const Rows<8>& rows) {
    uint32_t codes[8];
    const uint32_t least = NarrowCodes(term.codes, at, rows, codes);
    DRUMLIN_UNROLL
    for (uint32_t& code : codes) code += least;
    return PassingOfEight<uint32_t>(description, term, codes, low, span);
  });
}

DRUMLIN_INLINE uint32_t PassingRows(const uint8_t* description, const TermView& term,
                                    const Lane& at) {
  const CodeBounds bounds = BoundsOf(term.codes, at.block);
  const Verdict verdict = Judge(description, term, bounds);
  uint32_t passing = verdict == Verdict::kEveryRow ? ~0U : 0;
  if (verdict == Verdict::kSomeRows) {
    passing = MatchingRows(description, term, at, bounds) ^ (term.inside ? 0 : ~0U);
  }
  if (term.codes.nulls == NullRows::kNone) return passing;
  const uint32_t valid =
      TestEights([&](const Rows<8>& rows) { return ValidRows(term.codes, at, rows); });
  return term.keeps_nulls ? passing | ~valid : passing & valid;
}

}  // namespace drumlin::gpu::DRUMLIN_SYSTEM
