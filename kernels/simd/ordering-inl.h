// core/ordering.h for vectors. Included once for each target.
#if defined(DRUMLIN_KERNELS_SIMD_ORDERING_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DRUMLIN_KERNELS_SIMD_ORDERING_INL_H_
#undef DRUMLIN_KERNELS_SIMD_ORDERING_INL_H_
#else
#define DRUMLIN_KERNELS_SIMD_ORDERING_INL_H_
#endif

#include <hwy/highway.h>

#include <limits>

HWY_BEFORE_NAMESPACE();
namespace drumlin::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// `d` has lanes of int64_t.
template <typename D>
HWY_INLINE hn::Vec<D> LoadOrderedBits(D d, const double* values) {
  const hn::Rebind<double, D> doubles;
  const auto nan = hn::Set(doubles, std::numeric_limits<double>::quiet_NaN());
  const auto x = hn::LoadU(doubles, values);
  const auto bits =
      hn::BitCast(d, hn::IfThenElse(hn::IsNaN(x), nan, hn::Add(x, hn::Zero(doubles))));
  return hn::Xor(bits, hn::And(hn::BroadcastSignBit(bits), hn::Set(d, INT64_MAX)));
}

}  // namespace drumlin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
