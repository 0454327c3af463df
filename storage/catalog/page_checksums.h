// A layer under SQLite that gives each page a checksum, in the file and in its write-ahead log.
// SQLite has none, so a flipped bit in a name or a number would change answers. The files stay
// readable by any SQLite. Safe from any thread.
#pragma once

#include <string>

namespace drumlin {

inline constexpr int kCatalogPageBytes = 4096;
// At the end of each page, which SQLite must be told to leave free.
inline constexpr int kPageStampBytes = 16;

// The names of its two forms, as SQLite's `vfs` parameter. The first call registers each.
const char* ChecksummedVfs();
const char* ChecksummedVfsWithoutLocks();

// Says, for the database at `path`, why this thread's last SQLITE_IOERR_DATA was given.
std::string DescribePageFault(const std::string& path);

}  // namespace drumlin
