// What a check of a DB found. A plain value.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace drumlin {

struct CheckFinding {
  std::string file;     // Its path, or its URL in a remote store.
  std::string table;    // Empty where it concerns no one table.
  std::string message;  // Complete in itself: it names the file too.
};

struct CheckFindings {
  // The DB is sound exactly when there is none.
  std::vector<CheckFinding> problems;
  // What does no harm, such as files that no table refers to.
  std::vector<CheckFinding> notes;
  // The catalog's ids of the partition files that have a problem, ascending.
  std::vector<int64_t> damaged_file_ids;

  // What was checked. Files and their rows include those of dropped tables.
  uint64_t tables = 0;
  uint64_t files = 0;
  uint64_t rows = 0;
  uint64_t stored_bytes = 0;
};

}  // namespace drumlin
