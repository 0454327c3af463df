// The write locks that one session holds on the tables of a DB. They are the system's locks, so
// they exclude other threads and processes alike, and end with their process. One thread at a time.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "storage/db_folder.h"
#include "storage/posix_file.h"

namespace drumlin {

class LockFile;

class TableLocks {
 public:
  enum class Wait : uint8_t { kTaken, kTimedOut, kDeadlock };

  // Touches nothing. The DB must exist by the first lock.
  explicit TableLocks(const std::string& db_folder);
  ~TableLocks();

  // False if another holds the lock, or is waiting for it.
  bool TryTake(int64_t table_id);
  // The same for one commit that changes no row. Such holders do not exclude each other, and Take
  // outwaits them whatever its timeout. Take no other lock until this one is released.
  bool TryTakeBriefly(int64_t table_id);

  // kDeadlock is given at once, to the one session whose wait would close a cycle. `interrupt` is
  // called every few milliseconds, and may throw to end the wait.
  Wait Take(int64_t table_id, std::chrono::milliseconds timeout,
            const std::function<void()>& interrupt);

  // In the order of their taking.
  const std::vector<int64_t>& held() const { return held_; }
  bool Holds(int64_t table_id) const;

  // Throws kConflict if their file has been removed or replaced, so that they excluded nobody.
  void RequireIntact() const;

  // Releases all but the first `count` of held().
  void KeepFirst(size_t count) noexcept;

 private:
  LockFile& file();
  bool TryTake(int64_t table_id, LockMode mode);
  bool WouldCloseCycle(int64_t wanted_id);

  DbFolder folder_;
  std::unique_ptr<LockFile> file_;  // Open only while a lock is held or wanted.
  std::vector<int64_t> held_;
};

}  // namespace drumlin
