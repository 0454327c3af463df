// Element-wise arithmetic and conversion. Stateless.
//
// Each runs over `rows` rounded up to a multiple of 64, at a few cycles a vector. Integers wrap:
// the caller proves from bounds that the rows that matter do not.
#pragma once

#include "core/vector.h"

namespace drumlin {

enum class ArithmeticOp : uint8_t { kAdd, kSubtract, kMultiply, kDivide };

// In kInt32, kInt64 or kDouble; kDivide only in kDouble. `out` may be an input.
void Calculate(ArithmeticOp op, Lane lane, const void* a, const void* b, size_t rows, void* out);

void MultiplyWidening(const int32_t* a, const int32_t* b, size_t rows, int64_t* out);

// out[i] = sum[i] + (in[i] - origin) * factor, where `in` is kInt32 or kInt64 and a null `sum`
// stands for zeros. `out` may be `sum`. This builds keys from fields, and values from codes.
void AddScaled(const uint32_t* sum, const Vector& in, int64_t origin, uint32_t factor, size_t rows,
               uint32_t* out);
void AddScaled(const uint64_t* sum, const Vector& in, int64_t origin, uint64_t factor, size_t rows,
               uint64_t* out);

// Turns kInt32 keys into the offsets of their states, where rows take turns among `copies` arrays:
// out[i] = (keys[i] - origin + copy * slots) * words. `copies` is 1, 2 or 4, and `out` may be the
// keys. False if a key of the first `rows` is not among the `slots` from `origin` on.
bool SlotOffsets(const int32_t* keys, int64_t origin, uint32_t slots, uint32_t words,
                 uint32_t copies, size_t rows, uint32_t* out);

// out[i] = base + step * (high[i] * 2^32 + low[i]), where a null `high` stands for zeros.
void JoinPlanes(const uint32_t* low, const uint32_t* high, uint64_t base, uint64_t step,
                size_t rows, uint64_t* out);

// Quotients works in doubles, which is exact for dividends and divisors below this.
inline constexpr int64_t kQuotientLimit = int64_t{1} << 50;

// out[i] = (in[i] - origin) / divisor, where `in` is kInt32 or kInt64. It is right for each row
// whose difference is in [0, kQuotientLimit) and whose quotient fits 31 bits.
void Quotients(const Vector& in, int64_t origin, int64_t divisor, size_t rows, uint32_t* out);

// out[i] = double(in[i]) / divisor, where `in` is kInt32 or kInt64 and `divisor` a power of ten.
void DivideAsDouble(const Vector& in, double divisor, size_t rows, double* out);

}  // namespace drumlin
