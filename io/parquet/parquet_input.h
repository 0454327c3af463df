// Parquet files. Stateless.
#pragma once

#include "io/input.h"
#include "io/input_file.h"

namespace drumlin {

// Reads the footer, and any INT96 column, whose values decide its unit.
Input DescribeParquet(const InputFile& source, const FileProgress& progress);

}  // namespace drumlin
