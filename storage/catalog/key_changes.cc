#include "storage/catalog/key_changes.h"

#include <set>
#include <vector>

#include "core/error.h"

namespace drumlin {
namespace {

// The row of `encryption`, as far as it concerns keys.
struct KeyState {
  friend bool operator==(const KeyState&, const KeyState&) = default;

  int64_t current_id = 0;
  std::string root_fingerprint;
  int64_t rotations = 0;
  std::set<int64_t> ids;
};

KeyState ReadState(SqliteConnection& sql) {
  const std::vector<int64_t> ids = sql.Integers("SELECT database_key_id FROM database_keys");
  SqliteRows row = sql.Query("SELECT database_key_id, root_fingerprint, rotations FROM encryption");
  Invariant(row.Next(), "the database is encrypted");
  return {row.Integer(0), row.Text(1), row.Integer(2), {ids.begin(), ids.end()}};
}

void WriteState(SqliteConnection& sql, const Keyring& keys, const RootKey& root,
                const KeyState& state) {
  const auto find = [&](int64_t id) {
    const std::optional<SecretKey> key = keys.FindDatabaseKey(id);
    if (!key) Fail(ErrorKind::kInternal, "internal error: database key {} is not loaded", id);
    return NamedKey{id, *key};
  };
  const NamedKey current = find(state.current_id);
  for (const int64_t id : state.ids) {
    sql.Run("INSERT OR REPLACE INTO database_keys (database_key_id, wrapped_key) VALUES (?, ?)", id,
            WrapDatabaseKey(id == current.id ? root.key : current.key, find(id)).bytes());
  }
  // An old root key has seen the database key of an interrupted rekey, so the next starts afresh.
  sql.Run(R"(UPDATE encryption SET is_rekeying = is_rekeying AND root_fingerprint = ?2,
               has_old_copies = has_old_copies OR database_key_id <> ?1 OR root_fingerprint <> ?2,
               database_key_id = ?1, root_fingerprint = ?2, rotations = ?3,
               revision = revision + 1)",
          current.id, root.key.Fingerprint(), state.rotations);
}

}  // namespace

void StoreFirstKey(SqliteConnection& sql, Keyring& keys) {
  const NamedKey first = NamedKey::Random();
  const std::shared_ptr<const RootKey> root = keys.root();
  keys.AddDatabaseKey(first);
  sql.Run("INSERT INTO encryption (database_key_id, root_fingerprint) VALUES (?, ?)", first.id,
          root->key.Fingerprint());
  WriteState(sql, keys, *root, {.current_id = first.id, .ids = {first.id}});
}

void ChangeRootKey(SqliteConnection& sql, const RootKey& root) {
  KeyState state = ReadState(sql);
  ++state.rotations;
  WriteState(sql, *KeysOf(sql), root, state);
}

void ChangeDatabaseKey(SqliteConnection& sql) {
  Keyring& keys = *KeysOf(sql);
  const std::shared_ptr<const RootKey> root = keys.RequireRootInForce(sql);
  const NamedKey made = NamedKey::Random();
  keys.AddDatabaseKey(made);
  KeyState state = ReadState(sql);
  state.current_id = made.id;
  state.ids.insert(made.id);
  WriteState(sql, keys, *root, state);
}

void ShareKeys(SqliteConnection& primary, SqliteConnection& secondary) {
  Keyring* const given = KeysOf(primary);
  Keyring* const keys = KeysOf(secondary);
  Invariant((given == nullptr) == (keys == nullptr), "both are opened with the same key");
  if (given == nullptr) return;
  const std::shared_ptr<const RootKey> root = given->RequireRootInForce(primary);
  keys->Learn(*given);
  const KeyState offered = ReadState(primary);
  const KeyState before = ReadState(secondary);
  if (before.root_fingerprint != offered.root_fingerprint &&
      before.rotations >= offered.rotations) {
    Fail(ErrorKind::kIo,
         "{} has been rotated to key {}, and its primary has key {}; rotate either to the other's",
         secondary.path(), before.root_fingerprint, offered.root_fingerprint);
  }
  KeyState after = offered;
  // One that has been rekeyed does not go back to the key that it gave up.
  if (before.ids.contains(offered.current_id)) after.current_id = before.current_id;
  after.ids.insert(before.ids.begin(), before.ids.end());
  if (after != before) WriteState(secondary, *keys, *root, after);
  keys->set_root(root);
  SqliteRows rows =
      primary.Query("SELECT table_key_id, table_id, database_key_id, wrapped_key FROM table_keys");
  while (rows.Next()) {
    secondary.Run(R"(INSERT OR IGNORE INTO table_keys
                     (table_key_id, table_id, database_key_id, wrapped_key) VALUES (?, ?, ?, ?))",
                  rows.Integer(0), rows.Integer(1), rows.Integer(2), rows.Blob(3));
  }
}

}  // namespace drumlin
