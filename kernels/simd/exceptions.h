// Filters the doubles that a block stores apart from its codes. Stateless.
#pragma once

#include <span>

#include "core/mask.h"

namespace drumlin {

// Sets the bit of rows[i] if the OrderedBits of values[i] are in the closed range, and else resets
// it. There are at most kBlockRows, and `values` is padded as a Buffer is.
void OverruleByRange(std::span<const uint16_t> rows, const double* values, int64_t least,
                     int64_t greatest, Mask& mask);

}  // namespace drumlin
