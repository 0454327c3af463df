#include "engine/system/history_files.h"

#include "core/error.h"

namespace drumlin {

void BlamingLog(const std::string& path, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kCorruption) {
      Fail(error.kind(), "{} is damaged: {}; remove the file to go on without that history", path,
           error.what());
    }
    if (error.kind() == ErrorKind::kUnsupported) {
      Fail(error.kind(), "{} is from a newer Drumlin: {}", path, error.what());
    }
    throw;
  }
}

}  // namespace drumlin
