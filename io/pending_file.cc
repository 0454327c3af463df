#include "io/pending_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>

#include "core/error.h"
#include "storage/url_scheme.h"

namespace drumlin {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void FailToWrite(const std::string& path, int error_number) {
  Fail(ErrorKind::kIo, "cannot write {}: {}", path, std::system_category().message(error_number));
}

}  // namespace

PendingFile::PendingFile(const std::string& path) {
  if (IsUrl(path)) {
    Fail(ErrorKind::kUsage, "this file cannot go to a URL ({}); name a local path",
         SchemeOfUrl(path));
  }
  std::error_code error;
  path_ = fs::weakly_canonical(fs::absolute(path), error);
  if (error) FailToWrite(path, error.value());
  struct stat old{};
  const bool replaces = stat(path_.c_str(), &old) == 0;
  if (replaces && !S_ISREG(old.st_mode)) {
    Fail(ErrorKind::kIo, "cannot write {}: it is there already, and is no regular file", path);
  }
  std::random_device random;
  const uint64_t id = uint64_t{random()} << 32 | random();
  hidden_path_ = fs::path(path_).replace_filename(".drumlin-" + std::to_string(id) + ".tmp");
  // The new file is no more widely readable than the one that it replaces.
  const mode_t mode = replaces ? (old.st_mode & 0666) | S_IWUSR : 0666;
  descriptor_ = open(hidden_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor_ < 0) FailToWrite(path, errno);
}

PendingFile::~PendingFile() {
  close(descriptor_);
  if (!hidden_path_.empty()) unlink(hidden_path_.c_str());
}

void PendingFile::Publish() {
  const fs::path parent = fs::path(path_).parent_path();  // Nothing may fail after the rename.
  if (fsync(descriptor_) != 0 || std::rename(hidden_path_.c_str(), path_.c_str()) != 0) {
    FailToWrite(path_, errno);
  }
  hidden_path_.clear();
  // Not every folder can be opened or synced, and the file is in place either way.
  const int folder = open(parent.c_str(), O_RDONLY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

}  // namespace drumlin
