#include "kernels/simd/widening.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/widening.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace drumlin::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Words = hn::CappedTag<int64_t, 8>;

HWY_INLINE auto LoadWords(const int32_t* in) {
  return hn::PromoteTo(Words(), hn::LoadU(hn::Rebind<int32_t, Words>(), in));
}
HWY_INLINE auto LoadWords(const int64_t* in) { return hn::LoadU(Words(), in); }

template <typename From>
HWY_INLINE void ExtendToPairs(const From* in, size_t count, int64_t* out) {
  for (size_t i = 0; i < count; i += hn::Lanes(Words())) {
    const auto low = LoadWords(in + i);
    hn::StoreInterleaved2(low, hn::BroadcastSignBit(low), Words(), out + 2 * i);
  }
}

void Extend32To64(const int32_t* in, size_t count, int64_t* out) {
  for (size_t i = 0; i < count; i += hn::Lanes(Words())) {
    hn::StoreU(LoadWords(in + i), Words(), out + i);
  }
}
void Extend32To128(const int32_t* in, size_t count, int64_t* out) { ExtendToPairs(in, count, out); }
void Extend64To128(const int64_t* in, size_t count, int64_t* out) { ExtendToPairs(in, count, out); }

}  // namespace drumlin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace drumlin {

HWY_EXPORT(Extend32To64);
void SignExtend(const int32_t* in, size_t count, int64_t* out) {
  HWY_DYNAMIC_DISPATCH(Extend32To64)(in, count, out);
}

HWY_EXPORT(Extend32To128);
void SignExtend(const int32_t* in, size_t count, Int128* out) {
  HWY_DYNAMIC_DISPATCH(Extend32To128)(in, count, reinterpret_cast<int64_t*>(out));
}

HWY_EXPORT(Extend64To128);
void SignExtend(const int64_t* in, size_t count, Int128* out) {
  HWY_DYNAMIC_DISPATCH(Extend64To128)(in, count, reinterpret_cast<int64_t*>(out));
}

}  // namespace drumlin
#endif
