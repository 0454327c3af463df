// Results as pages for people. docs/report.md and measuring.md describe them. Stateless.
#pragma once

#include <string>

#include "drumlin/advice.h"  // IWYU pragma: export
#include "drumlin/export.h"
#include "drumlin/measurement.h"  // IWYU pragma: export

namespace drumlin {

// One whole HTML file in UTF-8, which has no script and loads nothing. Names and SQL stay text,
// whatever bytes they hold.
DRUMLIN_API std::string ToHtml(const Advice& advice);
// Its lists must agree in length, as those from Connection::Measure do.
DRUMLIN_API std::string ToHtml(const Measurement& measurement);
DRUMLIN_API std::string ToHtml(const ClusteringReport& report);

}  // namespace drumlin
