#include "kernels/simd/picking.h"

#include "core/prefetch.h"
#include "kernels/simd/packing.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/picking.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace drumlin::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void PickPacked(const PackedBlocks& blocks, std::span<const uint32_t> rows, uint32_t base,
                uint32_t step, uint32_t* out) {
  const hn::CappedTag<uint32_t, 8> d;
  const hn::RebindToSigned<decltype(d)> indices;
  const auto lane_bits = hn::Set(d, kPackedLanes - 1);
  for (size_t i = 0; i < rows.size();) {
    const uint32_t block = rows[i] / kBlockRows;
    const uint32_t width = blocks.starts[block + 1] - blocks.starts[block];
    const uint32_t* words = blocks.words + blocks.starts[block] * kPackedLanes;
    for (size_t word = 0; word < width * kPackedLanes; word += kPackedLanes) {
      PrefetchAhead(words + word, kPrefetchedWords * sizeof(*words));
      PrefetchAhead(words + word, (kPrefetchedWords + kPackedLanes / 2) * sizeof(*words));
    }
    const auto kept_bits = hn::Set(d, static_cast<uint32_t>((uint64_t{1} << width) - 1));
    const auto first_value = hn::Set(d, base + step * blocks.bounds[2 * block]);
    // Lanes that hold a later block's rows get arbitrary values, and are done again with it.
    for (size_t done = hn::Lanes(d); done == hn::Lanes(d) && i < rows.size(); i += done) {
      const size_t left = rows.size() - i;
      const bool is_whole = left >= hn::Lanes(d);
      const auto row = is_whole ? hn::LoadU(d, &rows[i])
                                : hn::LoadNOr(hn::Set(d, UINT32_MAX), d, &rows[i], left);
      done = hn::CountTrue(d, hn::Eq(hn::ShiftRight<10>(row), hn::Set(d, block)));
      const auto bit = hn::Mul(hn::And(hn::ShiftRight<5>(row), lane_bits), hn::Set(d, width));
      const auto word =
          hn::BitCast(indices, hn::Or(hn::AndNot(lane_bits, bit), hn::And(row, lane_bits)));
      const auto shift = hn::And(bit, lane_bits);
      auto value = hn::Shr(hn::GatherIndex(d, words, word), shift);
      if ((width & (width - 1)) != 0) {
        const auto next = hn::GatherIndex(d, words + kPackedLanes, word);
        value = hn::Or(value, hn::Shl(hn::Add(next, next), hn::Xor(shift, lane_bits)));
      }
      value = hn::MulAdd(hn::And(value, kept_bits), hn::Set(d, step), first_value);
      is_whole ? hn::StoreU(value, d, out + i) : hn::StoreN(value, d, out + i, left);
    }
  }
}

}  // namespace drumlin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace drumlin {

static_assert(kBlockRows == 1 << 10 && kPackedLanes == 1 << 5, "the shifts above");

HWY_EXPORT(PickPacked);
void PickPacked(const PackedBlocks& blocks, std::span<const uint32_t> rows, uint32_t base,
                uint32_t step, uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(PickPacked)(blocks, rows, base, step, out);
}

}  // namespace drumlin
#endif
