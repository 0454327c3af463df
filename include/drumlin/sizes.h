// Sizes as people write them, in options and in SQL. Stateless.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "drumlin/export.h"

namespace drumlin {

// The bytes of "1500000", "1.5MB" or "4 GiB", in any case. KB to TB are powers of 1,000; KiB to
// TiB, and the bare letters K to T, are powers of 1,024. Nothing for other text, or for no bytes.
DRUMLIN_API std::optional<uint64_t> ParseSize(std::string_view text);

}  // namespace drumlin
