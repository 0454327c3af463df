// DROP WAREHOUSE removes its disk cache, but a statement that is still running in another process
// makes the folder again, and no later one would look at it.
#pragma once

#include <string>
#include <vector>

namespace drumlin {

class CatalogFile;
class DbFolder;

// The folders of all warehouses' caches, as far as they can be listed.
std::vector<std::string> ListDiskCaches(const DbFolder& folder);

// Removes the disk caches of the warehouses that the catalog no longer has, as far as it can.
void RemoveDroppedCaches(CatalogFile& catalog);

// Empties those of all warehouses, as far as the disk allows.
void ClearDiskCaches(const DbFolder& folder);

}  // namespace drumlin
