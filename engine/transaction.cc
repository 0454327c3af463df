#include "engine/transaction.h"

#include <algorithm>
#include <iterator>

#include "core/error.h"
#include "storage/catalog/catalog_errors.h"

namespace drumlin {

void Transaction::Begin(const Storage::View& now) {
  is_open_ = true;
  begin_version_ = now.version();
  begin_epoch_ = now.epoch();
}

void Transaction::AddStatement(const std::string& statement_id) {
  // A statement comes here once for each of its sets of parameters.
  if (!statement_ids_.empty() && statement_ids_.back() == statement_id) return;
  statement_ids_.push_back(statement_id);
}

bool Transaction::HasStatement(std::string_view statement_id) const {
  return std::ranges::find(statement_ids_, statement_id) != statement_ids_.end();
}

void Transaction::Add(std::vector<TableChange> changes) {
  changes_.insert(changes_.end(), std::make_move_iterator(changes.begin()),
                  std::make_move_iterator(changes.end()));
}

void Transaction::RollbackTo(const Savepoint& savepoint) noexcept {
  while (changes_.size() > savepoint.changes) changes_.pop_back();
  statement_ids_.resize(savepoint.statements);
  locks_.KeepFirst(savepoint.locks);
}

void Transaction::Commit() {
  try {
    if (!changes_.empty()) {
      locks_.RequireIntact();
      storage_.Commit(changes_, Committer{statement_ids_, &owner_, begin_epoch_});
    }
  } catch (const CommitInDoubt&) {
    Rollback();
    throw;
  } catch (const Error& error) {
    Rollback();
    Fail(error.kind(), "{}; the transaction was rolled back", error.what());
  } catch (...) {
    Rollback();
    throw;
  }
  // The commit has taken the files, so nothing is left to undo.
  Rollback();
}

void Transaction::Rollback() noexcept {
  is_open_ = false;
  changes_.clear();
  streams_.clear();
  statement_ids_.clear();
  locks_.KeepFirst(0);
}

}  // namespace drumlin
