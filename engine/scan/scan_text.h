// A scan as the SELECT that gives the same rows, for the query history. Stateless.
#pragma once

#include <string>
#include <string_view>

#include "drumlin/table.h"

namespace drumlin {

// A part of a statement, after which more can be written even if it ends in a comment.
std::string ClosingComments(std::string_view text);

// `settings` have been bound, and `reference` is what follows FROM.
std::string SelectText(const ScanSettings& settings, std::string_view reference);

}  // namespace drumlin
