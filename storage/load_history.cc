#include "storage/load_history.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <memory>
#include <new>

#include "core/buffer.h"
#include "storage/posix_file.h"

namespace drumlin {
namespace {

// Stays in the L2 cache between the read and the hash.
constexpr size_t kReadBytes = size_t{256} << 10;

LoadedFile WithoutFingerprint(const std::string& path, const struct stat& status) {
  constexpr int64_t kNanosPerSecond = 1'000'000'000;
  char resolved[PATH_MAX];
  // A pipe such as /dev/stdin may resolve to nothing.
  return {.path = realpath(path.c_str(), resolved) != nullptr ? resolved : path,
          .size_bytes = static_cast<uint64_t>(status.st_size),
          .modified_nanos = status.st_mtim.tv_sec * kNanosPerSecond + status.st_mtim.tv_nsec};
}

std::string Fingerprint(const PosixFile& file) {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(),
                                                                       XXH3_freeState);
  if (state == nullptr) throw std::bad_alloc();
  XXH3_128bits_reset(state.get());
  Buffer buffer(kReadBytes);
  uint64_t offset = 0;
  while (const size_t count = file.ReadAt(offset, {buffer.data(), buffer.size()})) {
    XXH3_128bits_update(state.get(), buffer.data(), count);
    offset += count;
  }
  const XXH128_hash_t hash = XXH3_128bits_digest(state.get());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace

LoadedFile LoadedFile::Describe(const std::string& path) {
  const std::optional<struct stat> status = StatusOf(path);
  if (!status) FailWithErrno("open", path);
  LoadedFile file = WithoutFingerprint(path, *status);
  if (S_ISREG(status->st_mode)) file.fingerprint = Fingerprint(PosixFile::Open(path, O_RDONLY));
  return file;
}

LoadedFile LoadedFile::Find(const std::string& path) {
  const std::optional<struct stat> status = StatusOf(path);
  if (!status) FailWithErrno("open", path);
  return WithoutFingerprint(path, *status);
}

void LoadHistory::Add(const std::vector<LoadedFile>& files) {
  for (const LoadedFile& file : files) {
    if (file.fingerprint.empty()) continue;
    by_path_.emplace(file.path, file);
    paths_by_fingerprint_.emplace(file.fingerprint, file.path);
  }
}

LoadState LoadHistory::StateOf(const LoadedFile& file,
                               const std::vector<std::string>& folders) const {
  const auto [begin, end] = by_path_.equal_range(file.path);
  const auto same = [&](const auto& old) { return old.second.fingerprint == file.fingerprint; };
  if (std::any_of(begin, end, same)) return LoadState::kLoaded;
  const auto lay_in_folders = [&](const auto& old) {
    return std::ranges::all_of(folders, [&](const std::string& folder) {
      return old.second.find('/' + folder + '/') != std::string::npos;
    });
  };
  const auto [first_twin, end_twin] = paths_by_fingerprint_.equal_range(file.fingerprint);
  if (std::any_of(first_twin, end_twin, lay_in_folders)) return LoadState::kCopy;
  return begin != end ? LoadState::kChanged : LoadState::kNew;
}

bool LoadHistory::IsUntouchedSinceLoad(const std::string& path) const {
  const std::optional<struct stat> status = StatusOf(path);
  if (!status) return false;
  const LoadedFile file = WithoutFingerprint(path, *status);
  const auto [begin, end] = by_path_.equal_range(file.path);
  return std::any_of(begin, end, [&](const auto& old) {
    return old.second.size_bytes == file.size_bytes &&
           old.second.modified_nanos == file.modified_nanos;
  });
}

}  // namespace drumlin
