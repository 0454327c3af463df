#include "storage/catalog/file_generation.h"

#include "core/error.h"
#include "storage/catalog/records.h"

namespace drumlin {

FileGeneration ReadFileGeneration(SqliteConnection& sql) {
  SqliteRows row = sql.Query("SELECT generation, last_discard FROM file_generation");
  if (!row.Next()) {
    Fail(ErrorKind::kCorruption, "{} is damaged: it has lost its file generation", sql.path());
  }
  return {row.Integer(0), row.Integer(1)};
}

void BeginFileGeneration(SqliteConnection& sql, FileChange change) {
  sql.Run(R"(UPDATE file_generation
             SET generation = generation + 1, last_discard = iif(?, generation + 1, last_discard))",
          change == FileChange::kDiscarded);
}

void RetireFile(SqliteConnection& sql, const FileId& name, uint64_t stored_bytes) {
  sql.Run(R"(INSERT OR REPLACE INTO retired_files (name, stored_bytes, generation)
             SELECT ?, ?, generation FROM file_generation)",
          name.bytes, stored_bytes);
}

std::vector<RetiredFile> ReadRetiredFiles(SqliteConnection& sql) {
  std::vector<RetiredFile> files;
  SqliteRows rows = sql.Query("SELECT name, stored_bytes, generation FROM retired_files");
  while (rows.Next()) {
    files.push_back({ReadFileId(sql, rows.Blob(0)), rows.Count(1), rows.Integer(2)});
  }
  return files;
}

}  // namespace drumlin
