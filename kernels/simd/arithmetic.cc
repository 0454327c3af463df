#include "kernels/simd/arithmetic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/arithmetic.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace drumlin::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Stores `compute(row)` for each vector of rows.
template <typename D, typename Compute>
HWY_INLINE void Generate(D d, size_t rows, hn::TFromD<D>* out, Compute compute) {
  HWY_UNROLL(4)
  for (size_t i = 0; i < rows; i += hn::Lanes(d)) hn::StoreU(compute(i), d, out + i);
}

template <typename T>
HWY_INLINE void CalculateIn(ArithmeticOp op, const void* a, const void* b, size_t rows, void* out) {
  const hn::ScalableTag<T> d;
  const auto run = [&](auto combine) HWY_ATTR {
    Generate(d, rows, static_cast<T*>(out), [&](size_t i) HWY_ATTR {
      return combine(hn::LoadU(d, static_cast<const T*>(a) + i),
                     hn::LoadU(d, static_cast<const T*>(b) + i));
    });
  };
  if (op == ArithmeticOp::kAdd) {
    run([](auto x, auto y) HWY_ATTR { return hn::Add(x, y); });
  } else if (op == ArithmeticOp::kSubtract) {
    run([](auto x, auto y) HWY_ATTR { return hn::Sub(x, y); });
  } else if (op == ArithmeticOp::kMultiply) {
    run([](auto x, auto y) HWY_ATTR { return hn::Mul(x, y); });
  } else if constexpr (hwy::IsFloat<T>()) {
    run([](auto x, auto y) HWY_ATTR { return hn::Div(x, y); });
  }
}

void Calculate(ArithmeticOp op, Lane lane, const void* a, const void* b, size_t rows, void* out) {
  if (lane == Lane::kInt32) {
    CalculateIn<uint32_t>(op, a, b, rows, out);
  } else if (lane == Lane::kInt64) {
    CalculateIn<uint64_t>(op, a, b, rows, out);
  } else {
    CalculateIn<double>(op, a, b, rows, out);
  }
}

void MultiplyWidening(const int32_t* a, const int32_t* b, size_t rows, int64_t* out) {
  const hn::ScalableTag<int64_t> d;
  const hn::Rebind<int32_t, decltype(d)> narrow;
  Generate(d, rows, out, [&](size_t i) HWY_ATTR {
    const auto x = hn::PromoteTo(d, hn::LoadU(narrow, a + i));
    const auto y = hn::PromoteTo(d, hn::LoadU(narrow, b + i));
#if HWY_TARGET == HWY_SCALAR
    return hn::Mul(x, y);
#else
    const hn::Repartition<int32_t, decltype(d)> halves;
    return hn::MulEven(hn::BitCast(halves, x), hn::BitCast(halves, y));
#endif
  });
}

// Signed integers of any width as the unsigned lanes of `d`, modulo their size.
template <typename D, typename From>
HWY_INLINE hn::Vec<D> LoadAs(D d, const From* in) {
  const hn::Rebind<From, D> from;
  if constexpr (sizeof(From) < sizeof(hn::TFromD<D>)) {
    return hn::BitCast(d, hn::PromoteTo(hn::RebindToSigned<D>(), hn::LoadU(from, in)));
  } else if constexpr (sizeof(From) > sizeof(hn::TFromD<D>)) {
    return hn::TruncateTo(d, hn::BitCast(hn::Rebind<uint64_t, D>(), hn::LoadU(from, in)));
  } else {
    return hn::BitCast(d, hn::LoadU(from, in));
  }
}

template <typename To, typename From>
HWY_INLINE void AddScaledFrom(const To* sum, const From* in, To origin, To factor, size_t rows,
                              To* out) {
  using Wider = hwy::If<(sizeof(From) > sizeof(To)), From, To>;
  const hn::Rebind<To, hn::ScalableTag<Wider>> d;
  const auto field = [&](size_t i)
                         HWY_ATTR { return hn::Sub(LoadAs(d, in + i), hn::Set(d, origin)); };
  if (sum == nullptr && factor == 1) {
    Generate(d, rows, out, field);
    return;
  }
  if (sum == nullptr) {
    Generate(d, rows, out,
             [&](size_t i) HWY_ATTR { return hn::Mul(field(i), hn::Set(d, factor)); });
    return;
  }
  Generate(d, rows, out, [&](size_t i) HWY_ATTR {
    return hn::MulAdd(field(i), hn::Set(d, factor), hn::LoadU(d, sum + i));
  });
}

