#include "kernels/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace drumlin {

uint64_t HashValue(std::string_view value) { return XXH3_64bits(value.data(), value.size()); }

}  // namespace drumlin
