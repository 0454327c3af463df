// Finds the files of a DB's disk caches that no read would trust. Stateless.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "storage/db_folder.h"
#include "storage/partition/frame.h"

namespace drumlin {

// The paths of those that stand for a chunk of one of `frames`, and hold other bytes.
std::vector<std::string> FindDamagedCachedChunks(const DbFolder& folder,
                                                 std::span<const PartitionFrame* const> frames);

}  // namespace drumlin
