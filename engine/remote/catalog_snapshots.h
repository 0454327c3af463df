// Copies of a DB's catalog in its store. Each is a plain SQLite file, whose name holds its place in
// the order, its version and its checksum. One thread at a time.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "storage/store.h"

namespace drumlin {

struct SnapshotName {
  std::string ToString() const;
  friend auto operator<=>(const SnapshotName&, const SnapshotName&) = default;

  // The owner's, so that a late upload from a folder that has been fenced off is never the newest.
  uint64_t generation = 0;
  uint64_t sequence = 0;
  int64_t version = 0;
  uint64_t checksum = 0;
};

// Newest first.
std::vector<SnapshotName> ListSnapshots(const Store& snapshots);

// The catalog at one moment, as the bytes of a file.
struct CatalogImage {
  // Writers need not wait for it. `scratch` is a path for a file, which is gone afterwards. Throws
  // kCorruption if the catalog is damaged.
  static CatalogImage Of(const std::string& catalog_path, const std::string& scratch);
  // Throws kCorruption if the snapshot is damaged or missing.
  static CatalogImage Download(const Store& snapshots, const SnapshotName& name);

  // Whether the newest snapshot has this checksum and size.
  bool IsNewestIn(const Store& snapshots) const;
  // Makes it the newest snapshot.
  void Upload(Store& snapshots, uint64_t generation) const;
  // Fills the empty file at `path` with a catalog, and does not sync it.
  void WriteTo(const std::string& path) const;

  std::vector<uint8_t> bytes;
  int64_t version = 0;
  uint64_t checksum = 0;
};

// The older ones serve only where the newest is damaged.
inline constexpr size_t kKeptSnapshots = 3;
// Leaves the newest few, and gives the number that it removed.
size_t RemoveOldSnapshots(Store& snapshots, size_t kept = kKeptSnapshots);

}  // namespace drumlin
