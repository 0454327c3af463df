#include "storage/cache/disk_cache.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "core/error.h"
#include "storage/id_names.h"

namespace drumlin {
namespace {

constexpr uint64_t kBlockBytes = 4096;
// An eviction lists the folder, so their number is bounded, and it frees a tenth of the cache.
constexpr uint64_t kMaxFiles = 250'000;
constexpr uint64_t kBoundPerFreed = 10;
// Spills and the catalog outrank the cache, which leaves free a twentieth of the disk, or this.
constexpr uint64_t kDiskPerSpareByte = 20;
constexpr uint64_t kMaxSpareBytes = uint64_t{1} << 30;
// A process that is stopped with the lock costs the others one such wait in each pause.
constexpr std::chrono::milliseconds kLockWait{500};
constexpr std::chrono::seconds kPauseAfterWait{30};
constexpr std::chrono::microseconds kLockPoll{200};

uint64_t InBlocks(uint64_t bytes) { return (bytes + kBlockBytes - 1) / kBlockBytes * kBlockBytes; }

// Never less than the folder holds, as a file is counted before it is made.
struct Usage {
  uint64_t bytes = 0;
  uint64_t files = 0;
};

struct UsageRecord {
  std::span<uint8_t> Bytes() { return {reinterpret_cast<uint8_t*>(this), sizeof *this}; }
  uint64_t Hash() { return Checksum(Bytes().first(sizeof usage)); }

