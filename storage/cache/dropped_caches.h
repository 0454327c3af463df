// DROP WAREHOUSE removes its disk cache, but a statement that is still running in another process
// makes the folder again, and no later one would look at it.
#pragma once

namespace drumlin {

class CatalogFile;

// Removes the disk caches of the warehouses that the catalog no longer has, as far as it can.
void RemoveDroppedCaches(CatalogFile& catalog);

}  // namespace drumlin
