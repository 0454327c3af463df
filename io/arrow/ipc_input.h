// Arrow IPC files and streams on disk. Stateless.
#pragma once

#include "io/file_section.h"
#include "io/load_options.h"

namespace drumlin {

// Reads the schema. The reader holds one of the file's record batches at a time.
Input DescribeIpc(const InputFile& source, FileFormat format, const LoadOptions& options,
                  const FileProgress& progress);

// As one section. It reads the whole file to count its rows, and leaves any fault to the reader.
SectionedFile DescribeIpcSections(const InputFile& source, FileFormat format,
                                  const FileProgress& progress);
std::unique_ptr<InputReader> ReadIpcSection(const InputFile& source, FileFormat format,
                                            std::string_view details, const LoadOptions& options);

}  // namespace drumlin
