// Brings a target's catalog to the refresh point, within its write transaction. The target keeps
// the source's ids and version numbers, so row ids, row versions and stream offsets hold on both
// sides. It gets the record of every commit, and the files of the wanted versions alone. Stateless.
#pragma once

#include <memory>
#include <span>

#include "storage/partition/partition_record.h"
#include "storage/replication/comparison.h"

namespace drumlin {

// Discards the target's commits after the fork, and copies the source's rows. `new_files` are the
// wanted ones that the target lacked, and are durable in its store by now. Throws kCorruption if
// the result would not be a sound catalog.
void MergeCatalog(const Comparison& comparison, const PartitionRecords& new_files,
                  int64_t now_micros);

}  // namespace drumlin
