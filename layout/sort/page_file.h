// Pages on disk, in a file that has no name: the system frees it when it is closed or its process
// ends, however that happens. Failures are kIo. Safe from any thread.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>

#include "layout/sort/page.h"
#include "storage/posix_file.h"

namespace drumlin {

class PageFile {
 public:
  struct Extent {
    uint64_t offset;
    uint64_t bytes;
  };

  // The first Write makes the file, on the disk of `folder`.
  explicit PageFile(std::string folder) : folder_(std::move(folder)) {}

  Extent Write(Page& page);
  PagePtr Read(Extent extent, MemoryBudget& budget) const;

 private:
  PosixFile& Open();

  const std::string folder_;
  std::mutex mutex_;
  std::optional<PosixFile> file_;
  std::atomic<uint64_t> bytes_ = 0;
};

}  // namespace drumlin
