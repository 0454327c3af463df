#include "kernels/simd/selection.h"

#include <algorithm>
#include <cstring>

#include "kernels/simd/byte_rows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/selection.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/simd/masks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace drumlin::HWY_NAMESPACE {

size_t CountRows(const Mask& mask) {
  size_t count = 0;
  HWY_UNROLL(16)
  for (const uint64_t word : mask.words) count += hwy::PopCount(word);
  return count;
}

// Lists the set rows of one byte, whose first row is `first`, and gives the end of the list.
template <typename T>
HWY_INLINE T* ListByte(size_t byte, size_t first, T* out) {
  const hn::CappedTag<T, 8> d;
  const hn::Rebind<uint8_t, decltype(d)> narrow;
  for (size_t lane = 0; lane < 8; lane += hn::Lanes(d)) {
    const auto rows = hn::PromoteTo(d, hn::LoadU(narrow, &kRowsOfByte[byte][lane]));
    hn::StoreU(hn::Add(hn::Set(d, static_cast<T>(first)), rows), d, out + lane);
  }
  return out + hwy::PopCount(byte);
}

// Bytes without a row are passed over. A loop for each word's rows would end in a mispredicted
// branch, which costs as much as the rows do.
template <typename T>
HWY_INLINE size_t ListRowsFrom(const Mask& mask, size_t first, T* out) {
  const hn::CappedTag<uint8_t, 64> d;
  const auto* bytes = reinterpret_cast<const uint8_t*>(mask.words.data());
  T* end = out;
  for (size_t half = 0; half < sizeof(Mask); half += 64) {
    uint64_t used = CollectBits<64>(
        d, half, [&](size_t i) HWY_ATTR { return hn::Ne(hn::LoadU(d, bytes + i), hn::Zero(d)); });
    for (; used != 0; used &= used - 1) {
      const size_t i = half + hwy::Num0BitsBelowLS1Bit_Nonzero64(used);
      end = ListByte(bytes[i], first + 8 * i, end);
    }
  }
  return end - out;
}

size_t ListRows16(const Mask& mask, uint16_t* out) { return ListRowsFrom(mask, 0, out); }

size_t ListRows32(const Mask& mask, uint32_t first, uint32_t* out) {
  return ListRowsFrom(mask, first, out);
}

// `flip` is all ones to keep the rows that fail the test.
template <typename D, typename Test>
HWY_INLINE void KeepWhere(D d, size_t rows, uint64_t flip, Mask& mask, Test test) {
  for (size_t row = 0; row < rows; row += kWordRows) {
    mask.words[row / kWordRows] &= CollectBits<kWordRows>(d, row, test) ^ flip;
  }
}

template <typename T>
HWY_INLINE void KeepComparingIn(CompareOp op, const T* a, const T* b, size_t rows, Mask& mask) {
  using enum CompareOp;
  const hn::ScalableTag<T> d;
  // All six come from `=` and `<`, by swapping the sides and flipping the result.
  if (op == kGreater || op == kLessEqual) std::swap(a, b);
  const uint64_t flip = op == kNotEqual || op == kLessEqual || op == kGreaterEqual ? UINT64_MAX : 0;
  if (op == kEqual || op == kNotEqual) {
    KeepWhere(d, rows, flip, mask, [&](size_t i) HWY_ATTR {
      const auto x = hn::LoadU(d, a + i);
      const auto y = hn::LoadU(d, b + i);
      if constexpr (hwy::IsFloat<T>()) {
        return hn::Or(hn::Eq(x, y), hn::And(hn::IsNaN(x), hn::IsNaN(y)));
      } else {
        return hn::Eq(x, y);
      }
    });
    return;
  }
  KeepWhere(d, rows, flip, mask, [&](size_t i) HWY_ATTR {
    const auto x = hn::LoadU(d, a + i);
    const auto y = hn::LoadU(d, b + i);
    if constexpr (hwy::IsFloat<T>()) {
      return hn::Or(hn::Lt(x, y), hn::AndNot(hn::IsNaN(x), hn::IsNaN(y)));
    } else {
      return hn::Lt(x, y);
    }
  });
}

