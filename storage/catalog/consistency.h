// The rules that the catalog's rows keep among themselves. Reads within the caller's transaction.
#pragma once

#include <functional>
#include <string>

#include "storage/catalog/sqlite.h"

namespace drumlin {

// Calls `report` for each broken rule, SQLite's own included. `table` may be empty.
void CheckCatalogConsistency(
    SqliteConnection& sql,
    const std::function<void(const std::string& table, const std::string& fault)>& report);

// Throws kCorruption for the first, as "`path` is damaged, so `consequence`: ...".
void RequireConsistentCatalog(SqliteConnection& sql, const std::string& path,
                              const char* consequence);

}  // namespace drumlin
