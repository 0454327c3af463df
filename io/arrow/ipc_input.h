// Arrow IPC files and streams on disk. Stateless.
#pragma once

#include "io/file_format.h"
#include "io/input.h"
#include "io/load_options.h"

namespace drumlin {

// Reads the schema. The reader holds one of the file's record batches at a time.
Input DescribeIpc(const InputFile& source, FileFormat format, const LoadOptions& options,
                  const FileProgress& progress);

}  // namespace drumlin
