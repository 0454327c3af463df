// The files that an unfinished refresh copies into a DB. Their names are committed before they are
// made, so that maintenance leaves them for the next refresh to resume with. Each function works
// within the caller's transaction.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "storage/catalog/sqlite.h"

namespace drumlin {

struct IncomingFile {
  std::string name;
  bool is_spared = false;  // False once it has waited too long, or nothing can resume.
};

std::vector<IncomingFile> ReadIncomingFiles(SqliteConnection& sql, int64_t now_micros);
// Spares `names`, and abandons all earlier ones. `stored` has the names in the store.
void AnnounceIncomingFiles(SqliteConnection& sql, std::span<const std::string> names,
                           const std::unordered_set<std::string>& stored, int64_t now_micros);
// For when the catalog lists those that were announced last.
void ForgetArrivedFiles(SqliteConnection& sql);
void AbandonIncomingFiles(SqliteConnection& sql);

}  // namespace drumlin
