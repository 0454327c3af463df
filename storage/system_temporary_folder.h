// Where the system wants temporary files. Safe from any thread.
#pragma once

#include <cstdlib>
#include <string>

namespace drumlin {

// Unlike std::filesystem's, it does not fail if the folder is missing: its first use then says so.
inline std::string SystemTemporaryFolder() {
  const char* variable = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe): never set here.
  return variable == nullptr || *variable == '\0' ? "/tmp" : variable;
}

}  // namespace drumlin
