// Queries that a page quotes, each under its reason. Stateless.
#pragma once

#include <string>
#include <vector>

#include "drumlin/advice.h"
#include "report/page/html.h"

namespace drumlin::report {

// A list of the first 100, which counts the rest.
Html QuotedQueries(const std::vector<Advice::SkippedQuery>& queries);

// The end of a page's basis. If any query was skipped, it holds the target of "#skipped".
Html NotesAndSkipped(const std::vector<std::string>& notes,
                     const std::vector<Advice::SkippedQuery>& skipped);

// The warning that leads to those skipped queries. Empty if there is none.
Html SkippedWarning(const std::vector<Advice::SkippedQuery>& skipped);

}  // namespace drumlin::report
