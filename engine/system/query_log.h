// One file of the query history. If `catalog` is encrypted, each record is stored as the sealed
// body of another. Safe from any thread, and beside writers.
#pragma once

#include <optional>
#include <string>

#include "core/buffer.h"
#include "engine/system/statement_record.h"

namespace drumlin {

class CatalogFile;

// The bytes to append. Empty while there is no DB.
std::optional<Buffer> AsStored(const StatementRecord& record, CatalogFile* catalog);

struct QueryLog {
  Buffer records;        // Whole and unsealed, for DecodeRecords.
  bool is_torn = false;  // Some record was never written whole.
};

// Empty if the file is missing. An error for a changed record, or a newer format, names it.
QueryLog ReadQueryLog(const std::string& path, CatalogFile* catalog);

// Replaces the file by one whose records are sealed under the current database key.
void ResealQueryLog(const std::string& path, CatalogFile* catalog);

}  // namespace drumlin
