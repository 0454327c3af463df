// A version's files change only where a rekey rewrites them, or a failback discards the version.
// Either begins a new generation, and retires the old files, which stay while a reader of an
// earlier generation does. Each function works within the caller's transaction.
#pragma once

#include <cstdint>
#include <vector>

#include "storage/catalog/sqlite.h"
#include "storage/file_id.h"

namespace drumlin {

struct FileGeneration {
  int64_t current = 0;
  // The last before which ids and version numbers may have meant other things.
  int64_t last_discard = 0;
};
FileGeneration ReadFileGeneration(SqliteConnection& sql);

enum class FileChange : uint8_t { kRenamed, kDiscarded };
// No process uses what it has loaded before the commit for a later statement.
void BeginFileGeneration(SqliteConnection& sql, FileChange change);

// After BeginFileGeneration, for a file that the catalog no longer lists under this name.
void RetireFile(SqliteConnection& sql, const FileId& name, uint64_t stored_bytes);

struct RetiredFile {
  FileId name;
  uint64_t stored_bytes = 0;
  int64_t generation = 0;  // The first that lacks it.
};
std::vector<RetiredFile> ReadRetiredFiles(SqliteConnection& sql);

}  // namespace drumlin
