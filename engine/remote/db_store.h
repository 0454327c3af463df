// The stores of the DB in a folder, wherever they lie. Safe from any thread.
#pragma once

#include <memory>
#include <string>

#include "storage/store.h"

namespace drumlin {

// Its partition files: data/ in the folder, or under the prefix that `init` gave it. Touches
// nothing until it is used, and follows an `init` that comes later. Only the owner can write or
// delete.
std::shared_ptr<Store> OpenDbStore(const std::string& folder);

// Room for what statements spill, fenced alike. Null unless the DB has a remote store.
std::shared_ptr<Store> OpenSpillStore(const std::string& folder);

}  // namespace drumlin
