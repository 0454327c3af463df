// Turns the codes of some rows into values, in registers.
#pragma once

#include "cuda/pass/codes.h"

namespace drumlin::gpu::DRUMLIN_SYSTEM {

// `Word` is uint64_t or UInt128, and holds a signed number.
template <typename Word>
DRUMLIN_INLINE Word Extend(int64_t value) {
  return static_cast<Word>(value);
}

template <typename Word>
DRUMLIN_INLINE Word Join(uint64_t low, uint64_t high) {
  return static_cast<Word>(UInt128{high} << 64 | low);
}

template <typename Word>
DRUMLIN_INLINE Word FromDouble(double value) {
  return Extend<Word>(BitCast<int64_t>(value));
}

template <typename Word>
DRUMLIN_INLINE double AsDouble(Word word) {
  return BitCast<double>(static_cast<uint64_t>(word));
}

template <typename Word, int kRows>
DRUMLIN_INLINE void NarrowFrameValues(const InputView& input, const CodesView& codes,
                                      const Lane& at, const Rows<kRows>& rows, Word (&out)[kRows]) {
  const Word base = Join<Word>(input.base_low, input.base_high);
  const Word step = input.step;
  uint32_t offsets[kRows];
  const Word least = base + step * NarrowCodes(codes, at, rows, offsets);
  DRUMLIN_UNROLL
  for (int i = 0; i < kRows; ++i) out[i] = least + step * offsets[i];
}

template <typename Word, int kRows>
DRUMLIN_INLINE void FrameValues(const InputView& input, const Lane& at, const Rows<kRows>& rows,
                                Word (&out)[kRows]) {
  if (!IsWide(input.codes.kind)) return NarrowFrameValues(input, input.codes, at, rows, out);
  const Word base = Join<Word>(input.base_low, input.base_high);
  uint64_t codes[kRows];
  WideCodes(input.codes, at, rows, codes);
  DRUMLIN_UNROLL
  for (int i = 0; i < kRows; ++i) out[i] = base + Word{input.step} * codes[i];
}

// Turns scaled integers into doubles.
template <typename Word, int kRows>
DRUMLIN_INLINE void Unscale(const InputView& input, const Lane& at, const Rows<kRows>& rows,
                            Word (&out)[kRows]) {
  DRUMLIN_UNROLL
  for (int i = 0; i < kRows; ++i) {
    const double value = static_cast<double>(static_cast<int64_t>(out[i])) / input.divisor;
    out[i] =
        FromDouble<Word>(input.kind == ValueKind::kScaledFloat ? static_cast<float>(value) : value);
  }
  if (input.exception_starts == nullptr) return;
  const uint32_t first = Read(input.exception_starts + at.block);
  const uint32_t count = Read(input.exception_starts + at.block + 1) - first;
  if (count == 0) return;
  uint32_t places[kRows];
  SearchRows(input.exception_rows + 1, first, count, at, rows, places);
  DRUMLIN_UNROLL
  for (int i = 0; i < kRows; ++i) {
    if (Read(input.exception_rows + places[i]) != at.InBlock(rows[i])) continue;
    out[i] = Extend<Word>(Read(input.exception_values + places[i]));
  }
}

// Each row's place in a list or a lookup. No list is long enough for wide codes to need their
// upper half.
template <int kRows>
DRUMLIN_INLINE void Entries(const InputView& input, const Lane& at, const Rows<kRows>& rows,
                            uint32_t (&out)[kRows]) {
  if (IsWide(input.codes.kind)) {
    uint64_t codes[kRows];
    WideCodes(input.codes, at, rows, codes);
    DRUMLIN_UNROLL
    for (int i = 0; i < kRows; ++i) out[i] = static_cast<uint32_t>(codes[i]);
  } else {
    const uint32_t least = NarrowCodes(input.codes, at, rows, out);
    DRUMLIN_UNROLL
    for (int i = 0; i < kRows; ++i) out[i] += least;
  }
  if (input.kind != ValueKind::kLookup || input.codes.nulls == NullRows::kNone) return;
  const uint32_t valid = ValidRows(input.codes, at, rows);
  DRUMLIN_UNROLL
  for (int i = 0; i < kRows; ++i) out[i] = (valid >> i & 1) != 0 ? out[i] : input.null_entry;
}

// A NULL row's value means nothing.
template <typename Word, int kRows>
DRUMLIN_INLINE void LoadValues(const uint8_t* description, const InputView& input, const Lane& at,
                               const Rows<kRows>& rows, Word (&out)[kRows]) {
  const ValueKind kind = input.kind;
  const CodesView codes = input.codes;
  // The commonest case, apart so that it passes no other's tests.
  if (kind == ValueKind::kFrame && codes.kind == CodeKind::kPacked) {
    return NarrowFrameValues(input, codes, at, rows, out);
  }
  if (kind == ValueKind::kFrame || kind >= ValueKind::kScaledDouble) {
    FrameValues(input, at, rows, out);
    if (kind != ValueKind::kFrame) Unscale(input, at, rows, out);
    return;
  }
  uint32_t entries[kRows];
  Entries(input, at, rows, entries);
  const void* list = kind == ValueKind::kLookup ? description + input.lookup_at : input.list;
  if (kind == ValueKind::kListFloat) {
    DRUMLIN_UNROLL
    for (int i = 0; i < kRows; ++i) {
      out[i] = FromDouble<Word>(Read(static_cast<const float*>(list) + entries[i]));
    }
  } else if (kind == ValueKind::kList128) {
    DRUMLIN_UNROLL
    for (int i = 0; i < kRows; ++i) {
      const uint64_t* halves = static_cast<const uint64_t*>(list) + uint64_t{entries[i]} * 2;
      out[i] = Join<Word>(Read(halves), Read(halves + 1));
    }
  } else {
    DRUMLIN_UNROLL
    for (int i = 0; i < kRows; ++i) {
      out[i] = Extend<Word>(Read(static_cast<const int64_t*>(list) + entries[i]));
    }
  }
}

template <int kRows>
DRUMLIN_INLINE uint32_t LoadValidity(const uint8_t* description, const InputView& input,
                                     const Lane& at, const Rows<kRows>& rows) {
  if (input.kind != ValueKind::kLookup) return ValidRows(input.codes, at, rows);
  if (input.lookup_nulls_at == 0) return ~0U;
  uint32_t entries[kRows];
  Entries(input, at, rows, entries);
  const uint8_t* is_null = description + input.lookup_nulls_at;
  uint32_t valid = 0;
  DRUMLIN_UNROLL
  for (int i = 0; i < kRows; ++i) valid |= uint32_t{Read(is_null + entries[i]) == 0} << i;
  return valid;
}

}  // namespace drumlin::gpu::DRUMLIN_SYSTEM