void KeepComparing(CompareOp op, Lane lane, const void* a, const void* b, size_t rows, Mask& mask) {
  if (lane == Lane::kInt32) {
    KeepComparingIn(op, static_cast<const int32_t*>(a), static_cast<const int32_t*>(b), rows, mask);
  } else if (lane == Lane::kInt64) {
    KeepComparingIn(op, static_cast<const int64_t*>(a), static_cast<const int64_t*>(b), rows, mask);
  } else {
    KeepComparingIn(op, static_cast<const double*>(a), static_cast<const double*>(b), rows, mask);
  }
}

template <typename T>
HWY_INLINE void KeepInRangeOf(const T* values, T low, T span, size_t rows, Mask& mask) {
  const hn::ScalableTag<T> d;
  // Adding the sign bit to both sides turns an unsigned comparison into the cheaper signed one.
  constexpr T kSign = T{1} << (8 * sizeof(T) - 1);
  const hn::RebindToSigned<decltype(d)> compared;
  const auto bias = hn::Set(d, kSign - low);
  const auto last = hn::BitCast(compared, hn::Set(d, span + kSign));
  KeepWhere(compared, rows, UINT64_MAX, mask, [&](size_t i) HWY_ATTR {
    return hn::Gt(hn::BitCast(compared, hn::Add(hn::LoadU(d, values + i), bias)), last);
  });
}

void KeepInRange32(const uint32_t* values, uint32_t low, uint32_t span, size_t rows, Mask& mask) {
  KeepInRangeOf(values, low, span, rows, mask);
}

void KeepInRange64(const uint64_t* values, uint64_t low, uint64_t span, size_t rows, Mask& mask) {
  KeepInRangeOf(values, low, span, rows, mask);
}

void KeepInBitmap(const uint32_t* codes, const uint32_t* bitmap, uint32_t last_code, size_t rows,
                  Mask& mask) {
  const hn::ScalableTag<uint32_t> d;
  const hn::RebindToSigned<decltype(d)> indices;
  KeepWhere(d, rows, 0, mask, [&](size_t i) HWY_ATTR {
    const auto code = hn::Min(hn::LoadU(d, codes + i), hn::Set(d, last_code));
    const auto word = hn::GatherIndex(d, bitmap, hn::BitCast(indices, hn::ShiftRight<5>(code)));
    return hn::TestBit(hn::Shr(word, hn::And(code, hn::Set(d, 31))), hn::Set(d, 1));
  });
}

// Byte copies, since the values may be doubles or views as well as integers.
template <size_t kBytes>
HWY_INLINE void CopyValue(const void* in, size_t from, void* out, size_t to) {
  std::memmove(static_cast<char*>(out) + to * kBytes, static_cast<const char*>(in) + from * kBytes,
               kBytes);
}

template <typename T>
HWY_INLINE void CopyRowsOf(const Mask& mask, const T* in, size_t rows, T* out) {
  const hn::ScalableTag<T> d;
  ForEachVector(d, mask, rows, [&](size_t i, auto chosen, size_t /*place*/) HWY_ATTR {
    hn::StoreU(hn::IfThenElse(chosen, hn::LoadU(d, in + i), hn::LoadU(d, out + i)), d, out + i);
  });
}

template <typename T>
HWY_INLINE void FillOthersOf(const Mask& kept, T value, size_t rows, T* values) {
  const hn::ScalableTag<T> d;
  ForEachVector(d, kept, rows, [&](size_t i, auto keeps, size_t /*place*/) HWY_ATTR {
    hn::StoreU(hn::IfThenElse(keeps, hn::LoadU(d, values + i), hn::Set(d, value)), d, values + i);
  });
}

void FillOthers32(const Mask& kept, uint32_t value, size_t rows, uint32_t* values) {
  FillOthersOf(kept, value, rows, values);
}

