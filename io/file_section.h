// A stretch of a file's rows that can be read without the rest. A plain value.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/file_format.h"
#include "io/input.h"

namespace drumlin {

struct FileSection {
  // Row groups of Parquet, or bytes of text. The defaults stand for a whole file.
  uint64_t begin = 0;
  uint64_t end = UINT64_MAX;
  uint64_t first_line = 1;  // Of text.
  uint64_t first_row = 0;   // Of Parquet.

  uint64_t rows = 0;
  uint64_t bytes = 0;  // Without the file's compression.
};

// What a first look at a file found, in a form that another process can read its rows from.
struct SectionedFile {
  Input input;  // Without `read`.
  FileFormat format = FileFormat::kCsv;
  std::string details;                // For that format's reader alone.
  std::vector<FileSection> sections;  // End to end.
};

}  // namespace drumlin
