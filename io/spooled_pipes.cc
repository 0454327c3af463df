#include "io/spooled_pipes.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string_view>

#include "storage/posix_file.h"
#include "storage/system_temporary_folder.h"

namespace drumlin {
namespace {

constexpr std::string_view kStandardInput = "-";
constexpr size_t kReadBytes = size_t{256} << 10;
constexpr int kMillisecondsBetweenChecks = 50;

[[noreturn]] void FailToKeep(const std::string& name) {
  const int cause = errno;
  const std::string action = "keep a copy of " + name + " in";
  const std::string folder = SystemTemporaryFolder();
  errno = cause;
  FailWithErrno(action, folder);
}

int MakeNamelessFile(const std::string& name) {
  std::string path = SystemTemporaryFolder() + "/drumlin-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) FailToKeep(name);
  unlink(path.c_str());
  return descriptor;
}

void WriteAll(int descriptor, std::string_view bytes, const std::string& name) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) FailToKeep(name);
    if (count > 0) bytes.remove_prefix(count);
  }
}

bool IsPipe(const std::string& path) {
  struct stat status{};
  return path == kStandardInput || (stat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode));
}

}  // namespace

SpooledPipes::SpooledPipes(std::span<const std::string> paths, const std::function<void()>& check) {
  for (const std::string& path : paths) {
    if (IsPipe(path)) copies_.try_emplace(path, path, check);
  }
}

const InputFile* SpooledPipes::Find(const std::string& path) const {
  const auto copy = copies_.find(path);
  return copy == copies_.end() ? nullptr : &copy->second.file;
}

SpooledPipes::Descriptor::~Descriptor() {
  if (number >= 0) close(number);
}

SpooledPipes::Copy::Copy(const std::string& path, const std::function<void()>& check)
    : file{.path = path == kStandardInput ? "standard input" : path},
      descriptor(MakeNamelessFile(file.path)) {
  file.location = "/proc/self/fd/" + std::to_string(descriptor.number);
  // Opening a named pipe would otherwise wait for its writer, where nothing could cancel it.
  const Descriptor pipe(path == kStandardInput
                            ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                            : open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (pipe.number < 0) FailWithErrno("open", file.path);
  std::string bytes(kReadBytes, '\0');
  while (true) {
    check();
    pollfd input{.fd = pipe.number, .events = POLLIN};
    if (poll(&input, 1, kMillisecondsBetweenChecks) <= 0) continue;
    const ssize_t count = read(pipe.number, bytes.data(), bytes.size());
    if (count == 0) return;
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (count < 0) FailWithErrno("read", file.path);
    WriteAll(descriptor.number, {bytes.data(), static_cast<size_t>(count)}, file.path);
    file.size_bytes += count;
  }
}

}  // namespace drumlin
