// The operating system's cache of a table's files. Stateless.
#pragma once

#include <cstdint>

#include "storage/storage.h"

namespace drumlin {

struct Residency {
  double fraction() const {
    return pages == 0 ? 0 : static_cast<double>(resident_pages) / static_cast<double>(pages);
  }
  Residency& operator+=(const Residency& other) {
    pages += other.pages;
    resident_pages += other.resident_pages;
    return *this;
  }

  uint64_t pages = 0;
  uint64_t resident_pages = 0;
};

// Drops the pages of the table's files, syncing any that are dirty, and tells what is left: all on
// a file system that lives in memory, and whatever a process has mapped. Linux also reports
// every page as resident to a user who neither owns a file nor may write it. `store` keeps its
// objects in local files.
Residency EvictFromPageCache(const Store& store, const StoredTable& table);

// The same for every partition file of the DB, also those that only Time Travel reads. A remote
// store has no such pages, and is left alone.
Residency EvictFromPageCache(const Storage& storage);

}  // namespace drumlin
