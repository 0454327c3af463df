#include "kernels/hash.h"

#define XXH_INLINE_ALL
#ifdef __SANITIZE_ADDRESS__
// Its forced inlining does not compile under the sanitized build's -Og.
#define XXH_NO_INLINE_HINTS 1
#endif
#include <xxhash.h>

namespace drumlin {

uint64_t HashValue(std::string_view value) { return XXH3_64bits(value.data(), value.size()); }

}  // namespace drumlin
