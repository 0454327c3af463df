#include "storage/catalog/keyring.h"

#include <array>
#include <bit>
#include <cstring>

#include "core/error.h"
#include "storage/encryption/cipher.h"
#include "storage/file_id.h"
#include "storage/posix_file.h"

namespace drumlin {
namespace {

constexpr std::string_view kDatabaseKey = "database key";
constexpr std::string_view kTableKey = "table key";

std::array<uint8_t, sizeof(int64_t)> BytesOf(int64_t id) {
  return std::bit_cast<std::array<uint8_t, sizeof id>>(id);
}

[[noreturn]] void FailDamagedKey(const SqliteConnection& sql, std::string_view kind, int64_t id) {
  Fail(ErrorKind::kCorruption, "{} is damaged: its {} with id {} is missing or has been changed",
       sql.path(), kind, id);
}

int64_t CurrentId(SqliteConnection& sql) {
  return sql.Integer("SELECT database_key_id FROM encryption").value_or(0);
}

std::string RootFingerprint(SqliteConnection& sql) {
  SqliteRows rows = sql.Query("SELECT root_fingerprint FROM encryption");
  return rows.Next() ? rows.Text(0) : "";
}

std::optional<SecretKey> UnwrapDatabaseKey(SqliteConnection& sql, const SecretKey& wrapping,
                                           int64_t id) {
  SqliteRows rows =
      sql.Query("SELECT wrapped_key FROM database_keys WHERE database_key_id = ?", id);
  if (!rows.Next()) FailDamagedKey(sql, kDatabaseKey, id);
  return UnsealKey(wrapping, kDatabaseKey, rows.Blob(0), BytesOf(id));
}

// A pipe has given all that it had, and to open it again could wait for ever.
std::shared_ptr<const RootKey> ReadAgain(const RootKey& root) {
  try {
    const std::optional<struct stat> status = StatusOf(root.path);
    return status && S_ISREG(status->st_mode) ? ReadKeyFile(root.path) : nullptr;
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace

NamedKey NamedKey::Random() {
  uint64_t bits = 0;
  std::memcpy(&bits, FileId::Random().bytes.data(), sizeof bits);
  return {static_cast<int64_t>(bits >> 1), SecretKey::Random()};
}

std::shared_ptr<const RootKey> Keyring::root() const {
  const std::scoped_lock lock(mutex_);
  return root_;
}

void Keyring::set_root(std::shared_ptr<const RootKey> root) {
  const std::scoped_lock lock(mutex_);
  root_ = std::move(root);
}

void Keyring::Learn(const Keyring& primary) {
  const std::scoped_lock lock(mutex_, primary.mutex_);
  database_keys_.insert(primary.database_keys_.begin(), primary.database_keys_.end());
}

void Keyring::Unlock(SqliteConnection& sql) {
  if (is_unlocked_ && !is_encrypted_) return;
  SqliteRows rows = sql.Query("SELECT database_key_id, revision FROM encryption");
  const bool needs_key = rows.Next();
  if (needs_key && !is_encrypted_) {
    Fail(ErrorKind::kIo,
         "{} is encrypted, and no key was given; name the file of key {} with --key-file, or with "
         "the option key_file",
         db_, RootFingerprint(sql));
  }
  if (!needs_key && is_encrypted_) {
    Fail(ErrorKind::kIo,
         "{} is not encrypted, and a key was given; leave the key out, or load the data into a "
         "new database with it",
         db_);
  }
  if (needs_key) {
    std::unique_lock lock(mutex_);
    if (latest_id_ != rows.Integer(0) || loaded_revision_ != rows.Integer(1)) {
      lock.unlock();
      LoadDatabaseKeys(sql, rows.Integer(0));
      lock.lock();
      latest_id_ = rows.Integer(0);
      loaded_revision_ = rows.Integer(1);
    }
  }
  is_unlocked_ = true;
}

void Keyring::LoadDatabaseKeys(SqliteConnection& sql, int64_t current_id) {
  std::optional<SecretKey> current = FindDatabaseKey(current_id);
  if (!current) current = UnwrapDatabaseKey(sql, RequireRootInForce(sql)->key, current_id);
  if (!current) FailDamagedKey(sql, kDatabaseKey, current_id);
  AddDatabaseKey({current_id, *current});
  for (const int64_t id : sql.Integers("SELECT database_key_id FROM database_keys")) {
    if (FindDatabaseKey(id)) continue;
    const std::optional<SecretKey> earlier = UnwrapDatabaseKey(sql, *current, id);
    if (!earlier) FailDamagedKey(sql, kDatabaseKey, id);
    AddDatabaseKey({id, *earlier});
  }
}

std::shared_ptr<const RootKey> Keyring::RootInForce(SqliteConnection& sql) {
  const int64_t id = CurrentId(sql);
  std::shared_ptr<const RootKey> held = root();
  if (UnwrapDatabaseKey(sql, held->key, id)) return held;
  if (held->key.Fingerprint() == RootFingerprint(sql)) FailDamagedKey(sql, kDatabaseKey, id);
  held = ReadAgain(*held);
  if (held == nullptr || !UnwrapDatabaseKey(sql, held->key, id)) return nullptr;
  set_root(held);
  return held;
}

std::shared_ptr<const RootKey> Keyring::RequireRootInForce(SqliteConnection& sql) {
  if (std::shared_ptr<const RootKey> found = RootInForce(sql)) return found;
  const std::shared_ptr<const RootKey> held = root();
  if (is_unlocked_) {
    Fail(ErrorKind::kIo, "the key of {} has been rotated from {} to {}; open it with the new one",
         db_, held->key.Fingerprint(), RootFingerprint(sql));
  }
  Fail(ErrorKind::kIo, "wrong key: {} is encrypted with key {}, and {} holds key {}", db_,
       RootFingerprint(sql), held->path, held->key.Fingerprint());
}

std::optional<NamedKey> Keyring::LatestDatabaseKey() const {
  const std::scoped_lock lock(mutex_);
  if (!latest_id_) return std::nullopt;
  return NamedKey{*latest_id_, database_keys_.at(*latest_id_)};
}

std::optional<SecretKey> Keyring::FindDatabaseKey(int64_t id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = database_keys_.find(id);
  return found != database_keys_.end() ? std::optional(found->second) : std::nullopt;
}

NamedKey Keyring::CurrentDatabaseKey(SqliteConnection& sql) const {
  const int64_t id = CurrentId(sql);
  const std::optional<SecretKey> key = FindDatabaseKey(id);
  if (!key) FailDamagedKey(sql, kDatabaseKey, id);
  return {id, *key};
}

void Keyring::AddDatabaseKey(const NamedKey& key) {
  const std::scoped_lock lock(mutex_);
  database_keys_.emplace(key.id, key.key);
}

SecretKey Keyring::TableKey(SqliteConnection& sql, int64_t table_key_id) {
  std::unique_lock lock(mutex_);
  if (const auto known = table_keys_.find(table_key_id); known != table_keys_.end()) {
    return known->second;
  }
  lock.unlock();
  SqliteRows rows = sql.Query(
      "SELECT database_key_id, wrapped_key FROM table_keys WHERE table_key_id = ?", table_key_id);
  std::optional<SecretKey> key = rows.Next() ? FindDatabaseKey(rows.Integer(0)) : std::nullopt;
  if (key) key = UnsealKey(*key, kTableKey, rows.Blob(1), BytesOf(table_key_id));
  if (!key) FailDamagedKey(sql, kTableKey, table_key_id);
  lock.lock();
  table_keys_.emplace(table_key_id, *key);
  return *key;
}

NamedKey Keyring::CurrentTableKey(SqliteConnection& sql, int64_t table_id) {
  const NamedKey database = CurrentDatabaseKey(sql);
  if (const std::optional<int64_t> id = sql.Integer(
          "SELECT table_key_id FROM table_keys WHERE table_id = ? AND database_key_id = ?",
          table_id, database.id)) {
    return {*id, TableKey(sql, *id)};
  }
  NamedKey made = NamedKey::Random();
  sql.Run(R"(INSERT INTO table_keys (table_key_id, table_id, database_key_id, wrapped_key)
             VALUES (?, ?, ?, ?))",
          made.id, table_id, database.id,
          Seal(database.key, kTableKey, made.key.bytes(), BytesOf(made.id)).bytes());
  return made;
}

Keyring* KeysOf(const SqliteConnection& sql) {
  return sql.keys() != nullptr && sql.keys()->is_encrypted() ? sql.keys() : nullptr;
}

Buffer WrapDatabaseKey(const SecretKey& wrapping, const NamedKey& key) {
  return Seal(wrapping, kDatabaseKey, key.key.bytes(), BytesOf(key.id));
}

}  // namespace drumlin
