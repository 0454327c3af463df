#include "storage/maintenance/reader_lease_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <vector>

#include "core/error.h"
#include "storage/db_folder.h"
#include "storage/write/lease.h"

namespace drumlin {
namespace {

// A slot never moves. Maintenance may see one half written, which does no harm: it is either being
// freed, or its reader has yet to check the horizon that maintenance has already committed.
struct Slot {
  int64_t table_id = 0;
  int64_t version = 0;
  int64_t file_generation = 0;
};

class ReaderLeaseFile final : public ReaderLeases,
                              public std::enable_shared_from_this<ReaderLeaseFile> {
 public:
  explicit ReaderLeaseFile(std::string leases_folder) : folder_(std::move(leases_folder)) {}

  std::shared_ptr<const void> Hold(int64_t table_id, int64_t version,
                                   int64_t file_generation) override {
    const std::optional<size_t> slot = Take({table_id, version, file_generation});
    if (!slot) return nullptr;
    return {this, [self = shared_from_this(), index = *slot](const void*) { self->Free(index); }};
  }

 private:
  // A query must work on a read-only or a full disk.
  std::optional<size_t> Take(const Slot& slot) {
    const std::scoped_lock lock(mutex_);
    if (!lease_ && access(folder_.c_str(), W_OK) != 0) return std::nullopt;
    if (free_.empty()) {
      free_.reserve(slots_ + 1);  // So that Free allocates nothing.
      free_.push_back(slots_++);
    }
    const size_t index = free_.back();
    if (!TryWrite(index, slot)) return std::nullopt;
    free_.pop_back();
    return index;
  }

  // A slot that cannot be cleared only keeps files for longer.
  void Free(size_t index) {
    if (!process_.IsThisOne()) return;
    const std::scoped_lock lock(mutex_);
    TryWrite(index, {});
    free_.push_back(index);
  }

  bool TryWrite(size_t index, const Slot& slot) {
    try {
      if (!lease_) lease_.emplace(folder_, kReaderSuffix);
      lease_->file().WriteAt(index * sizeof slot,
                             {reinterpret_cast<const uint8_t*>(&slot), sizeof slot});
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  const std::string folder_;
  const OwningProcess process_;

  std::mutex mutex_;
  std::optional<LeaseFile> lease_;
  size_t slots_ = 0;
  std::vector<size_t> free_;
};

std::vector<Slot> ReadSlotsInUse(const std::string& leases_folder) {
  std::vector<Slot> in_use;
  for (const std::string& name : ListFolder(leases_folder)) {
    if (!name.ends_with(kReaderSuffix)) continue;
    std::optional<PosixFile> file = PosixFile::OpenIfPresent(leases_folder + '/' + name, O_RDONLY);
    if (!file || !file->IsLockedElsewhere()) continue;
    std::vector<Slot> slots(file->Status().st_size / sizeof(Slot));
    file->ReadAt(0, {reinterpret_cast<uint8_t*>(slots.data()), slots.size() * sizeof(Slot)});
    for (const Slot& slot : slots) {
      if (slot.table_id != 0) in_use.push_back(slot);
    }
  }
  return in_use;
}

}  // namespace

std::shared_ptr<ReaderLeases> OpenReaderLeases(const std::string& db_folder) {
  return std::make_shared<ReaderLeaseFile>(DbFolder(db_folder).leases());
}

LeasedVersions ReadLeasedVersions(const std::string& leases_folder) {
  LeasedVersions leased;
  for (const Slot& slot : ReadSlotsInUse(leases_folder)) leased[slot.table_id].insert(slot.version);
  return leased;
}

int64_t OldestLeasedGeneration(const std::string& leases_folder) {
  int64_t oldest = INT64_MAX;
  for (const Slot& slot : ReadSlotsInUse(leases_folder)) {
    oldest = std::min(oldest, slot.file_generation);
  }
  return oldest;
}

}  // namespace drumlin