  Usage usage;
  uint64_t checksum = 0;
};

std::optional<Usage> ReadUsage(const PosixFile& file) {
  UsageRecord record;
  const bool is_whole = file.ReadAt(0, record.Bytes()) == sizeof record;
  return is_whole && record.checksum == record.Hash() ? std::optional(record.usage) : std::nullopt;
}

void WriteUsage(PosixFile& file, Usage usage) {
  UsageRecord record{usage};
  record.checksum = record.Hash();
  file.WriteAt(0, record.Bytes());
}

bool IsChunkName(std::string_view name) { return AfterId(name).starts_with('.'); }

// Removes the least recently used files until the rest are within `bound`, and counts those.
Usage EvictDownTo(const std::string& folder, Usage bound) {
  struct File {
    std::pair<time_t, int64_t> used;
    uint64_t bytes;
    std::string path;
  };
  std::vector<File> files;
  Usage usage;
  for (const std::string& name : ListFolder(folder)) {
    std::string path = (folder + '/').append(name);
    const std::optional<struct stat> status = IsChunkName(name) ? StatusOf(path) : std::nullopt;
    if (!status || !S_ISREG(status->st_mode)) continue;
    files.push_back({{status->st_mtim.tv_sec, status->st_mtim.tv_nsec},
                     InBlocks(status->st_size),
                     std::move(path)});
    usage = {usage.bytes + files.back().bytes, usage.files + 1};
  }
  std::ranges::sort(files, {}, &File::used);
  for (const File& file : files) {
    if (usage.bytes <= bound.bytes && usage.files <= bound.files) break;
    if (unlink(file.path.c_str()) == 0) usage = {usage.bytes - file.bytes, usage.files - 1};
  }
  return usage;
}

Usage Count(const std::string& folder) { return EvictDownTo(folder, {UINT64_MAX, UINT64_MAX}); }

// What a cache that holds `held_bytes` may hold, if it is to leave some of the disk free.
uint64_t RoomOnDisk(const std::string& folder, uint64_t held_bytes) {
  struct statvfs disk = {};
  if (statvfs(folder.c_str(), &disk) != 0 || disk.f_blocks == 0) return UINT64_MAX;
  const uint64_t spare =
      std::min<uint64_t>(disk.f_blocks * disk.f_frsize / kDiskPerSpareByte, kMaxSpareBytes);
  const uint64_t room = held_bytes + disk.f_bavail * disk.f_frsize;
  return room - std::min(room, spare);
}

// The kernel's own stamps move only every few milliseconds.
void MarkUsed(const std::string& path) {
  timespec now = {};
  clock_gettime(CLOCK_REALTIME, &now);
  const timespec times[] = {now, now};
  utimensat(AT_FDCWD, path.c_str(), times, 0);
}

bool HasSize(const std::string& path, uint64_t bytes) {
  struct stat status = {};
  return stat(path.c_str(), &status) == 0 && std::cmp_equal(status.st_size, bytes);
}

}  // namespace

std::string DiskCache::PathOf(const ChunkLocation& chunk) const {
  return fmt::format("{}/{}.{}", folder_, chunk.file.Hex(), chunk.column_id);
}

bool DiskCache::Has(const ChunkLocation& chunk) const {
  return IsOn() && HasSize(PathOf(chunk), chunk.bytes);
}

std::optional<Buffer> DiskCache::Get(const ChunkLocation& chunk) const {
  if (!IsOn()) return std::nullopt;
  const std::string path = PathOf(chunk);
  try {
    const std::optional<PosixFile> file = PosixFile::OpenIfPresent(path, O_RDONLY);
    if (!file) return std::nullopt;
    Buffer stored(chunk.bytes);
    stored.Resize(file->ReadAt(0, {stored.data(), stored.size()}));
    if (!chunk.Matches(stored.bytes())) return std::nullopt;
    MarkUsed(path);
    return stored;
  } catch (const Error&) {
    return std::nullopt;
  }
}

// In place, with no rename: whoever reads it half written misses, and any other writer has the same
// bytes.
void DiskCache::Put(const ChunkLocation& chunk, std::span<const uint8_t> stored) {
  if (!IsOn()) return;
  const std::string path = PathOf(chunk);
  try {
    if (!HasSize(path, stored.size()) && !Allot(path, stored.size())) return;
    PosixFile::Open(path, O_WRONLY).WriteAt(0, stored);
    MarkUsed(path);
  } catch (const Error&) {
    unlink(path.c_str());
  }
}

std::optional<PosixFile> DiskCache::LockUsage() {
  using Clock = std::chrono::steady_clock;
  PosixFile file = PosixFile::Open(UsagePath(), O_RDWR | O_CREAT);
  const Clock::time_point start = Clock::now();
  while (!file.TryLock(LockMode::kExclusive)) {
    if (Clock::now() > start + kLockWait) next_wait_ = Clock::now() + kPauseAfterWait;
    if (start < next_wait_) return std::nullopt;
    std::this_thread::sleep_for(kLockPoll);
  }
  next_wait_ = {};
  return file;
}

bool DiskCache::Allot(const std::string& path, uint64_t bytes) {
  const uint64_t charge = InBlocks(bytes);
  if (charge > limit_bytes_) return false;
  const std::lock_guard lock(mutex_);
  MakeFolder(folder_);
  std::optional<PosixFile> file = LockUsage();
  if (!file) return false;
  const std::optional<Usage> recorded = ReadUsage(*file);
  Usage usage = recorded ? *recorded : Count(folder_);
  const uint64_t bound = std::min(limit_bytes_, RoomOnDisk(folder_, usage.bytes));
  const auto fits = [&] { return usage.bytes + charge <= bound && usage.files < kMaxFiles; };
  if (!fits()) {
    const uint64_t freed = std::clamp(charge, bound / kBoundPerFreed, bound);
    usage = EvictDownTo(folder_, {bound - freed, kMaxFiles - kMaxFiles / kBoundPerFreed});
  }
  if (!fits()) {
    WriteUsage(*file, usage);
    return false;
  }
  WriteUsage(*file, {usage.bytes + charge, usage.files + 1});
  // It has its full size before the lock is released, so that no recount comes out short.
  PosixFile::Open(path, O_WRONLY | O_CREAT);
  if (truncate(path.c_str(), static_cast<off_t>(bytes)) != 0) FailWithErrno("extend", path);
  return true;
}

bool DiskCache::Clear() {
  if (folder_.empty()) return true;
  const std::lock_guard lock(mutex_);
  try {
    if (!StatusOf(folder_)) return true;
    std::optional<PosixFile> file = LockUsage();
    const Usage left = EvictDownTo(folder_, {});
    if (file) WriteUsage(*file, left);
    return left.files == 0;
  } catch (const Error&) {
    return false;
  }
}

uint64_t DiskCache::held_bytes() const {
  if (folder_.empty()) return 0;
  try {
    const std::optional<PosixFile> file = PosixFile::OpenIfPresent(UsagePath(), O_RDONLY);
    const std::optional<Usage> recorded = file ? ReadUsage(*file) : std::nullopt;
    return recorded ? recorded->bytes : Count(folder_).bytes;
  } catch (const Error&) {
    return 0;
  }
}

}  // namespace drumlin
