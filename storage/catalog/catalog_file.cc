#include "storage/catalog/catalog_file.h"

#include <fcntl.h>

#include <string>

#include "core/error.h"
#include "storage/catalog/catalog_errors.h"
#include "storage/catalog/catalog_mark.h"
#include "storage/catalog/keyring.h"
#include "storage/catalog/remote_store.h"
#include "storage/catalog/schema.h"
#include "storage/posix_file.h"

namespace drumlin {
namespace {

// Each holds a page cache of up to 2 MB, and transactions are too short to need many at once.
constexpr size_t kMaxIdleConnections = 8;

// SQLite cannot make its side files in a read-only folder, so the way in depends on which are
// there.
SqliteAccess AccessForReadOnly(const std::string& path) {
  const std::optional<struct stat> log = StatusOf(path + "-wal");
  if (!log) return SqliteAccess::kImmutable;
  return StatusOf(path + "-shm") ? SqliteAccess::kReadOnly : SqliteAccess::kPrivateLog;
}

// A refresh attaches its source, and may have lacked the memory to detach it.
bool HasAttachment(SqliteConnection& sql) {
  constexpr int64_t kTemporaryDb = 1;
  for (SqliteRows rows = sql.Query("PRAGMA database_list"); rows.Next();) {
    if (rows.Integer(0) > kTemporaryDb) return true;
  }
  return false;
}

// A commit that failed or was killed at its last step may lie whole at the end of the log. No
// reader sees it, but after a crash SQLite would. This commit changes nothing, takes that place in
// the log, and syncs all before it.
void CommitNothing(SqliteConnection& sql) {
  sql.Run("BEGIN IMMEDIATE");
  const int64_t id = sql.Integer("PRAGMA application_id").value_or(0);
  sql.RunScript("PRAGMA application_id = " + std::to_string(id) + "; COMMIT");
}

// Whether it is certain that the commit which has just thrown `failure` is gone for good.
bool TryToUndo(SqliteConnection& sql, const Error& failure) {
  const auto* no_room = dynamic_cast<const NoRoom*>(&failure);
  if (sql.in_transaction()) return true;
  try {
    CommitNothing(sql);
    return true;
  } catch (const Error&) {
    return no_room != nullptr && no_room->refused_write();
  }
}

}  // namespace

CatalogFile::Transaction::Transaction(CatalogFile& catalog,
                                      std::unique_ptr<SqliteConnection> connection,
                                      std::string_view begin, std::unique_lock<std::mutex> turn)
    : catalog_(catalog), turn_(std::move(turn)), connection_(std::move(connection)) {
  rows_changed_before_ = connection_->RowsChanged();
  connection_->Run(begin);
  // Each time, as a newer Drumlin may have changed the file. This first read fixes the snapshot.
  CheckCatalogFormat(*connection_);
  catalog.keys().Unlock(*connection_);
}

CatalogFile::Transaction::~Transaction() {
  if (connection_ != nullptr) catalog_.ReturnConnection(std::move(connection_));
}

void CatalogFile::Transaction::Commit(const std::function<void()>& on_undone) {
  std::optional<CatalogMark> mark;
  try {
    if (connection_->RowsChanged() != rows_changed_before_) mark = CountWrite(*connection_);
  } catch (...) {
    if (on_undone) on_undone();
    throw;
  }
  try {
    connection_->Run("COMMIT");
  } catch (const Error& failure) {
    if (turn_.owns_lock() && !TryToUndo(*connection_, failure)) throw CommitInDoubt(failure);
    if (on_undone) on_undone();
    throw;
  }
  if (mark) WriteCatalogMark(catalog_.folder_, *mark);
}

CatalogFile::CatalogFile(DbFolder folder, std::shared_ptr<const RootKey> root_key)
    : folder_(std::move(folder)),
      keys_(std::make_unique<Keyring>(folder_.path(), std::move(root_key))) {}

CatalogFile::~CatalogFile() {
  if (process_.IsThisOne()) return;
  // Closing would checkpoint and remove the log that the parent still uses.
  for (std::unique_ptr<SqliteConnection>& connection : idle_) std::ignore = connection.release();
}

bool CatalogFile::Exists() {
  process_.Require(folder_.path());
  if (!exists_ && folder_.HoldsDb()) exists_ = true;
  return exists_;
}

std::shared_ptr<const RootKey> CatalogFile::root_key() {
  if (!keys_->is_encrypted()) return nullptr;
  const std::optional<Transaction> transaction = BeginRead();
  return transaction ? keys_->RequireRootInForce(transaction->sql()) : keys_->root();
}

void CatalogFile::PrepareForWriting() {
  process_.Require(folder_.path());
  if (prepared_) return;
  // Nothing is added to a folder whose catalog is foreign or newer.
  if (const std::optional<Transaction> transaction = BeginRead()) {
    RequireStoreRecord(transaction->sql(), folder_);
  }
  folder_.PrepareForWriting([this](const std::string& path) { WriteNewCatalog(path, &keys()); });
  // Another process may have made it just now, with another key or none.
  if (!keys_->is_unlocked()) BeginRead();
  prepared_ = true;
}

std::optional<CatalogFile::Transaction> CatalogFile::BeginRead() {
  if (!Exists()) return std::nullopt;
  // Once is enough: SQLite drops a log only where no connection is open.
  const std::optional<CatalogMark> mark =
      has_reached_mark_ ? std::nullopt : ReadCatalogMark(folder_);
  const auto begin = [&](std::unique_ptr<SqliteConnection> connection) {
    if (mark) RequireMarkReached(*connection, folder_, *mark);
    has_reached_mark_ = true;
    return Transaction(*this, std::move(connection), "BEGIN", {});
  };
  try {
    return begin(TakeConnection());
  } catch (const NoRoom&) {
    // The log's index could not be made, so no other connection has the file open. Two that copied
    // at once would each wait for the other.
    PosixFile turn = PosixFile::Open(folder_.path(), O_RDONLY);
    turn.Lock();
    return begin(Connect(SqliteAccess::kCopy));
  }
}

CatalogFile::Transaction CatalogFile::BeginWrite() {
  PrepareForWriting();
  std::unique_lock turn(writer_mutex_);
  // A deferred transaction would fail at once, without waiting, after another's commit.
  return {*this, TakeConnection(), "BEGIN IMMEDIATE", std::move(turn)};
}

void CatalogFile::Settle() {
  try {
    const Transaction transaction = BeginWrite();
    transaction.sql().Run("ROLLBACK");
    CommitNothing(transaction.sql());
  } catch (const NoRoom&) {
    // Deleting is what makes room. A log that cannot grow has no commit past its last visible one.
    if (auto log = PosixFile::OpenIfPresent(folder_.catalog() + "-wal", O_RDONLY)) log->Sync();
  }
}

std::unique_ptr<SqliteConnection> CatalogFile::Connect(SqliteAccess access) {
  auto connection = std::make_unique<SqliteConnection>(folder_.catalog(), access);
  connection->RunScript("PRAGMA synchronous = FULL; PRAGMA trusted_schema = OFF");
  // What an old key wrapped must not linger in free pages.
  if (keys_->is_encrypted()) connection->RunScript("PRAGMA secure_delete = ON");
  connection->set_keys(keys_.get());
  return connection;
}

std::unique_ptr<SqliteConnection> CatalogFile::TakeConnection() {
  std::unique_lock lock(mutex_);
  if (!idle_.empty()) {
    std::unique_ptr<SqliteConnection> connection = std::move(idle_.back());
    idle_.pop_back();
    return connection;
  }
  const std::string path = folder_.catalog();
  if (!fork_guard_) {
    read_only_ = !folder_.IsWritable();
    fork_guard_.emplace(path);
  }
  lock.unlock();
  return Connect(read_only_ ? AccessForReadOnly(path) : SqliteAccess::kReadWrite);
}

void CatalogFile::ReturnConnection(std::unique_ptr<SqliteConnection> connection) noexcept {
  if (!process_.IsThisOne()) {
    std::ignore = connection.release();
    return;
  }
  // A copy, or an immutable connection, would never notice what others commit later.
  if (connection->access() != SqliteAccess::kReadWrite) return;
  try {
    if (connection->in_transaction()) connection->Run("ROLLBACK");
    if (HasAttachment(*connection)) return;
    const std::lock_guard lock(mutex_);
    if (idle_.size() < kMaxIdleConnections) idle_.push_back(std::move(connection));
  } catch (const std::exception&) {
    connection.reset();  // Closing rolls back too.
  }
}

}  // namespace drumlin
