#include "engine/api/temporary_folder.h"

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "core/error.h"
#include "storage/system_temporary_folder.h"

namespace drumlin {

TemporaryFolder::TemporaryFolder() {
  const std::string parent = SystemTemporaryFolder();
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
