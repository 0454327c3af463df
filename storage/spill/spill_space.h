// Where a DB's statements spill: to local files that have no name, which the system frees however
// their process ends, and past those to the DB's remote store. Safe from any thread.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/spill.h"

namespace drumlin {

class Store;

struct SpillOptions {
  // The DB. Files go on its disk, or in the system's temporary folder while it cannot be written.
  std::string folder;
  // Of all spaces together, at any one time.
  std::optional<uint64_t> local_limit_bytes;

  // Called only when local room runs out. It is empty, or gives null, where the DB has no store.
  std::function<std::shared_ptr<Store>()> open_remote;
  // With a remote store, this much of the disk is left for the catalog and the leases.
  uint64_t spare_disk_bytes = uint64_t{64} << 20;
  // Large enough for a request's cost to vanish, and small enough to go in one.
  size_t object_bytes = size_t{8} << 20;
  // The process's. It sets how many objects one statement may have in memory.
  uint64_t memory_limit_bytes = 0;
  // Whether each file is encrypted, under a key that never leaves memory.
  bool sealed = false;
};

class SpillArea {
 public:
  // Touches nothing until the first write.
  explicit SpillArea(SpillOptions options);

  // It may outlive the area.
  std::unique_ptr<SpillSpace> NewSpace() const;

  struct State;

 private:
  std::shared_ptr<State> state_;
};

// A space in an area of its own, with no limit and no remote store.
std::unique_ptr<SpillSpace> OpenSpillSpace(std::string folder);

}  // namespace drumlin
