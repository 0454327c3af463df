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
// Highway's conversions between bits and lanes take four operations a vector here, which is more
// than most kernels do with the vector.
alignas(32) inline constexpr auto kBitOfLane = [] {
  std::array<uint32_t, 32> bits{};
  for (size_t lane = 0; lane < bits.size(); ++lane) bits[lane] = uint32_t{1} << lane;
  return bits;
}();
alignas(32) inline constexpr auto kLanesOfNibble = [] {
  std::array<int64_t, 64> lanes{};
  for (size_t i = 0; i < lanes.size(); ++i) lanes[i] = (i / 4 >> i % 4 & 1) != 0 ? -1 : 0;
  return lanes;
}();
#endif

// The bits of the vector of rows that starts at `row`.
template <typename D>
HWY_INLINE hn::Mask<D> LoadRows(D d, const Mask& mask, size_t row) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(mask.words.data());
#if HWY_TARGET == HWY_AVX2
  if constexpr (hn::MaxLanes(D()) == 4) {
    const hn::RebindToSigned<D> words;
    const size_t nibble = bytes[row / 8] >> (row % 8) & 15;
    return hn::RebindMask(d, hn::MaskFromVec(hn::Load(words, &kLanesOfNibble[4 * nibble])));
  } else {
    const hn::RebindToUnsigned<D> words;
    uint32_t bits = 0;
    std::memcpy(&bits, bytes + row / 32 * 4, sizeof(bits));
    return hn::RebindMask(
        d, hn::TestBit(hn::Set(words, bits), hn::Load(words, &kBitOfLane[row % 32])));
  }
#else
  if constexpr (hn::MaxLanes(D()) >= 8) {
    return hn::LoadMaskBits(d, bytes + row / 8);
  } else {
    const uint8_t shifted[8] = {static_cast<uint8_t>(bytes[row / 8] >> (row % 8))};
    return hn::LoadMaskBits(d, shifted);
  }
#endif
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
