#include "storage/session_lock.h"

#include <fcntl.h>

#include "core/error.h"
#include "storage/write/lease.h"

namespace drumlin {

struct SessionLock::File : LeaseFile {
  using LeaseFile::LeaseFile;
};

SessionLock::SessionLock() = default;
SessionLock::~SessionLock() = default;

void SessionLock::Acquire(const std::string& leases_folder) {
  if (file_ != nullptr) return;
  file_ = std::make_unique<File>(leases_folder, kSessionSuffix);
  id_ = file_->id();
}

void SessionLock::RequireIntact() const {
  if (file_ == nullptr || StatusOf(file_->path())) return;
  Fail(ErrorKind::kCorruption,
       "{} is missing, so this session may have lost its temporary tables; open a new one",
       file_->path());
}

bool SessionLock::IsHeld(const std::string& leases_folder, const std::string& id) {
  std::optional<PosixFile> file =
      PosixFile::OpenIfPresent(leases_folder + '/' + id + kSessionSuffix, O_RDONLY);
  return file && file->IsLockedElsewhere();
}

}  // namespace drumlin
