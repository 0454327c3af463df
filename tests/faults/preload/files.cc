// Stands between a process and libc. Each call that changes a file in one folder is a *step*, which
// can be journalled, made to fail, or be the process's last. Steps take turns, so the journal has
// their true order. Nothing is ever really synced: disk.py works out what a sync would have saved.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdarg>
#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <string>
#include <string_view>

// As in injection.py. Steps count from 0, and -1 turns a field off.
struct FilePlan {
  int64_t kill_at;
  int64_t fail_from;
  int64_t fail_until;
  int64_t free_blocks;
  int64_t journal;  // A descriptor.
  int64_t steps;    // Those so far.
  int64_t faults;   // Those of them that failed.
};

namespace {

constexpr int64_t kBlockBytes = 4096;
constexpr off_t kAtPosition = -1;

std::mutex mutex;
std::atomic<FilePlan*> plan = nullptr;
std::array<char, PATH_MAX> folder;

template <typename Function>
Function* Real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

ssize_t RealWrite(int descriptor, std::string_view bytes, off_t offset) {
  static auto* const kWrite = Real<ssize_t(int, const void*, size_t)>("write");
  static auto* const kWriteAt = Real<ssize_t(int, const void*, size_t, off_t)>("pwrite");
  return offset == kAtPosition ? kWrite(descriptor, bytes.data(), bytes.size())
                               : kWriteAt(descriptor, bytes.data(), bytes.size(), offset);
}

bool IsWatched(std::string_view path) {
  const std::string_view watched = folder.data();
  return plan != nullptr && path.starts_with(watched) &&
         (path.size() == watched.size() || path[watched.size()] == '/');
}

// Empty unless it is watched. That of a file without a name ends in " (deleted)".
std::string WatchedPath(int descriptor) {
  if (plan == nullptr) return {};
  std::array<char, PATH_MAX> path{};
  const std::string link = "/proc/self/fd/" + std::to_string(descriptor);
  const bool is_known = readlink(link.c_str(), path.data(), path.size() - 1) > 0;
  return is_known && IsWatched(path.data()) ? path.data() : "";
}

int64_t Blocks(int64_t bytes) { return (bytes + kBlockBytes - 1) / kBlockBytes; }

int64_t SizeOf(const char* path) {
  struct stat status = {};
  return stat(path, &status) == 0 ? status.st_size : 0;
}

int64_t SizeOf(int descriptor) {
  struct stat status = {};
  return fstat(descriptor, &status) == 0 ? status.st_size : 0;
}

// One step, from its turn until its entry in the journal.
class Step {
 public:
  Step(std::string_view kind, std::string_view path) : kind_(kind), path_(path) {
    const int64_t number = plan_.steps++;
    if (number == plan_.kill_at) kill(getpid(), SIGKILL);
    fails_ = number >= plan_.fail_from && number < plan_.fail_until;
  }

  bool is_bounded() const { return plan_.free_blocks >= 0; }
  int64_t free_blocks() const { return plan_.free_blocks; }

  // `call` does the work, which takes that many blocks, or frees them if they are negative. `data`
  // is what a write writes at `offset`, or the name that a rename gives.
  template <typename Call>
  auto Run(Call call, int64_t blocks = 0, int64_t offset = 0, std::string_view data = {}) {
    decltype(call()) result = -1;
    if (fails_ || (is_bounded() && blocks > plan_.free_blocks)) {
      ++plan_.faults;
      errno = fails_ ? EIO : ENOSPC;
    } else {
      result = call();
    }
    const int reason = errno;
    if (result >= 0 && is_bounded()) plan_.free_blocks -= blocks;
    if (plan_.journal >= 0) Journal(result >= 0, offset, data);
    errno = reason;
    return result;
  }

 private:
  void Journal(bool is_done, int64_t offset, std::string_view data) const {
    std::string entry(kind_);
    for (const int64_t number : {int64_t{is_done}, offset, static_cast<int64_t>(data.size())}) {
      entry.append(" ").append(std::to_string(number));
    }
    entry.append(" ").append(path_).append("\n").append(data);
    if (RealWrite(static_cast<int>(plan_.journal), entry, kAtPosition) != std::ssize(entry))
      abort();
  }

  const std::lock_guard<std::mutex> turn_{mutex};
  FilePlan& plan_ = *plan;
  std::string_view kind_;
  std::string_view path_;
  bool fails_ = false;
};

int Open(const char* path, int flags, mode_t mode) {
  static auto* const kOpen = Real<int(const char*, int, ...)>("open");
  const auto call = [&] { return kOpen(path, flags, mode); };
  if (!IsWatched(path)) return call();
  if ((flags & O_TMPFILE) == O_TMPFILE) return Step("unnamed", path).Run(call);
  if (access(path, F_OK) != 0) return (flags & O_CREAT) ? Step("create", path).Run(call) : call();
  return (flags & O_TRUNC) ? Step("truncate", path).Run(call, -Blocks(SizeOf(path))) : call();
}

ssize_t Write(int descriptor, std::string_view bytes, off_t offset) {
  const std::string path = WatchedPath(descriptor);
  if (path.empty()) return RealWrite(descriptor, bytes, offset);
  Step step("write", path);
  const int64_t size = SizeOf(descriptor);
  int64_t start = offset;
  if (offset == kAtPosition) {
    start = (fcntl(descriptor, F_GETFL) & O_APPEND) ? size : lseek(descriptor, 0, SEEK_CUR);
  }
  // As on a real disk, the write that fills it is cut short, and the next one fails.
  const int64_t room = (Blocks(size) + step.free_blocks()) * kBlockBytes - start;
  if (step.is_bounded() && room > 0) bytes = bytes.substr(0, room);
  const int64_t blocks = std::max<int64_t>(Blocks(start + std::ssize(bytes)) - Blocks(size), 0);
  return step.Run([&] { return RealWrite(descriptor, bytes, offset); }, blocks, start, bytes);
}

int Sync(int descriptor) {
  const std::string path = WatchedPath(descriptor);
  return path.empty() ? 0 : Step("sync", path).Run([] { return 0; });
}

template <typename Call>
int Truncate(const std::string& path, int64_t size_before, off_t size, Call call) {
  if (!IsWatched(path)) return call();
  return Step("truncate", path).Run(call, Blocks(size) - Blocks(size_before), size);
}

int Remove(int (*real)(const char*), const char* path) {
  const auto call = [&] { return real(path); };
  if (!IsWatched(path) || access(path, F_OK) != 0) return call();
  return Step("remove", path).Run(call, -Blocks(SizeOf(path)));
}

}  // namespace

