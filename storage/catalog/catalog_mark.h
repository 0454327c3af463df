// A small file beside the catalog that says how far the catalog has come. SQLite takes a damaged or
// missing write-ahead log for one whose writer was cut short, and drops its commits without a word.
// The mark is written after each commit and never synced, so it may lag, but is never ahead.
// Safe from any thread, and beside other processes.
#pragma once

#include <cstdint>
#include <optional>

#include "storage/catalog/sqlite.h"
#include "storage/db_folder.h"

namespace drumlin {

struct CatalogMark {
  int64_t catalog_id = 0;  // Random.
  int64_t writes = 0;      // The transactions that have changed a row.
  int64_t version = 0;
};

// Counts the caller's transaction, and gives the mark that is due once that has committed.
CatalogMark CountWrite(SqliteConnection& sql);
// If the disk refuses, the last mark stays.
void WriteCatalogMark(const DbFolder& folder, const CatalogMark& mark) noexcept;

// Empty if it is missing or torn. Throws kUnsupported for a newer format, and kCorruption for what
// can never have been a mark.
std::optional<CatalogMark> ReadCatalogMark(const DbFolder& folder);

// Throws kCorruption if the catalog is behind `mark`, or is another's, and then leaves its log as
// it is. The mark must have been read before `sql` was opened.
void RequireMarkReached(SqliteConnection& sql, const DbFolder& folder, const CatalogMark& mark);

}  // namespace drumlin
