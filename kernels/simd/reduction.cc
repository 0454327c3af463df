#include "kernels/simd/reduction.h"

#include "core/ordering.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/reduction.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/simd/masks-inl.h"
#include "kernels/simd/ordering-inl.h"

HWY_BEFORE_NAMESPACE();
namespace drumlin::HWY_NAMESPACE {

// Sums `load(row)` over the selected rows, in each lane. Four sums hide the latency of each
// addition.
template <typename D, typename Load>
HWY_INLINE hn::Vec<D> SumWhere(D d, const Mask& mask, size_t rows, Load load) {
  const size_t lanes = hn::Lanes(d);
  const auto add = [&](hn::Vec<D> sum, size_t row) HWY_ATTR {
    return hn::Add(sum, hn::IfThenElseZero(LoadRows(d, mask, row), load(row)));
  };
  auto a = hn::Zero(d);
  auto b = a;
  auto c = a;
  auto e = a;
  for (size_t word = 0; word * kWordRows < rows; ++word) {
    HWY_UNROLL(4)
    for (size_t i = 0; i < kWordRows; i += 4 * lanes) {
      a = add(a, word * kWordRows + i);
      b = add(b, word * kWordRows + i + lanes);
      c = add(c, word * kWordRows + i + 2 * lanes);
      e = add(e, word * kWordRows + i + 3 * lanes);
    }
  }
  return hn::Add(hn::Add(a, b), hn::Add(c, e));
}

template <typename T>
HWY_INLINE Int128 SumOf(const Vector& values, const Mask& mask, size_t rows) {
  constexpr int kHalf = 4 * sizeof(T);
  const hn::ScalableTag<T> d;
  const T* in = values.As<T>();
  const auto load = [&](size_t i) HWY_ATTR { return hn::LoadU(d, in + i); };
  const auto wrapped = SumWhere(d, mask, rows, load);
  // Each lane adds up this many values.
  constexpr auto kAddends = static_cast<int64_t>(kBlockRows / hn::MaxLanes(d));
  constexpr int64_t kSafe = hwy::LimitsMax<T>() / kAddends;
  const auto high = values.min >= -kSafe && values.max <= kSafe
                        ? hn::ShiftRight<kHalf>(wrapped)
                        : SumWhere(d, mask, rows, [&](size_t i) HWY_ATTR {
                            return hn::ShiftRight<kHalf>(load(i));
                          });
  // Neither the high halves' sum nor the low halves' can carry, and the wrapped sum gives the
  // second from the first.
  const auto low = hn::Sub(wrapped, hn::ShiftLeft<kHalf>(high));
  return Int128{hn::ReduceSum(d, high)} * (Int128{1} << kHalf) + hn::ReduceSum(d, low);
}

Int128 SumIntegers(const Vector& values, const Mask& mask, size_t rows) {
  return values.lane == Lane::kInt32 ? SumOf<int32_t>(values, mask, rows)
                                     : SumOf<int64_t>(values, mask, rows);
}

double SumDoubles(const double* values, const Mask& mask, size_t rows) {
  const hn::ScalableTag<double> d;
  return hn::ReduceSum(
      d, SumWhere(d, mask, rows, [&](size_t i) HWY_ATTR { return hn::LoadU(d, values + i); }));
}

Deviations SumDeviations(const double* values, double origin, const Mask& mask, size_t rows) {
  const hn::ScalableTag<double> d;
  const auto deviation = [&](size_t i) HWY_ATTR {
    return hn::Sub(hn::LoadU(d, values + i), hn::Set(d, origin));
  };
  const auto square = [&](size_t i) HWY_ATTR { return hn::Mul(deviation(i), deviation(i)); };
  return {hn::ReduceSum(d, SumWhere(d, mask, rows, deviation)),
          hn::ReduceSum(d, SumWhere(d, mask, rows, square))};
}

// Inverting every bit reverses the order, so one loop finds both extremes.
template <typename D, typename Load>
HWY_INLINE int64_t ExtremeOf(D d, bool greatest, const Mask& mask, size_t rows, Load load) {
  using T = hn::TFromD<D>;
  const T flip = greatest ? 0 : -1;
  const auto best_of = [&](hn::Vec<D> best, size_t row) HWY_ATTR {
    return hn::Max(best,
                   hn::IfThenElse(LoadRows(d, mask, row), hn::Xor(load(row), hn::Set(d, flip)),
                                  hn::Set(d, hwy::LimitsMin<T>())));
  };
  auto a = hn::Set(d, hwy::LimitsMin<T>());
  auto b = a;
  for (size_t half_word = 0; half_word * 32 < rows; ++half_word) {
    HWY_UNROLL(4)
    for (size_t i = 0; i < 32; i += 2 * hn::Lanes(d)) {
      a = best_of(a, half_word * 32 + i);
      b = best_of(b, half_word * 32 + i + hn::Lanes(d));
    }
  }
  return hn::ReduceMax(d, hn::Max(a, b)) ^ flip;
}

int64_t FindExtreme(const Vector& values, bool greatest, const Mask& mask, size_t rows) {
  if (values.lane == Lane::kInt32) {
    const hn::ScalableTag<int32_t> d;
    return ExtremeOf(d, greatest, mask, rows,
                     [&](size_t i) HWY_ATTR { return hn::LoadU(d, values.As<int32_t>() + i); });
  }
  const hn::ScalableTag<int64_t> d;
  if (values.lane == Lane::kInt64) {
    return ExtremeOf(d, greatest, mask, rows,
                     [&](size_t i) HWY_ATTR { return hn::LoadU(d, values.As<int64_t>() + i); });
  }
  return ExtremeOf(d, greatest, mask, rows,
                   [&](size_t i) HWY_ATTR { return LoadOrderedBits(d, values.As<double>() + i); });
}

}  // namespace drumlin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace drumlin {

HWY_EXPORT(SumIntegers);
Int128 SumIntegers(const Vector& values, const Mask& mask, size_t rows) {
  return HWY_DYNAMIC_DISPATCH(SumIntegers)(values, mask, rows);
}

HWY_EXPORT(SumDoubles);
double SumDoubles(const double* values, const Mask& mask, size_t rows) {
  return HWY_DYNAMIC_DISPATCH(SumDoubles)(values, mask, rows);
}

HWY_EXPORT(SumDeviations);
Deviations SumDeviations(const double* values, double origin, const Mask& mask, size_t rows) {
  return HWY_DYNAMIC_DISPATCH(SumDeviations)(values, origin, mask, rows);
}

HWY_EXPORT(FindExtreme);
int64_t FindExtreme(const Vector& values, bool greatest, const Mask& mask, size_t rows) {
  return HWY_DYNAMIC_DISPATCH(FindExtreme)(values, greatest, mask, rows);
}

}  // namespace drumlin
#endif
