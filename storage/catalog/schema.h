// The catalog's SQL tables and its format version, which docs/reference/file_format.md describes.
// Stateless.
#pragma once

#include <cstdint>
#include <string>

#include "storage/catalog/sqlite.h"

namespace drumlin {

inline constexpr int64_t kCatalogFormatVersion = 1;

// Fills the empty file at `path`, which nobody else has open, and does not sync it.
void WriteNewCatalog(const std::string& path, Keyring* keys = nullptr);
// For a file that nobody else has open.
void UseWriteAheadLog(SqliteConnection& connection);

// A catalog in memory, as that of the DB at `path` would be when new.
std::unique_ptr<SqliteConnection> OpenEmptyCatalog(const std::string& path);

// Throws kCorruption for a file that is no catalog, and kUnsupported for a newer format.
void CheckCatalogFormat(SqliteConnection& connection);

}  // namespace drumlin
