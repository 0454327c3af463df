// What changes of rows wrote to a table over an interval, whatever reclustering or later changes
// have since made of it. Safe from any thread.
#pragma once

#include "storage/storage.h"

namespace drumlin {

// As one table, with the columns of `last`, each partition that such a commit added after
// `since_version` and up to `last`, a committed snapshot of `storage`. So it may hold a row several
// times. It has reader leases on all of them. A kConflict if maintenance has purged one.
std::shared_ptr<const StoredTable> PartitionsWritten(const Storage& storage, int64_t since_version,
                                                     const StoredTable& last);

}  // namespace drumlin
