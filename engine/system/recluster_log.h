// The passes of reclustering that a DB has had, from every process: lines of JSON in history/,
// each sealed if the DB is encrypted. Safe from any thread.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "drumlin/maintenance.h"
#include "storage/table_definition.h"

namespace drumlin {

class CatalogFile;
class DbFolder;

// Some 25,000 passes. A full log takes the place of the one before it.
inline constexpr uint64_t kReclusterLogBytes = uint64_t{8} << 20;

struct ReclusterRecord {
  int64_t start_micros = 0;
  int64_t end_micros = 0;
  int64_t table_id = 0;
  QualifiedName name;
  bool is_automatic = false;
  // Its `table`, and why it stopped, are not kept. A depth that was never measured is 0.
  ReclusterReport report;
  std::string error;  // Empty unless the pass failed or was cancelled.
};

// Durably. The record is lost where the disk is full, since the work is committed by now.
void AppendToReclusterLog(CatalogFile& catalog, const ReclusterRecord& record) noexcept;

// Oldest first. They need not exist.
std::vector<std::string> ReclusterLogPaths(const DbFolder& folder);

struct ReclusterLog {
  std::vector<ReclusterRecord> records;  // Oldest first.
  bool is_torn = false;                  // Some line was never written whole.
};

// An error for a changed line, or a newer format, names the file.
ReclusterLog ReadReclusterLog(CatalogFile& catalog, const std::string& path);

// Seals each line afresh, under the current database key.
void ResealReclusterLog(CatalogFile& catalog);

}  // namespace drumlin
