// What the connections of one database share to reuse results. Safe from any thread.
#pragma once

#include "engine/results/result_store.h"
#include "engine/results/table_digests.h"

namespace drumlin {

struct ResultCache {
  explicit ResultCache(CatalogFile& catalog) : store(catalog) {}

  ResultStore store;
  TableDigests digests;
};

}  // namespace drumlin
