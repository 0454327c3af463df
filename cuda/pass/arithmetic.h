// The instructions that combine two values, for a few rows in registers.
#pragma once

#include <type_traits>

#include "cuda/pass/sink.h"

namespace drumlin::gpu::DRUMLIN_SYSTEM {

template <typename Word>
using SignedOf = std::conditional_t<sizeof(Word) == 8, int64_t, Int128>;

DRUMLIN_INLINE bool IsNegative(UInt128 value) { return static_cast<Int128>(value) < 0; }

DRUMLIN_INLINE bool ProductOverflows(UInt128 a, UInt128 b) {
  const UInt128 limit = (UInt128{1} << 127) - (IsNegative(a ^ b) ? 0 : 1);
  const UInt128 x = IsNegative(a) ? -a : a;
  const UInt128 y = IsNegative(b) ? -b : b;
  const UInt128 large = x > y ? x : y;
  const UInt128 small = x > y ? y : x;
  if (small >> 64 != 0) return true;
  const UInt128 lower = UInt128{static_cast<uint64_t>(large)} * static_cast<uint64_t>(small);
  const UInt128 upper = (large >> 64) * static_cast<uint64_t>(small) + (lower >> 64);
  return upper >> 64 != 0 || x * y > limit;
}

template <typename Word, int kRows, typename Function>
DRUMLIN_INLINE void Map(Word (&a)[kRows], const Word (&b)[kRows], const Function& function) {
  DRUMLIN_UNROLL
  for (int i = 0; i < kRows; ++i) a[i] = function(a[i], b[i]);
}

template <typename Word, int kRows, typename Function>
DRUMLIN_INLINE void MapDoubles(Word (&a)[kRows], const Word (&b)[kRows], const Function& function) {
  Map(a, b, [&](Word x, Word y) { return FromDouble<Word>(function(AsDouble(x), AsDouble(y))); });
}

template <typename Word, int kRows, typename Test>
DRUMLIN_INLINE uint32_t Where(const Word (&a)[kRows], const Word (&b)[kRows], const Test& test) {
  uint32_t rows = 0;
  DRUMLIN_UNROLL
  for (int i = 0; i < kRows; ++i) {
    if (test(a[i], b[i])) rows |= 1U << i;
  }
  return rows;
}

// kToDouble or kOrder.
template <typename Word, int kRows>
DRUMLIN_INLINE void Convert(Opcode op, Word (&a)[kRows]) {
  if (op == Opcode::kOrder) {
    return Map(a, a, [](Word x, Word) { return Extend<Word>(OrderOf(AsDouble(x))); });
  }
  Map(a, a,
      [](Word x, Word) { return FromDouble<Word>(static_cast<double>(static_cast<int64_t>(x))); });
}

// From kCopy to kDivideDouble.
template <typename Word, int kRows>
DRUMLIN_INLINE void Combine(Opcode op, const uint64_t* constant, Word (&a)[kRows],
                            const Word (&b)[kRows]) {
  switch (op) {
    case Opcode::kAdd:
      return Map(a, b, [](Word x, Word y) { return x + y; });
    case Opcode::kSubtract:
      return Map(a, b, [](Word x, Word y) { return x - y; });
    case Opcode::kSubtractFrom:
      return Map(a, b, [](Word x, Word y) { return y - x; });
    case Opcode::kMultiply32:
      return Map(a, b, [](Word x, Word y) {
        return Extend<Word>(int64_t{static_cast<int32_t>(x)} * static_cast<int32_t>(y));
      });
    case Opcode::kMultiply64:
      return Map(a, b, [](Word x, Word y) {
        return Extend<Word>(static_cast<uint64_t>(x) * static_cast<uint64_t>(y));
      });
    case Opcode::kMultiply128:
      return Map(a, b, [](Word x, Word y) { return x * y; });
    case Opcode::kAddMultiple:
      return Map(a, b, [factor = Read(constant)](Word x, Word y) {
        return Extend<Word>(static_cast<uint64_t>(x) + static_cast<uint64_t>(y) * factor);
      });
    case Opcode::kXor:
      return Map(a, b, [](Word x, Word y) { return x ^ y; });
    case Opcode::kAddDouble:
      return MapDoubles(a, b, [](double x, double y) { return x + y; });
    case Opcode::kSubtractDouble:
      return MapDoubles(a, b, [](double x, double y) { return x - y; });
    case Opcode::kMultiplyDouble:
      return MapDoubles(a, b, [](double x, double y) { return Product(x, y); });
    case Opcode::kDivideDouble:
      return MapDoubles(a, b, [](double x, double y) { return x / y; });
    default:
      return Map(a, b, [](Word, Word y) { return y; });
  }
}

// From kLess to kMultiplyOverflows.
template <typename Word, int kRows>
DRUMLIN_INLINE uint32_t Test(Opcode op, const Word (&a)[kRows], const Word (&b)[kRows]) {
  using Signed = SignedOf<Word>;
  if constexpr (sizeof(Word) == sizeof(UInt128)) {
    if (op == Opcode::kAddOverflows) {
      return Where(a, b, [](Word x, Word y) { return IsNegative(~(x ^ y) & (x ^ (x + y))); });
    }
    if (op == Opcode::kSubtractOverflows) {
      return Where(a, b, [](Word x, Word y) { return IsNegative((x ^ y) & (x ^ (x - y))); });
    }
    if (op == Opcode::kMultiplyOverflows) {
      return Where(a, b, [](Word x, Word y) { return ProductOverflows(x, y); });
    }
  }
  if (op == Opcode::kLess) return Where(a, b, [](Signed x, Signed y) { return x < y; });
  if (op == Opcode::kGreater) return Where(a, b, [](Signed x, Signed y) { return x > y; });
  return Where(a, b, [](Word x, Word y) { return x == y; });
}

}  // namespace drumlin::gpu::DRUMLIN_SYSTEM
