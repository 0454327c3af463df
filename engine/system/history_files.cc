#include "engine/system/history_files.h"

#include "core/error.h"

namespace drumlin {

Buffer ReadWholeLog(const PosixFile& log) {
  Buffer bytes(log.Status().st_size);
  bytes.Resize(log.ReadAt(0, {bytes.data(), bytes.size()}));
  return bytes;
}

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
