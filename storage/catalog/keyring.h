// The keys of one DB that this process has unwrapped. The root key wraps the current database key,
// which wraps the earlier ones. A database key wraps table keys, and those wrap the keys of files.
// Ids are random, so one names the same key in every copy of a catalog. Safe from any thread.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "core/buffer.h"
#include "storage/catalog/sqlite.h"
#include "storage/encryption/key_file.h"

namespace drumlin {

struct NamedKey {
  static NamedKey Random();

  int64_t id = 0;
  SecretKey key;
};

class Keyring {
 public:
  // With no root key, it is for a DB that is not encrypted. `db` is for messages.
  Keyring(std::string db, std::shared_ptr<const RootKey> root)
      : db_(std::move(db)), is_encrypted_(root != nullptr), root_(std::move(root)) {}

  bool is_encrypted() const { return is_encrypted_; }
  std::shared_ptr<const RootKey> root() const;
  void set_root(std::shared_ptr<const RootKey> root);

  // Takes over the database keys of a primary, so that it opens a secondary that has yet to follow
  // a rotation.
  void Learn(const Keyring& primary);

  // The functions below read within the caller's transaction.

  // Begins each transaction. Throws kIo for a key that is wrong, missing or needless.
  void Unlock(SqliteConnection& sql);
  // Whether that has ever succeeded.
  bool is_unlocked() const { return is_unlocked_; }
  // The root key that opens the catalog now. Where another process has replaced it, the key file is
  // read again; a kIo if that does not have the new key.
  std::shared_ptr<const RootKey> RequireRootInForce(SqliteConnection& sql);

  // As of the latest Unlock, if there was one.
  std::optional<NamedKey> LatestDatabaseKey() const;
  std::optional<SecretKey> FindDatabaseKey(int64_t id) const;
  NamedKey CurrentDatabaseKey(SqliteConnection& sql) const;
  // For one that this transaction has made.
  void AddDatabaseKey(const NamedKey& key);

  // Throws kCorruption if the catalog has lost it.
  SecretKey TableKey(SqliteConnection& sql, int64_t table_key_id);
  // That under the current database key, which it makes if need be.
  NamedKey CurrentTableKey(SqliteConnection& sql, int64_t table_id);

 private:
  // Null where RequireRootInForce throws kIo.
  std::shared_ptr<const RootKey> RootInForce(SqliteConnection& sql);
  void LoadDatabaseKeys(SqliteConnection& sql, int64_t current_id);

  const std::string db_;
  const bool is_encrypted_;
  std::atomic<bool> is_unlocked_ = false;

  mutable std::mutex mutex_;
  std::shared_ptr<const RootKey> root_;
  std::optional<int64_t> latest_id_;
  std::optional<int64_t> loaded_revision_;
  std::map<int64_t, SecretKey> database_keys_;
  std::map<int64_t, SecretKey> table_keys_;
};

// Null unless the catalog is encrypted.
Keyring* KeysOf(const SqliteConnection& sql);

// The `wrapped_key` of a row of `database_keys`.
Buffer WrapDatabaseKey(const SecretKey& wrapping, const NamedKey& key);

}  // namespace drumlin
