// Removes the copies of a catalog that a replaced key could still open: in SQLite's log, and among
// the snapshots of a remote store. The catalog notes that there may be some until this has run, so
// maintenance does it for a run that was killed. One thread at a time.
#pragma once

#include <cstdint>
#include <functional>

#include "storage/storage.h"

namespace drumlin {

// Under the exclusive maintenance lock. Gives the number of snapshots that it deleted.
uint64_t RemoveOldKeyCopies(Storage& storage);
// Takes that lock itself, and only if there is work. `interrupt` is as for the lock.
void FinishKeyChange(Storage& storage, const std::function<void()>& interrupt);

}  // namespace drumlin
