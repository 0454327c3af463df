#include "engine/warehouses/disk_use.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

namespace drumlin {
namespace {

constexpr int64_t kMicrosPerSecond = 1'000'000;

}  // namespace

void DiskUse::Note(int64_t now_micros) noexcept {
  // Rounded up, so that it stands for every use within the second.
  const int64_t second = now_micros / kMicrosPerSecond + 1;
  if (second == noted_second_) return;
  constexpr mode_t kMode = 0666;
  const int file = open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, kMode);
  if (file < 0) return;
  const timespec time = {.tv_sec = second, .tv_nsec = 0};
  // Only its owner may choose a file's time, but whoever may write it can set the system's.
  if (futimens(file, std::array{time, time}.data()) != 0) futimens(file, nullptr);
  close(file);
  noted_second_ = second;
}

std::optional<int64_t> DiskUse::LastMicros() const noexcept {
  struct stat status = {};
  if (stat(path_.c_str(), &status) != 0) return std::nullopt;
  return status.st_mtim.tv_sec * kMicrosPerSecond;
}

void DiskUse::Forget() noexcept {
  unlink(path_.c_str());
  noted_second_ = kNever;
}

}  // namespace drumlin
