// Sums and extremes of the rows that a mask selects. Stateless.
//
// Each costs the same whatever the mask holds. No bit of the mask may be set from `rows` on.
#pragma once

#include "core/vector.h"

namespace drumlin {

// Exact, for kInt32 and kInt64. Quicker where the vector's bounds rule out a carry.
Int128 SumIntegers(const Vector& values, const Mask& mask, size_t rows);

double SumDoubles(const double* values, const Mask& mask, size_t rows);

struct Deviations {
  double sum;
  double sum_of_squares;
};
Deviations SumDeviations(const double* values, double origin, const Mask& mask, size_t rows);

// The least or greatest value of kInt32 or kInt64; of kDouble, its OrderedBits. At least one row
// must be selected.
int64_t FindExtreme(const Vector& values, bool greatest, const Mask& mask, size_t rows);

// For every row i of a kInt32 or kInt64 vector, adds 1 to pairs[offsets[i]] and its value to the
// next word, modulo 2^64.
void CountAndSumEach(const Vector& values, const uint32_t* offsets, size_t rows, uint64_t* pairs);

}  // namespace drumlin
