#include "storage/cache/dropped_caches.h"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "storage/cache/data_cache.h"
#include "storage/cache/disk_cache.h"
#include "storage/catalog/catalog_file.h"
#include "storage/catalog/warehouses.h"

namespace drumlin {

namespace fs = std::filesystem;

std::vector<std::string> ListDiskCaches(const DbFolder& folder) {
  const fs::path caches = fs::path(DiskCacheFolder(folder.path(), "0")).parent_path();
  std::error_code ignored;
  std::vector<std::string> entries;
  for (fs::directory_iterator entry(caches, ignored); entry != fs::directory_iterator();
       entry.increment(ignored)) {
    entries.push_back(entry->path());
  }
  return entries;
}

void RemoveDroppedCaches(CatalogFile& catalog) {
  const std::vector<std::string> entries = ListDiskCaches(catalog.folder());
  if (entries.empty()) return;
  std::error_code ignored;  // Nothing reads them again, and the next run tries once more.

  // After the listing, as a warehouse is defined before it caches. An id is never used twice.
  const std::vector<WarehouseDefinition> defined = ReadWarehouses(catalog);
  for (const std::string& entry : entries) {
    const std::string stem = fs::path(entry).stem();
    int64_t id = 0;
    std::from_chars(stem.data(), stem.data() + stem.size(), id);
    if (std::to_string(id) == stem &&
        std::ranges::find(defined, id, &WarehouseDefinition::id) == defined.end()) {
      fs::remove_all(entry, ignored);
    }
  }
}

void ClearDiskCaches(const DbFolder& folder) {
  for (const std::string& entry : ListDiskCaches(folder)) {
    DiskCache(entry, kDefaultDiskCacheBytes).Clear();
  }
}

}  // namespace drumlin