template <typename To>
HWY_INLINE void AddScaledTo(const To* sum, const Vector& in, To origin, To factor, size_t rows,
                            To* out) {
  if (in.lane == Lane::kInt32) {
    AddScaledFrom(sum, in.As<int32_t>(), origin, factor, rows, out);
  } else {
    AddScaledFrom(sum, in.As<int64_t>(), origin, factor, rows, out);
  }
}

void AddScaled32(const uint32_t* sum, const Vector& in, int64_t origin, uint32_t factor,
                 size_t rows, uint32_t* out) {
  AddScaledTo<uint32_t>(sum, in, origin, factor, rows, out);
}

void AddScaled64(const uint64_t* sum, const Vector& in, int64_t origin, uint64_t factor,
                 size_t rows, uint64_t* out) {
  AddScaledTo<uint64_t>(sum, in, origin, factor, rows, out);
}

bool SlotOffsets(const int32_t* keys, int64_t origin, uint32_t slots, uint32_t words,
                 uint32_t copies, size_t rows, uint32_t* out) {
  const hn::ScalableTag<uint32_t> d;
  const auto starts =
      hn::Mul(hn::And(hn::Iota(d, 0), hn::Set(d, copies - 1)), hn::Set(d, slots * words));
  const auto origins = hn::Set(d, static_cast<uint32_t>(origin));
  const auto sizes = hn::Set(d, words);
  auto greatest = hn::Zero(d);
  const auto store = [&](size_t i, auto slot) HWY_ATTR {
    greatest = hn::Max(greatest, slot);
    hn::StoreU(hn::MulAdd(slot, sizes, starts), d, out + i);
  };
  size_t i = 0;
  HWY_UNROLL(4)
  for (; i + hn::Lanes(d) <= rows; i += hn::Lanes(d))
    store(i, hn::Sub(LoadAs(d, keys + i), origins));
  if (i < rows) {
    store(i, hn::IfThenElseZero(hn::FirstN(d, rows - i), hn::Sub(LoadAs(d, keys + i), origins)));
  }
  return hn::ReduceMax(d, greatest) < slots;
}

void JoinPlanes(const uint32_t* low, const uint32_t* high, uint64_t base, uint64_t step,
                size_t rows, uint64_t* out) {
  const hn::ScalableTag<uint64_t> d;
  const hn::Rebind<uint32_t, decltype(d)> narrow;
  const auto run = [&](auto code) HWY_ATTR {
    const auto bases = hn::Set(d, base);
    const auto steps = hn::Set(d, step);
    if (step == 1) {
      Generate(d, rows, out, [&](size_t i) HWY_ATTR { return hn::Add(code(i), bases); });
    } else {
      Generate(d, rows, out, [&](size_t i) HWY_ATTR { return hn::MulAdd(code(i), steps, bases); });
    }
  };
  const auto low_part = [&](size_t i)
                            HWY_ATTR { return hn::PromoteTo(d, hn::LoadU(narrow, low + i)); };
  if (high == nullptr) return run(low_part);
  run([&](size_t i) HWY_ATTR {
    return hn::Or(low_part(i), hn::ShiftLeft<32>(hn::PromoteTo(d, hn::LoadU(narrow, high + i))));
  });
}

template <typename From>
HWY_INLINE void QuotientsFrom(const From* in, int64_t origin, double divisor, size_t rows,
                              uint32_t* out) {
  const hn::ScalableTag<double> d;
  const hn::RebindToUnsigned<decltype(d)> words;
  const hn::Rebind<uint32_t, decltype(d)> narrow;
  // Near this, a double's last bit is worth 1, so its low bits are an integer's.
  constexpr double kWhole = 0x1.8p52;
  const auto to_double = hn::Set(words, std::bit_cast<uint64_t>(kWhole) - origin);
  // The middle of each quotient's dividends becomes a multiple, so rounding to nearest is right.
  const auto middle = hn::Set(d, (divisor - 1) / 2);
  const auto inverse = hn::Set(d, 1 / divisor);
  const auto whole = hn::Set(d, kWhole);
  Generate(narrow, rows, out, [&](size_t i) HWY_ATTR {
    const auto x = hn::Sub(hn::BitCast(d, hn::Add(LoadAs(words, in + i), to_double)), whole);
    return hn::TruncateTo(narrow,
                          hn::BitCast(words, hn::MulAdd(hn::Sub(x, middle), inverse, whole)));
  });
}

