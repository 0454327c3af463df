// The options and outcomes of moving rows into and out of tables. Plain values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "drumlin/csv_options.h"  // IWYU pragma: export

namespace drumlin {

struct LoadSettings {
  // Puts a new table in place of any table of that name, in the same commit.
  bool replace = false;
  // Off, and without `replace`, it is an error that the table exists.
  bool append = true;
  // Passes over files whose content this table has loaded before.
  bool skip_loaded = false;
  // As PARTITION_ROWS and COMPRESSION in CREATE TABLE. A new table keeps them; an append uses them
  // for its own rows only.
  std::optional<uint64_t> partition_rows;
  std::optional<std::string> compression;
  // What CLUSTER BY takes, outer brackets optional. The table gets this key, and the loaded rows
  // are sorted by it. Without it, rows keep their order, even where the table has a key.
  std::optional<std::string> cluster_by;
  CsvOptions csv;
  // A folder named as Hive does, such as year=2026, gives the files in it a column.
  bool folder_columns = true;
};

struct LoadReport {
  std::string statement_id;
  std::string table;
  bool created = false;
  uint64_t rows = 0;
  uint64_t partitions = 0;
  uint64_t stored_bytes = 0;
  std::vector<std::string> files_loaded;
  std::vector<std::string> files_skipped;
};

struct ExportSettings {
  // For CSV and TSV only: puts an apostrophe before each text and column name that a spreadsheet
  // would take for a formula. Numbers stay as they are. Off, every value is written exactly.
  bool spreadsheet_safe = false;
};

struct ExportReport {
  uint64_t rows = 0;
  uint64_t file_bytes = 0;
};

}  // namespace drumlin
