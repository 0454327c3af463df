// Results as pages for people. docs/reference/report.md describes them. Stateless.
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

// The same as one <div> for another's page, such as a notebook's, with its details folded. Its
// styles stay within it and do not depend on that page's, and a page may hold any number.
DRUMLIN_API std::string ToHtmlFragment(const Advice& advice);
DRUMLIN_API std::string ToHtmlFragment(const Measurement& measurement);
DRUMLIN_API std::string ToHtmlFragment(const ClusteringReport& report);

}  // namespace drumlin
