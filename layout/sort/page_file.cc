#include "layout/sort/page_file.h"

#include <fcntl.h>

#include "core/error.h"
#include "storage/file_id.h"
#include "storage/partition/frame.h"

namespace drumlin {
namespace {

PosixFile OpenUnnamed(const std::string& folder) {
#ifdef O_TMPFILE
  try {
    return PosixFile::Open(folder, O_RDWR | O_TMPFILE | O_EXCL);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // Not every file system has them. Any other cause makes the attempt below fail too.
  }
#endif
  const std::string path = folder + "/sort-" + FileId::Random().Hex();
  PosixFile file = PosixFile::Open(path, O_RDWR | O_CREAT | O_EXCL);
  RemoveFile(path);
  return file;
}

uint64_t ChecksumOf(const Page& page) {
  return Checksum(page.bytes().subspan(sizeof(PageHeader::checksum)));
}

}  // namespace

PosixFile& PageFile::Open() {
  const std::lock_guard lock(mutex_);
  if (!file_) file_.emplace(OpenUnnamed(folder_));
  return *file_;
}

PageFile::Extent PageFile::Write(Page& page) {
  page.header().checksum = ChecksumOf(page);
  const Extent extent{bytes_.fetch_add(page.bytes().size()), page.bytes().size()};
  try {
    Open().WriteAt(extent.offset, page.bytes());
  } catch (const Error& error) {
    Fail(error.kind(),
         "the rows to sort do not fit in memory, and their temporary file failed after {:.1f} MiB "
         "({}); make room on that disk, or raise the memory limit",
         static_cast<double>(extent.offset) / (1 << 20), error.what());
  }
  return extent;
}

PagePtr PageFile::Read(Extent extent, MemoryBudget& budget) const {
  auto page = std::make_unique<Page>(extent.bytes, budget);
  if (file_->ReadAt(extent.offset, page->bytes()) != extent.bytes ||
      page->header().checksum != ChecksumOf(*page)) {
    Fail(ErrorKind::kIo, "a sort's temporary file in {} did not read back as it was written",
         folder_);
  }
  return page;
}

}  // namespace drumlin
