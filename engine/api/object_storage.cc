#include "drumlin/object_storage.h"

#include "engine/api/handle_guard.h"
#include "engine/remote/initialize.h"
#include "io/s3/s3_shutdown.h"

namespace drumlin {

InitReport InitializeDatabase(const std::string& path, const InitSettings& settings) {
  const OpenDatabaseMark mark;
  return InitializeFolder(path, settings);
}

void ShutDownObjectStorage() noexcept { ShutDownS3(); }

}  // namespace drumlin
