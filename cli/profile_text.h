// A statement's profile, for people. Stateless.
#pragma once

#include <string>

#include "drumlin/profile.h"

namespace drumlin::cli {

// Whole lines, styled for the descriptor that they go to.
std::string ProfileText(const StatementProfile& profile, int descriptor);

}  // namespace drumlin::cli
