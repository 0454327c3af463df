#include "engine/api/temporary_folder.h"

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "core/error.h"

namespace drumlin {

TemporaryFolder::TemporaryFolder() {
  const char* variable = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe): never set here.
  const std::string parent = variable == nullptr || *variable == '\0' ? "/tmp" : variable;
  path_ = parent + "/drumlin-XXXXXX";
  if (mkdtemp(path_.data()) == nullptr) {
    Fail(ErrorKind::kIo, "cannot make a temporary database in {}: {}", parent,
         std::generic_category().message(errno));
  }
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace drumlin
