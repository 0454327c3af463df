// An empty file whose byte offsets serve as named locks. They belong to this opening of it, so two
// LockFiles exclude each other within a process too. Failures are kIo. One thread at a time.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "storage/catalog/fork_guard.h"
#include "storage/posix_file.h"

namespace drumlin {

class LockFile {
 public:
  // Makes the file if it is missing.
  explicit LockFile(std::string path);
  LockFile(const LockFile&) = delete;
  LockFile& operator=(const LockFile&) = delete;
  ~LockFile();

  bool TryLock(int64_t offset, LockMode mode = LockMode::kExclusive);
  void Unlock(int64_t offset, int64_t length = 1) noexcept;

  // Where a lock of another LockFile begins, if one lies in the range.
  std::optional<int64_t> FindForeignLock(int64_t offset, int64_t length) const;
  // Whether another LockFile has locked the byte, and does not share it.
  bool IsLockedExclusively(int64_t offset) const;

  // Throws kConflict if its path has come to name another file, or none.
  void RequireInPlace() const;

 private:
  std::string path_;
  OwningProcess process_;
  int descriptor_;
};

}  // namespace drumlin
