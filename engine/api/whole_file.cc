#include "drumlin/whole_file.h"

#include <fcntl.h>

#include "io/pending_file.h"
#include "storage/posix_file.h"
#include "storage/wire.h"

namespace drumlin {

void WriteWholeFile(const std::string& path, std::string_view content) {
  PendingFile file(path);
  PosixFile::Open(file.hidden_path(), O_WRONLY).WriteAt(0, AsBytes(content));
  file.Publish();
}

void CheckWritable(const std::string& path) { const PendingFile never_published(path); }

}  // namespace drumlin
