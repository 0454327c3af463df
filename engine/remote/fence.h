// Keeps a DB folder from changing a prefix that it does not own. Safe from any thread.
#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "engine/remote/store_prefix.h"

namespace drumlin {

class Fence {
 public:
  Fence(DbFolder folder, StorePrefix prefix)
      : folder_(std::move(folder)), prefix_(std::move(prefix)) {}

  // Asks the store, and gives the owner's generation. Throws kIo, with the reason and the ways out,
  // unless the folder is the owner.
  uint64_t RequireOwner();

 private:
  const DbFolder folder_;
  const StorePrefix prefix_;
  std::mutex mutex_;
  std::string own_record_;  // A record never changes, so it is read once.
};

// Reads pass. Sync, which comes before each commit, and Remove ask the fence each time. Write asks
// after a Sync or a pause, as all that a late one can do is to leave a file that no catalog lists.
std::shared_ptr<Store> BehindFence(std::shared_ptr<Store> store, std::shared_ptr<Fence> fence);

}  // namespace drumlin
