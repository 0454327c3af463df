// Rows as CSV text that loads back to the same values. Stateless.
#pragma once

#include <string>

#include "core/column.h"

namespace drumlin {

struct CsvStyle {
  char delimiter = ',';
  bool spreadsheet_safe = false;  // As in ExportSettings. Such text no longer loads back the same.
};

std::string PrintCsvHeader(const Schema& schema, CsvStyle style);

// NULL is an empty field, and the empty string is "". Lines end in LF.
std::string PrintCsvRows(const Batch& batch, CsvStyle style);

}  // namespace drumlin
