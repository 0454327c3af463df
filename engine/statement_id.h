// Names statements and scans. Stateless.
#pragma once

#include <string>

namespace drumlin {

// A version 4 UUID, in lower case.
std::string NewStatementId();

}  // namespace drumlin