void FillOthers64(const Mask& kept, uint64_t value, size_t rows, uint64_t* values) {
  FillOthersOf(kept, value, rows, values);
}

// The bits of `word` that are set in `chosen`, moved to the low end.
HWY_INLINE uint64_t ExtractBits(uint64_t word, uint64_t chosen) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2
  return _pext_u64(word, chosen);
#else
  uint64_t extracted = 0;
  for (word &= chosen; word != 0; word &= word - 1) {
    extracted |= uint64_t{1} << hwy::PopCount(chosen & ~word & (word - 1));
  }
  return extracted;
#endif
}

void CompactBits(const Mask& mask, const Mask& bits, Mask& out) {
  std::array<uint64_t, Mask::kWords + 1> unset{};
  size_t at = 0;
  for (size_t w = 0; w < Mask::kWords; ++w) {
    const uint64_t extracted = ExtractBits(~bits.words[w], mask.words[w]);
    unset[at / 64] |= extracted << (at % 64);
    unset[at / 64 + 1] = extracted >> 1 >> (63 - at % 64);
    at += hwy::PopCount(mask.words[w]);
  }
  for (size_t w = 0; w < Mask::kWords; ++w) out.words[w] = ~unset[w];
}

void CopyRows(const Mask& mask, const void* in, size_t value_bytes, size_t rows, void* out) {
  if (value_bytes == 4) {
    CopyRowsOf(mask, static_cast<const uint32_t*>(in), rows, static_cast<uint32_t*>(out));
  } else if (value_bytes == 8) {
    CopyRowsOf(mask, static_cast<const uint64_t*>(in), rows, static_cast<uint64_t*>(out));
  } else {
    mask.ForEach([&](size_t row) HWY_ATTR { CopyValue<16>(in, row, out, row); });
  }
}

template <typename T>
HWY_INLINE void CompactOf(const Mask& mask, const T* in, size_t rows, T* out) {
  const hn::ScalableTag<T> d;
  constexpr size_t kLanes = hn::MaxLanes(d);
  for (size_t first = 0; first < rows; first += kWordRows) {
    const uint64_t word = mask.words[first / kWordRows];
    HWY_UNROLL(16)
    for (size_t i = 0; i < kWordRows; i += kLanes) {
      const uint64_t chosen = word >> i & ((uint64_t{1} << kLanes) - 1);
      // Not CompressStore, whose memory form is very slow on AMD's first AVX-512 cores.
      hn::StoreU(
          hn::CompressBits(hn::LoadU(d, in + first + i), reinterpret_cast<const uint8_t*>(&chosen)),
          d, out);
      out += hwy::PopCount(chosen);
    }
  }
}

void Compact(const Mask& mask, const void* in, size_t value_bytes, size_t rows, void* out) {
  if (value_bytes == 4) {
    CompactOf(mask, static_cast<const uint32_t*>(in), rows, static_cast<uint32_t*>(out));
  } else if (value_bytes == 8) {
    CompactOf(mask, static_cast<const uint64_t*>(in), rows, static_cast<uint64_t*>(out));
  } else {
    size_t count = 0;
    mask.ForEach([&](size_t row) HWY_ATTR { CopyValue<16>(in, row, out, count++); });
  }
}

template <size_t kBytes>
HWY_INLINE void LookUpEach(const uint32_t* codes, const void* table, uint32_t last_code,
                           size_t rows, void* out) {
  HWY_UNROLL(8)
  for (size_t i = 0; i < rows; ++i) CopyValue<kBytes>(table, std::min(codes[i], last_code), out, i);
}

