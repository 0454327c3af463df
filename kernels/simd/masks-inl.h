// Moves bits between a Mask and Highway's masks. Included once for each target.
#if defined(DRUMLIN_KERNELS_SIMD_MASKS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DRUMLIN_KERNELS_SIMD_MASKS_INL_H_
#undef DRUMLIN_KERNELS_SIMD_MASKS_INL_H_
#else
#define DRUMLIN_KERNELS_SIMD_MASKS_INL_H_
#endif

#include <hwy/highway.h>

#include <cstring>

#include "core/mask.h"

HWY_BEFORE_NAMESPACE();
namespace drumlin::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr size_t kWordRows = 64;

#if HWY_TARGET == HWY_AVX2
// The bit of each row within a T.
template <typename T>
alignas(32) inline constexpr auto kBitOfRow = [] {
  std::array<T, 8 * sizeof(T)> bits{};
  for (size_t row = 0; row < bits.size(); ++row) bits[row] = T{1} << row;
  return bits;
}();
#endif

// The bits of the vector of rows that starts at bit `row` of `word`. Quickest for a constant `row`.
template <typename D>
HWY_INLINE hn::Mask<D> LoadRows(D d, const uint64_t& word, size_t row) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(&word);
#if HWY_TARGET == HWY_AVX2
  // Neighbouring vectors share the broadcast, which Highway's own conversion repeats.
  const hn::RebindToUnsigned<D> du;
  using T = hn::TFromD<decltype(du)>;
  constexpr size_t kBits = 8 * sizeof(T);
  T bits = 0;
  std::memcpy(&bits, bytes + row / kBits * sizeof(T), sizeof(T));
  return hn::RebindMask(d,
                        hn::TestBit(hn::Set(du, bits), hn::Load(du, &kBitOfRow<T>[row % kBits])));
#else
  if constexpr (hn::MaxLanes(D()) >= 8) {
    return hn::LoadMaskBits(d, bytes + row / 8);
  } else {
    const uint8_t shifted[8] = {static_cast<uint8_t>(bytes[row / 8] >> (row % 8))};
    return hn::LoadMaskBits(d, shifted);
  }
#endif
}

// Calls `visit(row, lanes, place)` for each vector in the words that hold `rows` rows, with its
// part of the mask and its place within the word.
template <typename D, typename Visitor>
HWY_INLINE void ForEachVector(D d, const Mask& mask, size_t rows, Visitor visit) {
  for (size_t first = 0; first < rows; first += kWordRows) {
    const uint64_t word = mask.words[first / kWordRows];
    HWY_UNROLL(16)
    for (size_t i = 0; i < kWordRows; i += hn::MaxLanes(d)) {
      visit(first + i, LoadRows(d, word, i), i / hn::MaxLanes(d));
    }
  }
}

// Gathers the masks `test(row)` of the vectors in kRows rows from `first_row` into one word.
template <size_t kRows, typename D, typename Test>
HWY_INLINE uint64_t CollectBits(D d, size_t first_row, Test test) {
  uint64_t bits = 0;
#if HWY_TARGET == HWY_AVX2
  if constexpr (hn::MaxLanes(D()) == 8) {
    // Four masks narrow into one vector of bytes, in groups of four that are then put in order.
    const hn::ScalableTag<int32_t> words;
    const hn::ScalableTag<int16_t> halves;
    const hn::ScalableTag<int8_t> bytes;
    alignas(32) static constexpr int32_t kOrder[] = {0, 4, 1, 5, 2, 6, 3, 7};
    const auto pair = [&](size_t row) HWY_ATTR {
      return hn::ReorderDemote2To(halves, hn::BitCast(words, hn::VecFromMask(d, test(row))),
                                  hn::BitCast(words, hn::VecFromMask(d, test(row + 8))));
    };
    HWY_UNROLL(2)
    for (size_t i = 0; i < kRows; i += 32) {
      const auto mixed = hn::ReorderDemote2To(bytes, pair(first_row + i), pair(first_row + i + 16));
      const auto ordered =
          hn::TableLookupLanes(hn::BitCast(words, mixed), hn::SetTableIndices(words, kOrder));
      bits |= hn::BitsFromMask(bytes, hn::MaskFromVec(hn::BitCast(bytes, ordered))) << i;
    }
    return bits;
  }
#endif
  HWY_UNROLL(16)
  for (size_t i = 0; i < kRows; i += hn::MaxLanes(d)) {
    bits |= hn::BitsFromMask(d, test(first_row + i)) << i;
  }
  return bits;
}

}  // namespace drumlin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
