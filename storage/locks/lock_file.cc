#include "storage/locks/lock_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "core/error.h"

namespace drumlin {
namespace {

constexpr mode_t kFileMode = 0666;  // The umask narrows it.
constexpr int64_t kToTheEnd = 0;

struct flock Range(int type, int64_t offset, int64_t length) {
  struct flock range = {};
  range.l_type = static_cast<int16_t>(type);
  range.l_whence = SEEK_SET;
  range.l_start = offset;
  range.l_len = length;
  return range;
}

}  // namespace

LockFile::LockFile(std::string path)
    : path_(std::move(path)),
      descriptor_(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, kFileMode)) {
  if (descriptor_ < 0) FailWithErrno("lock tables through", path_);
}

LockFile::~LockFile() {
  // Closing would not be enough while a child of fork() has the descriptor too.
  Unlock(0, kToTheEnd);
  close(descriptor_);
}

bool LockFile::TryLock(int64_t offset, LockMode mode) {
  process_.Require(path_);
  struct flock range = Range(mode == LockMode::kShared ? F_RDLCK : F_WRLCK, offset, 1);
  if (fcntl(descriptor_, F_OFD_SETLK, &range) == 0) return true;
  if (errno != EAGAIN && errno != EACCES && errno != EINTR) FailWithErrno("lock", path_);
  return false;
}

void LockFile::Unlock(int64_t offset, int64_t length) noexcept {
  if (!process_.IsThisOne()) return;
  struct flock range = Range(F_UNLCK, offset, length);
  fcntl(descriptor_, F_OFD_SETLK, &range);
}

std::optional<int64_t> LockFile::FindForeignLock(int64_t offset, int64_t length) const {
  struct flock range = Range(F_WRLCK, offset, length);
  if (fcntl(descriptor_, F_OFD_GETLK, &range) != 0) FailWithErrno("examine the locks of", path_);
  if (range.l_type == F_UNLCK) return std::nullopt;
  return range.l_start;
}

bool LockFile::IsLockedExclusively(int64_t offset) const {
  struct flock range = Range(F_RDLCK, offset, 1);
  if (fcntl(descriptor_, F_OFD_GETLK, &range) != 0) FailWithErrno("examine the locks of", path_);
  return range.l_type != F_UNLCK;
}

void LockFile::RequireInPlace() const {
  struct stat held = {};
  if (fstat(descriptor_, &held) != 0) FailWithErrno("examine", path_);
  const std::optional<struct stat> named = StatusOf(path_);
  if (named && named->st_dev == held.st_dev && named->st_ino == held.st_ino) return;
  Fail(ErrorKind::kConflict,
       "{} was removed or replaced while this write held locks in it, so another may have run "
       "beside it",
       path_);
}

}  // namespace drumlin
