// When queries arrived, as a file tells it. docs/reference/forecasts.md has the formats. Stateless.
#pragma once

#include <string_view>
#include <vector>

#include "drumlin/forecast.h"

namespace drumlin {

// In seconds from any origin, in the order of the text, which lists times or is a workload. A bad
// line is a kData that names it, and so is a text with no time. What was passed over is told in the
// notes and warnings of `forecast`.
std::vector<double> ReadArrivals(std::string_view bytes, const TextOptions& options,
                                 SuspendForecast& forecast);

}  // namespace drumlin
