// A report as one element within another's page, such as a notebook's. Stateless.
#pragma once

#include <string>

#include "report/page/page.h"

namespace drumlin::report {

// The opening, with the sections folded under it. It has no id, so a page may hold any number.
std::string RenderFragment(const Page& page);

}  // namespace drumlin::report
