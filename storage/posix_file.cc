#include "storage/posix_file.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <memory>
#include <system_error>

#include "core/error.h"

namespace drumlin {
namespace {

// The umask narrows both.
constexpr mode_t kFileMode = 0666;
constexpr mode_t kFolderMode = 0777;

template <typename Call>
auto Uninterrupted(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

// A child of fork() shares the lock, so closing alone would leave it held for as long as that child
// lives. The open file's owner names the one process that is to release it.
void ClaimLock(int descriptor) { fcntl(descriptor, F_SETOWN, getpid()); }

void ReleaseClaimedLock(int descriptor) {
  const pid_t owner = fcntl(descriptor, F_GETOWN);
  if (owner > 0 && owner == getpid()) flock(descriptor, LOCK_UN);
}

struct CloseFolder {
  void operator()(DIR* folder) const { closedir(folder); }
};

}  // namespace

void FailWithErrno(std::string_view action, const std::string& path) {
  Fail(ErrorKind::kIo, "cannot {} {}: {}", action, path, std::generic_category().message(errno));
}

PosixFile PosixFile::Open(const std::string& path, int flags) {
  std::optional<PosixFile> file = OpenIfPresent(path, flags);
  if (!file) FailWithErrno((flags & O_CREAT) != 0 ? "create" : "open", path);
  return std::move(*file);
}

std::optional<PosixFile> PosixFile::OpenIfPresent(const std::string& path, int flags) {
  const int descriptor =
      Uninterrupted([&] { return open(path.c_str(), flags | O_CLOEXEC, kFileMode); });
  if (descriptor >= 0) return PosixFile(path, descriptor);
  if (errno != ENOENT) FailWithErrno((flags & O_CREAT) != 0 ? "create" : "open", path);
  return std::nullopt;
}

PosixFile::~PosixFile() {
  if (descriptor_ < 0) return;
  ReleaseClaimedLock(descriptor_);
  close(descriptor_);
}

struct stat PosixFile::Status() const {
  struct stat status = {};
  if (fstat(descriptor_, &status) != 0) FailWithErrno("examine", path_);
  return status;
}

size_t PosixFile::ReadAt(uint64_t offset, std::span<uint8_t> out) const {
  size_t done = 0;
  while (done < out.size()) {
    const ssize_t count = Uninterrupted([&] {
      return pread(descriptor_, &out[done], out.size() - done, static_cast<off_t>(offset + done));
    });
    if (count < 0) FailWithErrno("read", path_);
    if (count == 0) break;
    done += count;
  }
  return done;
}

void PosixFile::Append(std::span<const std::span<const uint8_t>> parts) {
  std::vector<iovec> vectors;
  vectors.reserve(parts.size());
  for (const std::span<const uint8_t> part : parts) {
    if (!part.empty()) vectors.push_back({const_cast<uint8_t*>(part.data()), part.size()});
  }
  for (std::span<iovec> rest = vectors; !rest.empty();) {
    const int count = static_cast<int>(std::min<size_t>(rest.size(), IOV_MAX));
    ssize_t written = Uninterrupted([&] { return writev(descriptor_, rest.data(), count); });
    if (written < 0) FailWithErrno("write", path_);
    for (; !rest.empty() && std::cmp_greater_equal(written, rest[0].iov_len);
         rest = rest.subspan(1)) {
      written -= static_cast<ssize_t>(rest[0].iov_len);
    }
    if (written > 0) {
      rest[0] = {static_cast<uint8_t*>(rest[0].iov_base) + written, rest[0].iov_len - written};
    }
  }
}

void PosixFile::WriteAt(uint64_t offset, std::span<const uint8_t> bytes) {
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = Uninterrupted([&] {
      return pwrite(descriptor_, &bytes[done], bytes.size() - done,
                    static_cast<off_t>(offset + done));
    });
    if (count < 0) FailWithErrno("write", path_);
    done += count;
  }
}

void PosixFile::StartSync() {
#ifdef __linux__
  // Only a hint: Sync reports what goes wrong.
  sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
#endif
}

void PosixFile::Sync() {
  if (Uninterrupted([&] { return fsync(descriptor_); }) != 0) FailWithErrno("sync", path_);
}

void PosixFile::Lock() {
  if (Uninterrupted([&] { return flock(descriptor_, LOCK_EX); }) != 0) FailWithErrno("lock", path_);
  ClaimLock(descriptor_);
}

bool PosixFile::TryLock(LockMode mode) {
  if (flock(descriptor_, (mode == LockMode::kShared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0) {
    ClaimLock(descriptor_);
    return true;
  }
  if (errno != EWOULDBLOCK) FailWithErrno("lock", path_);
  return false;
}

bool PosixFile::IsLockedElsewhere() {
  if (!TryLock(LockMode::kShared)) return true;
  flock(descriptor_, LOCK_UN);
  return false;
}

std::optional<struct stat> StatusOf(const std::string& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) == 0) return status;
  if (errno != ENOENT && errno != ENOTDIR) FailWithErrno("examine", path);
  return std::nullopt;
}

std::vector<std::string> ListFolder(const std::string& path) {
  const std::unique_ptr<DIR, CloseFolder> folder(opendir(path.c_str()));
  if (folder == nullptr) {
    if (errno != ENOENT && errno != ENOTDIR) FailWithErrno("list", path);
    return {};
  }
  std::vector<std::string> names;
  while (true) {
    errno = 0;
    const dirent* entry = readdir(folder.get());
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  if (errno != 0) FailWithErrno("list", path);
  std::ranges::sort(names);
  return names;
}

void MakeFolder(const std::string& path) {
  if (StatusOf(path)) return;
  const std::string parent = path.substr(0, std::max<size_t>(path.rfind('/'), 1));
  MakeFolder(parent);
  if (mkdir(path.c_str(), kFolderMode) != 0 && errno != EEXIST) FailWithErrno("create", path);
  SyncPath(parent);
}

void RemoveFile(const std::string& path) {
  if (unlink(path.c_str()) != 0 && errno != ENOENT) FailWithErrno("remove", path);
}

void SyncPath(const std::string& path) { PosixFile::Open(path, O_RDONLY).Sync(); }

}  // namespace drumlin
