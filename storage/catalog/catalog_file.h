// The SQLite file that says which tables and versions a DB has. Each transaction gets a connection
// of its own, so a reader never waits for a writer. Safe from any thread.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "storage/catalog/fork_guard.h"
#include "storage/catalog/sqlite.h"
#include "storage/db_folder.h"

namespace drumlin {

struct RootKey;

class CatalogFile {
 public:
  // Rolls back unless it was committed. One thread at a time; it must not outlive its catalog.
  class Transaction {
   public:
    Transaction(Transaction&&) = default;
    ~Transaction();

    SqliteConnection& sql() const { return *connection_; }
    // One that throws may yet have reached the disk. It calls `on_undone` where that is ruled out.
    void Commit(const std::function<void()>& on_undone = {});

   private:
    friend class CatalogFile;
    Transaction(CatalogFile& catalog, std::unique_ptr<SqliteConnection> connection,
                std::string_view begin, std::unique_lock<std::mutex> turn);

    CatalogFile& catalog_;
    std::unique_lock<std::mutex> turn_;
    std::unique_ptr<SqliteConnection> connection_;
    int64_t rows_changed_before_ = 0;
  };

  // Opens nothing yet.
  explicit CatalogFile(DbFolder folder, std::shared_ptr<const RootKey> root_key = nullptr);
  ~CatalogFile();

  const DbFolder& folder() const { return folder_; }
  bool Exists();

  Keyring& keys() const { return *keys_; }
  // Null unless it is encrypted. Throws kIo if another process has rotated it away from that key.
  std::shared_ptr<const RootKey> root_key();

  // Makes the DB if need be. Throws kIo if it is read-only.
  void PrepareForWriting();

  // Sees what was committed before the call, and nothing later. Empty if there is no DB.
  std::optional<Transaction> BeginRead();
  // Waits for other writers, and makes the DB if need be.
  Transaction BeginWrite();

  // After this, no crash takes back a commit that a reader has seen, or brings back one that was
  // cut short. Call it before deleting a file for what the catalog says, but for one's own commit.
  void Settle();

 private:
  std::unique_ptr<SqliteConnection> Connect(SqliteAccess access);
  std::unique_ptr<SqliteConnection> TakeConnection();
  void ReturnConnection(std::unique_ptr<SqliteConnection> connection) noexcept;

  const DbFolder folder_;
  const std::unique_ptr<Keyring> keys_;
  const OwningProcess process_;
  std::atomic<bool> exists_ = false;
  std::atomic<bool> prepared_ = false;
  std::atomic<bool> has_reached_mark_ = false;
  // Threads queue here, rather than in SQLite's busy handler, which sleeps and polls.
  std::mutex writer_mutex_;

  std::mutex mutex_;
  std::optional<ForkGuard> fork_guard_;  // From the first connection on.
  bool read_only_ = false;
  std::vector<std::unique_ptr<SqliteConnection>> idle_;
};

}  // namespace drumlin
