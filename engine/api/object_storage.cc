#include "drumlin/object_storage.h"

#include "io/s3/s3_shutdown.h"

namespace drumlin {

void ShutDownObjectStorage() noexcept { ShutDownS3(); }

}  // namespace drumlin
