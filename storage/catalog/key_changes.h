// Changes of a DB's root key and database key. Each works within the caller's write transaction, so
// it is made wholly or not at all.
#pragma once

#include "storage/catalog/keyring.h"

namespace drumlin {

// For a new catalog.
void StoreFirstKey(SqliteConnection& sql, Keyring& keys);

// Once it is committed, `root` opens the catalog and the key before it does not.
void ChangeRootKey(SqliteConnection& sql, const RootKey& root);

// What is written from now on lies under a new database key. The earlier ones stay, under it.
void ChangeDatabaseKey(SqliteConnection& sql);

// Gives a secondary the root, database and table keys of its primary; nothing if neither is
// encrypted. Throws kIo if that would undo a rotation of the secondary.
void ShareKeys(SqliteConnection& primary, SqliteConnection& secondary);

}  // namespace drumlin
