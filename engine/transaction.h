// One session's uncommitted work and its table locks. Between transactions it holds only the locks
// of the running statement. Destroying it rolls back. One thread at a time.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "storage/locks/table_locks.h"
#include "storage/storage.h"

namespace drumlin {

class Transaction {
 public:
  // How much it held at some moment between statements.
  struct Savepoint {
    size_t changes = 0;
    size_t statements = 0;
    size_t locks = 0;
  };

  explicit Transaction(Storage& storage) : storage_(storage), locks_(storage.folder()) {}

  bool is_open() const { return is_open_; }
  // The newest version when it was opened. Its statements all read a stream up to there.
  int64_t begin_version() const { return begin_version_; }
  // In the order in which they were made.
  std::span<const TableChange> changes() const { return changes_; }
  TableLocks& locks() { return locks_; }
  // Of the session's temporary tables, which outlast its transactions.
  SessionLock& owner() { return owner_; }

  void Begin(const Storage::View& now);
  // Makes the statement's id stand for this transaction's commit.
  void AddStatement(const std::string& statement_id);
  bool HasStatement(std::string_view statement_id) const;
  void Add(std::vector<TableChange> changes);
  // The stream as this transaction first saw it, whoever has consumed it since.
  StreamSummary PinStream(const StreamSummary& stream) {
    return streams_.try_emplace(stream.id, stream).first->second;
  }

  Savepoint savepoint() const {
    return {changes_.size(), statement_ids_.size(), locks_.held().size()};
  }
  // Drops the later work and its locks. The transaction stays open.
  void RollbackTo(const Savepoint& savepoint) noexcept;

  // Either ends the transaction and releases its locks. A commit that throws has rolled back.
  void Commit();
  void Rollback() noexcept;

 private:
  Storage& storage_;
  TableLocks locks_;
  SessionLock owner_;
  bool is_open_ = false;
  int64_t begin_version_ = 0;
  int64_t begin_epoch_ = 0;
  std::vector<std::string> statement_ids_;
  std::vector<TableChange> changes_;
  std::map<int64_t, StreamSummary> streams_;
};

}  // namespace drumlin
