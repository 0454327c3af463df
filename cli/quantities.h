// Counts, sizes and times as people read and write them. Stateless.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "drumlin/sizes.h"   // IWYU pragma: export
#include "report/figures.h"  // IWYU pragma: export

namespace drumlin::cli {

using report::FormatBytes;
using report::FormatCount;
using report::FormatMilliseconds;

// Decimal digits alone. Nothing for other text.
std::optional<uint64_t> ParseCount(std::string_view text);

// A finite number from 0. Nothing for other text.
std::optional<double> ParseRate(std::string_view text);

}  // namespace drumlin::cli
