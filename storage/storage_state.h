// What a Storage and its views share. Safe from any thread.
#pragma once

#include "storage/snapshot/snapshots.h"
#include "storage/write/lease.h"

namespace drumlin {

class Storage::State {
 public:
  State(std::string given_folder, StorageOptions options);

  const std::string folder;
  CatalogFile catalog;
  const Clock& clock;
  const std::shared_ptr<Store> store;
  const std::shared_ptr<DataCache> cache;
  Snapshots snapshots;
  WriterLeases writer_leases;
};

}  // namespace drumlin
