// A refresh of a secondary as `replicate` and `maintain` print it. Stateless.
#pragma once

#include <string>
#include <vector>

#include "cli/outcome.h"
#include "drumlin/replication.h"

namespace drumlin::cli {

// Of one that succeeded, or with `dry_run` of one that was only planned.
std::string DescribeRefresh(const RefreshReport& report, bool dry_run = false);
std::vector<Figure> FiguresOfRefresh(const RefreshReport& report);
// With its `error` too.
std::string ScheduledRefreshAsJson(const RefreshReport& report);

}  // namespace drumlin::cli
