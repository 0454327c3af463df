#include "storage/spill/spill_space.h"

#include <fcntl.h>

#include <atomic>
#include <mutex>
#include <optional>

#include "core/error.h"
#include "storage/file_id.h"
#include "storage/partition/frame.h"
#include "storage/posix_file.h"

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
  const std::string path = folder + "/spill-" + FileId::Random().Hex();
  PosixFile file = PosixFile::Open(path, O_RDWR | O_CREAT | O_EXCL);
  RemoveFile(path);
  return file;
}

class LocalFile final : public SpillFile {
 public:
  LocalFile(const std::string& folder, std::atomic<uint64_t>& written)
      : folder_(folder), written_(written) {}

  Extent Write(std::span<const uint8_t> bytes) override {
    const Extent extent{end_.fetch_add(bytes.size()), bytes.size(), Checksum(bytes)};
    try {
      Open().WriteAt(extent.offset, bytes);
    } catch (const Error& error) {
      Fail(error.kind(),
           "the statement does not fit in memory, and its temporary file failed after {:.1f} MiB "
           "({}); make room on that disk, or raise the memory limit",
           static_cast<double>(extent.offset) / (1 << 20), error.what());
    }
    written_ += bytes.size();
    return extent;
  }

  void Read(const Extent& extent, std::span<uint8_t> out) const override {
    if (file_->ReadAt(extent.offset, out) != extent.bytes || Checksum(out) != extent.checksum) {
      Fail(ErrorKind::kIo, "a temporary file in {} did not read back as it was written", folder_);
    }
  }

 private:
  PosixFile& Open() {
    const std::lock_guard lock(mutex_);
    if (!file_) file_.emplace(OpenUnnamed(folder_));
    return *file_;
  }

  const std::string& folder_;
  std::atomic<uint64_t>& written_;
  std::mutex mutex_;
  std::optional<PosixFile> file_;
  std::atomic<uint64_t> end_ = 0;
};

class LocalSpace final : public SpillSpace {
 public:
  explicit LocalSpace(std::string folder) : folder_(std::move(folder)) {}

  std::unique_ptr<SpillFile> NewFile() override {
    return std::make_unique<LocalFile>(folder_, written_);
  }
  SpilledBytes written() const override { return {.local = written_}; }

 private:
  const std::string folder_;
  std::atomic<uint64_t> written_ = 0;
};

}  // namespace

std::unique_ptr<SpillSpace> OpenSpillSpace(std::string folder) {
  return std::make_unique<LocalSpace>(std::move(folder));
}

}  // namespace drumlin
