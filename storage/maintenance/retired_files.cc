#include "storage/maintenance/retired_files.h"

#include <unordered_set>

#include "storage/catalog/records.h"
#include "storage/maintenance/reader_lease_file.h"

namespace drumlin {

RetiredFiles::RetiredFiles(CatalogFile& catalog) : catalog_(catalog) {
  const std::optional<CatalogFile::Transaction> transaction = catalog.BeginRead();
  if (!transaction) return;
  SqliteConnection& sql = transaction->sql();
  const std::vector<RetiredFile> retired = ReadRetiredFiles(sql);
  if (retired.empty()) return;
  std::unordered_set<std::string> listed;
  SqliteRows rows = sql.Query("SELECT name FROM files JOIN retired_files USING (name)");
  while (rows.Next()) listed.insert(ReadFileId(sql, rows.Blob(0)).Hex());

  const int64_t oldest = OldestLeasedGeneration(catalog.folder().leases());
  for (const RetiredFile& file : retired) {
    if (listed.contains(file.name.Hex())) {
      listed_again_.push_back(file);
    } else if (file.generation <= oldest) {
      unused_.push_back(file);
    } else {
      ++files_in_use_;
      bytes_in_use_ += file.stored_bytes;
    }
  }
}

void RetiredFiles::Forget() const {
  if (unused_.empty() && listed_again_.empty()) return;
  CatalogFile::Transaction transaction = catalog_.BeginWrite();
  for (const std::vector<RetiredFile>* files : {&unused_, &listed_again_}) {
    for (const RetiredFile& file : *files) {
      transaction.sql().Run("DELETE FROM retired_files WHERE name = ?", file.name.bytes);
    }
  }
  transaction.Commit();
}

}  // namespace drumlin