// Each function has libc's name for the linker only, as libc's headers define some of them inline.
extern "C" {

// The plan is the caller's, and null ends the watch.
void WatchFiles(const char* path, FilePlan* its_plan) {
  const std::lock_guard turn(mutex);
  if (its_plan != nullptr) folder[std::string_view(path).copy(folder.data(), PATH_MAX - 1)] = '\0';
  plan = its_plan;
}

int OnOpen(const char* path, int flags, ...) __asm__("open");
int OnOpen(const char* path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  const bool has_mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  const mode_t mode = has_mode ? va_arg(arguments, mode_t) : 0;
  va_end(arguments);
  return Open(path, flags, mode);
}
[[gnu::alias("open")]] int OnOpen64(const char* path, int flags, ...) __asm__("open64");

ssize_t OnWrite(int descriptor, const char* bytes, size_t count) __asm__("write");
ssize_t OnWrite(int descriptor, const char* bytes, size_t count) {
  return Write(descriptor, {bytes, count}, kAtPosition);
}

ssize_t OnWriteAt(int descriptor, const char* bytes, size_t count, off_t offset) __asm__("pwrite");
ssize_t OnWriteAt(int descriptor, const char* bytes, size_t count, off_t offset) {
  return Write(descriptor, {bytes, count}, offset);
}
[[gnu::alias("pwrite")]] ssize_t OnWriteAt64(int descriptor, const char* bytes, size_t count,
                                             off_t offset) __asm__("pwrite64");

ssize_t OnWriteParts(int descriptor, const iovec* parts, int count) __asm__("writev");
ssize_t OnWriteParts(int descriptor, const iovec* parts, int count) {
  std::string bytes;
  for (int i = 0; i < count; ++i) {
    bytes.append(static_cast<const char*>(parts[i].iov_base), parts[i].iov_len);
  }
  return Write(descriptor, bytes, kAtPosition);
}

int OnSync(int descriptor) __asm__("fsync");
int OnSync(int descriptor) { return Sync(descriptor); }
[[gnu::alias("fsync")]] int OnSyncData(int descriptor) __asm__("fdatasync");

// It promises nothing.
int OnStartSync(int descriptor, off_t offset, off_t count,
                unsigned flags) __asm__("sync_file_range");
int OnStartSync(int /*descriptor*/, off_t /*offset*/, off_t /*count*/, unsigned /*flags*/) {
  return 0;
}

int OnTruncateOpen(int descriptor, off_t size) __asm__("ftruncate");
int OnTruncateOpen(int descriptor, off_t size) {
  static auto* const kReal = Real<int(int, off_t)>("ftruncate");
  return Truncate(WatchedPath(descriptor), SizeOf(descriptor), size,
                  [&] { return kReal(descriptor, size); });
}
[[gnu::alias("ftruncate")]] int OnTruncateOpen64(int descriptor, off_t size) __asm__("ftruncate64");

int OnTruncate(const char* path, off_t size) __asm__("truncate");
int OnTruncate(const char* path, off_t size) {
  static auto* const kReal = Real<int(const char*, off_t)>("truncate");
  return Truncate(path, SizeOf(path), size, [&] { return kReal(path, size); });
}

int OnRename(const char* from, const char* to) __asm__("rename");
int OnRename(const char* from, const char* to) {
  static auto* const kReal = Real<int(const char*, const char*)>("rename");
  const auto call = [&] { return kReal(from, to); };
  return IsWatched(from) ? Step("rename", from).Run(call, -Blocks(SizeOf(to)), 0, to) : call();
}

int OnMakeFolder(const char* path, mode_t mode) __asm__("mkdir");
int OnMakeFolder(const char* path, mode_t mode) {
  static auto* const kReal = Real<int(const char*, mode_t)>("mkdir");
  const auto call = [&] { return kReal(path, mode); };
  return IsWatched(path) && access(path, F_OK) != 0 ? Step("mkdir", path).Run(call, 1) : call();
}

int OnUnlink(const char* path) __asm__("unlink");
int OnUnlink(const char* path) {
  static auto* const kReal = Real<int(const char*)>("unlink");
  return Remove(kReal, path);
}

int OnRemoveFolder(const char* path) __asm__("rmdir");
int OnRemoveFolder(const char* path) {
  static auto* const kReal = Real<int(const char*)>("rmdir");
  return Remove(kReal, path);
}

int OnRemove(const char* path) __asm__("remove");
int OnRemove(const char* path) {
  static auto* const kReal = Real<int(const char*)>("remove");
  return Remove(kReal, path);
}

}  // extern "C"
