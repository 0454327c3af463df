// Sign-extends integers to wider lanes. Stateless.
// Each reads and writes up to 7 values past `count`.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/int128.h"

namespace drumlin {

void SignExtend(const int32_t* in, size_t count, int64_t* out);
void SignExtend(const int32_t* in, size_t count, Int128* out);
void SignExtend(const int64_t* in, size_t count, Int128* out);

}  // namespace drumlin