void LookUp(const uint32_t* codes, const void* table, size_t value_bytes, uint32_t last_code,
            size_t rows, void* out) {
  const hn::ScalableTag<uint32_t> d;
  if (value_bytes == 16) {
    LookUpEach<16>(codes, table, last_code, rows, out);
  } else if (value_bytes == 8) {
    LookUpEach<8>(codes, table, last_code, rows, out);
  } else if (last_code >= hn::Lanes(d)) {
    LookUpEach<4>(codes, table, last_code, rows, out);
  } else {
    const auto entries = hn::LoadU(d, static_cast<const uint32_t*>(table));
    for (size_t i = 0; i < rows; i += hn::Lanes(d)) {
      const auto code = hn::Min(hn::LoadU(d, codes + i), hn::Set(d, last_code));
      hn::StoreU(hn::TableLookupLanes(entries, hn::IndicesFromVec(d, code)), d,
                 static_cast<uint32_t*>(out) + i);
    }
  }
}

}  // namespace drumlin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace drumlin {

HWY_EXPORT(CountRows);
size_t CountRows(const Mask& mask) { return HWY_DYNAMIC_DISPATCH(CountRows)(mask); }

HWY_EXPORT(ListRows16);
size_t ListRows(const Mask& mask, uint16_t* out) {
  return HWY_DYNAMIC_DISPATCH(ListRows16)(mask, out);
}

HWY_EXPORT(ListRows32);
size_t ListRows(const Mask& mask, uint32_t first, uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(ListRows32)(mask, first, out);
}

HWY_EXPORT(KeepComparing);
void KeepComparing(CompareOp op, Lane lane, const void* a, const void* b, size_t rows, Mask& mask) {
  HWY_DYNAMIC_DISPATCH(KeepComparing)(op, lane, a, b, rows, mask);
}

HWY_EXPORT(KeepInRange32);
void KeepInRange(const uint32_t* values, uint32_t low, uint32_t span, size_t rows, Mask& mask) {
  HWY_DYNAMIC_DISPATCH(KeepInRange32)(values, low, span, rows, mask);
}

HWY_EXPORT(KeepInRange64);
void KeepInRange(const uint64_t* values, uint64_t low, uint64_t span, size_t rows, Mask& mask) {
  HWY_DYNAMIC_DISPATCH(KeepInRange64)(values, low, span, rows, mask);
}

HWY_EXPORT(KeepInBitmap);
void KeepInBitmap(const uint32_t* codes, const uint32_t* bitmap, uint32_t last_code, size_t rows,
                  Mask& mask) {
  HWY_DYNAMIC_DISPATCH(KeepInBitmap)(codes, bitmap, last_code, rows, mask);
}

HWY_EXPORT(CopyRows);
void CopyRows(const Mask& mask, const void* in, size_t value_bytes, size_t rows, void* out) {
  HWY_DYNAMIC_DISPATCH(CopyRows)(mask, in, value_bytes, rows, out);
}

HWY_EXPORT(FillOthers32);
void FillOthers(const Mask& kept, uint32_t value, size_t rows, uint32_t* values) {
  HWY_DYNAMIC_DISPATCH(FillOthers32)(kept, value, rows, values);
}

HWY_EXPORT(FillOthers64);
void FillOthers(const Mask& kept, uint64_t value, size_t rows, uint64_t* values) {
  HWY_DYNAMIC_DISPATCH(FillOthers64)(kept, value, rows, values);
}

HWY_EXPORT(CompactBits);
void CompactBits(const Mask& mask, const Mask& bits, Mask& out) {
  HWY_DYNAMIC_DISPATCH(CompactBits)(mask, bits, out);
}

HWY_EXPORT(Compact);
void Compact(const Mask& mask, const void* in, size_t value_bytes, size_t rows, void* out) {
  HWY_DYNAMIC_DISPATCH(Compact)(mask, in, value_bytes, rows, out);
}

HWY_EXPORT(LookUp);
void LookUp(const uint32_t* codes, const void* table, size_t value_bytes, uint32_t last_code,
            size_t rows, void* out) {
  HWY_DYNAMIC_DISPATCH(LookUp)(codes, table, value_bytes, last_code, rows, out);
}

}  // namespace drumlin
#endif
