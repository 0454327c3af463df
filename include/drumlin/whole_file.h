// Writes a file, such as a report, so that no reader and no crash sees a part of it. Stateless.
#pragma once

#include <string>
#include <string_view>

#include "drumlin/error.h"  // IWYU pragma: export
#include "drumlin/export.h"

namespace drumlin {

// Makes or replaces the file, or what `path` links to. If it throws kIo, an old file is as it was.
DRUMLIN_API void WriteWholeFile(const std::string& path, std::string_view content);

// Throws what WriteWholeFile would throw for this path, and changes nothing. For use before long
// work.
DRUMLIN_API void CheckWritable(const std::string& path);

}  // namespace drumlin
