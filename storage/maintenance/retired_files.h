// Frees the files that a rekey or a failback has retired. A reader publishes its file generation
// and then checks it; this reads the committed generations and then the leases. So one always sees
// the other. One thread at a time, under the maintenance lock.
#pragma once

#include <cstdint>
#include <vector>

#include "storage/catalog/catalog_file.h"
#include "storage/catalog/file_generation.h"

namespace drumlin {

class RetiredFiles {
 public:
  // Looks, and changes nothing.
  explicit RetiredFiles(CatalogFile& catalog);

  // Those that nothing needs, for the caller to delete.
  const std::vector<RetiredFile>& unused() const { return unused_; }
  uint64_t files_in_use() const { return files_in_use_; }
  uint64_t bytes_in_use() const { return bytes_in_use_; }

  // Takes those off the catalog's list, once they are gone.
  void Forget() const;

 private:
  CatalogFile& catalog_;
  std::vector<RetiredFile> unused_;
  std::vector<RetiredFile> listed_again_;  // By a refresh after the failback that retired them.
  uint64_t files_in_use_ = 0;
  uint64_t bytes_in_use_ = 0;
};

}  // namespace drumlin
