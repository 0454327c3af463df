#include "storage/cache/page_cache.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <thread>

#include "storage/posix_file.h"

namespace drumlin {
namespace {

// A page cannot be dropped while the kernel is still reading it ahead for an earlier query.
constexpr int kAttempts = 4;
constexpr std::chrono::milliseconds kPause{5};

class CachedFile {
 public:
  explicit CachedFile(std::string path)
      : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
    // Maintenance may have deleted it since it was listed, and then it has no pages.
    if (descriptor_ < 0 && errno != ENOENT) FailWithErrno("open", path_);
  }
  CachedFile(const CachedFile&) = delete;
  CachedFile& operator=(const CachedFile&) = delete;
  ~CachedFile() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  // Mapping a file reads none of it.
  Residency Measure() const {
    const off_t bytes = lseek(descriptor_, 0, SEEK_END);
    if (bytes <= 0) return {};
    const off_t page_bytes = sysconf(_SC_PAGESIZE);
    std::vector<unsigned char> pages((bytes + page_bytes - 1) / page_bytes);
    void* address = mmap(nullptr, bytes, PROT_READ, MAP_SHARED, descriptor_, 0);
    if (address == MAP_FAILED) FailWithErrno("map", path_);
    const bool is_known = mincore(address, bytes, pages.data()) == 0;
    munmap(address, bytes);
    if (!is_known) return {pages.size(), pages.size()};
    const auto resident = std::ranges::count_if(pages, [](unsigned char page) { return page & 1; });
    return {pages.size(), static_cast<uint64_t>(resident)};
  }

  // What fails here shows in the measure.
  Residency Evict() const {
    if (descriptor_ < 0) return {};
    posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED);
    const Residency left = Measure();
    if (left.resident_pages == 0) return left;
    // Syncing a clean file may still flush the disk, so it is kept for those that need it.
    fdatasync(descriptor_);
    posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED);
    return Measure();
  }

 private:
  const std::string path_;
  const int descriptor_;
};

Residency Evict(const Store& store, std::span<const std::string> names) {
  for (int attempt = 1;; ++attempt) {
    Residency left;
    for (const std::string& name : names) left += CachedFile(store.Describe(name)).Evict();
    if (left.resident_pages == 0 || attempt == kAttempts) return left;
    std::this_thread::sleep_for(kPause);
  }
}

}  // namespace

Residency EvictFromPageCache(const Store& store, const StoredTable& table) {
  std::vector<std::string> names(table.zones().size());
  for (size_t i = 0; i < names.size(); ++i) names[i] = table.Partition(i).file.PartitionName();
  return Evict(store, names);
}

Residency EvictFromPageCache(const Storage& storage) {
  const Store& store = storage.store();
  if (store.IsRemote()) return {};
  std::vector<std::string> names = store.List();
  std::erase_if(names, [](const std::string& name) { return !FileId::IsPartitionName(name); });
  return Evict(store, names);
}

}  // namespace drumlin
