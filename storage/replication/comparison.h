// A target's catalog beside the copy of a source's: whether a refresh may go ahead, and where their
// histories part. One thread at a time.
//
// While it lives, the target's connection has the copy attached as `source`, and the table `held`:
// the target's kObjectRows, with `is_own` for those that a refresh leaves as they are, because the
// source does not know them. A former primary has such, where it replicated only some databases.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "storage/replication/source_copy.h"

namespace drumlin {

struct UnmatchedCommit {
  CommitRecord commit;
  std::vector<std::string> tables;  // Those that it made, changed or dropped.
};

// Throws kConflict where a promotion has closed the target to the source, and kIo where it is
// another DB altogether.
void RequireOpenTo(const Role& from, const std::string& source, SqliteConnection& target,
                   const std::string& folder);

class Comparison {
 public:
  // `target` is in a transaction, which destruction rolls back unless it has been committed. Throws
  // as RequireOpenTo does.
  Comparison(const SourceCopy& source, SqliteConnection& target, std::string folder);
  Comparison(const Comparison&) = delete;
  Comparison& operator=(const Comparison&) = delete;
  ~Comparison();

  const SourceCopy& source() const { return source_; }
  SqliteConnection& target() const { return target_; }
  const Role& target_role() const { return target_role_; }
  int64_t target_version() const { return target_version_; }
  // The last version that the two have in common.
  int64_t fork() const { return fork_; }

  // The target's commits after the fork, oldest first.
  std::vector<UnmatchedCommit> Diverged() const;
  // Throws kConflict where the refresh could not leave the target's own objects whole.
  void RequireOwnObjectsSafe() const;

 private:
  void FindFork();
  void Detach() noexcept;

  const SourceCopy& source_;
  SqliteConnection& target_;
  const std::string folder_;
  Role target_role_;
  int64_t target_version_ = 0;
  int64_t fork_ = 0;
};

}  // namespace drumlin
