// CSV files, read twice: once to settle every column's type, then for their values. Stateless.
#pragma once

#include "io/file_format.h"
#include "io/input.h"
#include "io/load_options.h"

namespace drumlin {

// Makes the first pass, in parallel, which also finds ragged and broken rows.
Input DescribeCsv(const InputFile& source, FileKind kind, const LoadOptions& options,
                  const FileProgress& progress);

}  // namespace drumlin
