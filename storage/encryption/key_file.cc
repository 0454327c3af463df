#include "storage/encryption/key_file.h"

#include <fcntl.h>
#include <openssl/crypto.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "core/error.h"
#include "storage/posix_file.h"

namespace drumlin {
namespace {

std::string Absolute(const std::string& path) {
  std::error_code error;
  const std::filesystem::path absolute = std::filesystem::absolute(path, error);
  return error ? path : absolute.string();
}

// Gives the bytes read before the end, or -1.
ssize_t ReadUpTo(int descriptor, std::span<uint8_t> out) {
  size_t done = 0;
  while (done < out.size()) {
    const ssize_t count = read(descriptor, out.data() + done, out.size() - done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return -1;
    if (count > 0) done += count;
  }
  return static_cast<ssize_t>(done);
}

}  // namespace

std::shared_ptr<const RootKey> ReadKeyFile(const std::string& path) {
  if (path.empty()) return nullptr;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) FailWithErrno("read the key file", path);
  std::array<uint8_t, SecretKey::kBytes + 1> bytes{};
  const ssize_t count = ReadUpTo(descriptor, bytes);
  const int reason = errno;
  close(descriptor);
  errno = reason;
  if (count < 0) FailWithErrno("read the key file", path);
  const std::optional<SecretKey> key = SecretKey::FromBytes(std::span(bytes).first(count));
  OPENSSL_cleanse(bytes.data(), bytes.size());
  if (!key) {
    Fail(ErrorKind::kIo,
         "{} is not a key file: it has {} bytes, and a key is exactly {} random ones; `drumlin "
         "keys new FILE` writes one",
         path, count == std::ssize(bytes) ? "more than 32" : std::to_string(count),
         SecretKey::kBytes);
  }
  return std::make_shared<const RootKey>(RootKey{*key, Absolute(path)});
}

SecretKey WriteKeyFile(const std::string& path) {
  if (path.empty()) Fail(ErrorKind::kUsage, "the key file's name is empty");
  const SecretKey key = SecretKey::Random();
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor < 0 && errno == EEXIST) {
    Fail(ErrorKind::kIo, "{} exists already, and may be some database's only key; name a new file",
         path);
  }
  if (descriptor < 0) FailWithErrno("create the key file", path);
  close(descriptor);
  try {
    PosixFile file = PosixFile::Open(path, O_WRONLY | O_NOFOLLOW);
    file.WriteAt(0, key.bytes());
    file.Sync();
    SyncPath(std::filesystem::path(Absolute(path)).parent_path());
  } catch (...) {
    unlink(path.c_str());
    throw;
  }
  return key;
}

}  // namespace drumlin
