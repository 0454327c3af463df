// Reads a small file whole. Stateless.
#pragma once

#include "core/buffer.h"
#include "storage/posix_file.h"

namespace drumlin {

// As it is now: others may be appending to it, or cutting it.
inline Buffer ContentsOf(const PosixFile& file) {
  Buffer bytes(file.Status().st_size);
  bytes.Resize(file.ReadAt(0, {bytes.data(), bytes.size()}));
  return bytes;
}

}  // namespace drumlin
