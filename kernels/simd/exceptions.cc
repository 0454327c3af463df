#include "kernels/simd/exceptions.h"

#include "core/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/exceptions.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/simd/masks-inl.h"
#include "kernels/simd/ordering-inl.h"

HWY_BEFORE_NAMESPACE();
namespace drumlin::HWY_NAMESPACE {

void OverruleByRange(std::span<const uint16_t> rows, const double* values, int64_t least,
                     int64_t greatest, Mask& mask) {
  if (rows.empty()) return;
  constexpr size_t kPrefetchValues = 512;
  constexpr uint8_t kFails = 1;
  constexpr uint8_t kPasses = 2;
  const hn::ScalableTag<int64_t> d;
  HWY_ALIGN int64_t verdicts[kBlockRows];
  for (size_t i = 0; i < rows.size(); i += hn::Lanes(d)) {
    PrefetchAhead(values + i, kPrefetchValues * sizeof(*values));
    const auto bits = LoadOrderedBits(d, values + i);
    const auto fails = hn::Or(hn::Lt(bits, hn::Set(d, least)), hn::Gt(bits, hn::Set(d, greatest)));
    hn::Store(hn::IfThenElse(fails, hn::Set(d, kFails), hn::Set(d, kPasses)), d, verdicts + i);
  }
  // A byte for each row, so that no store waits for the one before.
  HWY_ALIGN uint8_t by_row[kBlockRows] = {};
  HWY_UNROLL(4)
  for (size_t i = 0; i < rows.size(); ++i) by_row[rows[i]] = static_cast<uint8_t>(verdicts[i]);
  const hn::ScalableTag<uint8_t> bytes;
  for (size_t word = 0; word < Mask::kWords; ++word) {
    const auto rows_with = [&](uint8_t verdict) HWY_ATTR {
      return CollectBits<kWordRows>(bytes, word * kWordRows, [&](size_t row) HWY_ATTR {
        return hn::Eq(hn::Load(bytes, by_row + row), hn::Set(bytes, verdict));
      });
    };
    mask.words[word] = (mask.words[word] & ~rows_with(kFails)) | rows_with(kPasses);
  }
}

}  // namespace drumlin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace drumlin {

HWY_EXPORT(OverruleByRange);
void OverruleByRange(std::span<const uint16_t> rows, const double* values, int64_t least,
                     int64_t greatest, Mask& mask) {
  HWY_DYNAMIC_DISPATCH(OverruleByRange)(rows, values, least, greatest, mask);
}

}  // namespace drumlin
#endif
