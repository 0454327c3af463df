// The tables that a catalog has only where its DB has a remote store. Each function works within
// the caller's transaction.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "storage/catalog/sqlite.h"
#include "storage/db_folder.h"

namespace drumlin {

// Adds the tables, with a new random id for the DB.
void AddRemoteStoreTables(SqliteConnection& sql);
// Empty for a local DB.
std::optional<std::string> ReadDatabaseId(SqliteConnection& sql);
// Throws kCorruption if the DB has a remote store, and its folder does not name it.
void RequireStoreRecord(SqliteConnection& sql, const DbFolder& folder);

// A stranded file was in the store, and not in the catalog, when the folder took the store over. It
// may be all there is of a commit that another folder made, so maintenance spares it for a time.
void StrandFile(SqliteConnection& sql, const std::string& name, int64_t until_micros);
std::vector<std::string> ReadStrandedFiles(SqliteConnection& sql, int64_t now_micros);

}  // namespace drumlin
