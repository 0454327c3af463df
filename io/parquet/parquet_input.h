// Parquet files. Stateless.
#pragma once

#include "io/file_section.h"

namespace drumlin {

// Reads the footer, and any INT96 column, whose values decide its unit.
Input DescribeParquet(const InputFile& source, const FileProgress& progress);

// The same, with a section for each row group.
SectionedFile DescribeParquetSections(const InputFile& source);
std::unique_ptr<InputReader> ReadParquetSection(const InputFile& source, std::string_view details,
                                                const FileSection& section);

}  // namespace drumlin
