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
  hn::Vec<D> sums[] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
  ForEachVector(d, mask, rows, [&](size_t row, auto chosen, size_t place) HWY_ATTR {
    sums[place % 4] = hn::Add(sums[place % 4], hn::IfThenElseZero(chosen, load(row)));
  });
  return hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3]));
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
  const auto worst = hn::Set(d, hwy::LimitsMin<T>());
  hn::Vec<D> best[] = {worst, worst};
  ForEachVector(d, mask, rows, [&](size_t row, auto chosen, size_t place) HWY_ATTR {
    best[place % 2] = hn::Max(best[place % 2],
                              hn::IfThenElse(chosen, hn::Xor(load(row), hn::Set(d, flip)), worst));
  });
  return hn::ReduceMax(d, hn::Max(best[0], best[1])) ^ flip;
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

template <typename T>
HWY_INLINE void CountAndSumOf(const T* values, const uint32_t* offsets, size_t rows,
                              uint64_t* pairs) {
  size_t row = 0;
#if HWY_TARGET != HWY_SCALAR
  // One store for both words, since stores are what this loop waits for.
  const hn::FixedTag<int64_t, 2> d;
  const auto ones = hn::Set(d, 1);
  const auto add = [&](size_t offset, auto pair) HWY_ATTR {
    auto* words = reinterpret_cast<int64_t*>(pairs + offset);
    hn::StoreU(hn::Add(hn::LoadU(d, words), pair), d, words);
  };
  HWY_UNROLL(4)
  for (; row + 2 <= rows; row += 2) {
    const auto two = [&]() HWY_ATTR {
      const auto loaded = hn::LoadU(hn::Rebind<T, decltype(d)>(), values + row);
      if constexpr (sizeof(T) < sizeof(int64_t)) {
        return hn::PromoteTo(d, loaded);
      } else {
        return loaded;
      }
    }();
    add(offsets[row], hn::InterleaveLower(d, ones, two));
    add(offsets[row + 1], hn::InterleaveUpper(d, ones, two));
  }
#endif
  for (; row < rows; ++row) {
    ++pairs[offsets[row]];
    pairs[offsets[row] + 1] += values[row];
  }
}

void CountAndSumEach(const Vector& values, const uint32_t* offsets, size_t rows, uint64_t* pairs) {
  if (values.lane == Lane::kInt32) {
    CountAndSumOf(values.As<int32_t>(), offsets, rows, pairs);
  } else {
    CountAndSumOf(values.As<int64_t>(), offsets, rows, pairs);
  }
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

HWY_EXPORT(CountAndSumEach);
void CountAndSumEach(const Vector& values, const uint32_t* offsets, size_t rows, uint64_t* pairs) {
  HWY_DYNAMIC_DISPATCH(CountAndSumEach)(values, offsets, rows, pairs);
}

HWY_EXPORT(FindExtreme);
int64_t FindExtreme(const Vector& values, bool greatest, const Mask& mask, size_t rows) {
  return HWY_DYNAMIC_DISPATCH(FindExtreme)(values, greatest, mask, rows);
}

}  // namespace drumlin
#endif