void Quotients(const Vector& in, int64_t origin, int64_t divisor, size_t rows, uint32_t* out) {
  if (in.lane == Lane::kInt32) {
    QuotientsFrom(in.As<int32_t>(), origin, static_cast<double>(divisor), rows, out);
  } else {
    QuotientsFrom(in.As<int64_t>(), origin, static_cast<double>(divisor), rows, out);
  }
}

void DivideAsDouble(const Vector& in, double divisor, size_t rows, double* out) {
  const hn::ScalableTag<double> d;
  const auto run = [&](auto load) HWY_ATTR {
    Generate(d, rows, out, [&](size_t i) HWY_ATTR {
      return divisor == 1 ? load(i) : hn::Div(load(i), hn::Set(d, divisor));
    });
  };
  if (in.lane == Lane::kInt32) {
    const hn::Rebind<int32_t, decltype(d)> from;
    const auto* values = in.As<int32_t>();
    const auto load = [&](size_t i)
                          HWY_ATTR { return hn::PromoteTo(d, hn::LoadU(from, values + i)); };
    // A product, corrected by its exact remainder, errs by under 2^-50 of its last bit before it is
    // rounded. A small integer over 10^k is at least 1 / (2 * 5^k) of that bit from any tie.
    constexpr double kLargestMultipliedDivisor = 1e18;
    if (!HWY_NATIVE_FMA || divisor == 1 || divisor > kLargestMultipliedDivisor) return run(load);
    const auto divisors = hn::Set(d, divisor);
    const auto inverse = hn::Set(d, 1 / divisor);
    Generate(d, rows, out, [&](size_t i) HWY_ATTR {
      const auto x = load(i);
      const auto near = hn::Mul(x, inverse);
      return hn::MulAdd(hn::NegMulAdd(near, divisors, x), inverse, near);
    });
  } else {
    const hn::Rebind<int64_t, decltype(d)> from;
    const auto* values = in.As<int64_t>();
    run([&](size_t i) HWY_ATTR { return hn::ConvertTo(d, hn::LoadU(from, values + i)); });
  }
}

}  // namespace drumlin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace drumlin {

HWY_EXPORT(Calculate);
void Calculate(ArithmeticOp op, Lane lane, const void* a, const void* b, size_t rows, void* out) {
  HWY_DYNAMIC_DISPATCH(Calculate)(op, lane, a, b, rows, out);
}

HWY_EXPORT(MultiplyWidening);
void MultiplyWidening(const int32_t* a, const int32_t* b, size_t rows, int64_t* out) {
  HWY_DYNAMIC_DISPATCH(MultiplyWidening)(a, b, rows, out);
}

HWY_EXPORT(AddScaled32);
void AddScaled(const uint32_t* sum, const Vector& in, int64_t origin, uint32_t factor, size_t rows,
               uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(AddScaled32)(sum, in, origin, factor, rows, out);
}

HWY_EXPORT(AddScaled64);
void AddScaled(const uint64_t* sum, const Vector& in, int64_t origin, uint64_t factor, size_t rows,
               uint64_t* out) {
  HWY_DYNAMIC_DISPATCH(AddScaled64)(sum, in, origin, factor, rows, out);
}

HWY_EXPORT(SlotOffsets);
bool SlotOffsets(const int32_t* keys, int64_t origin, uint32_t slots, uint32_t words,
                 uint32_t copies, size_t rows, uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(SlotOffsets)(keys, origin, slots, words, copies, rows, out);
}

HWY_EXPORT(JoinPlanes);
void JoinPlanes(const uint32_t* low, const uint32_t* high, uint64_t base, uint64_t step,
                size_t rows, uint64_t* out) {
  HWY_DYNAMIC_DISPATCH(JoinPlanes)(low, high, base, step, rows, out);
}

HWY_EXPORT(Quotients);
void Quotients(const Vector& in, int64_t origin, int64_t divisor, size_t rows, uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(Quotients)(in, origin, divisor, rows, out);
}

HWY_EXPORT(DivideAsDouble);
void DivideAsDouble(const Vector& in, double divisor, size_t rows, double* out) {
  HWY_DYNAMIC_DISPATCH(DivideAsDouble)(in, divisor, rows, out);
}

}  // namespace drumlin
#endif
