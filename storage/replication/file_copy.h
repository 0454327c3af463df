// Copies partition files from one store to another, as they are stored, and verifies every byte on
// both sides. Safe from any thread.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <unordered_set>

#include "core/memory_budget.h"
#include "storage/partition/partition_record.h"
#include "storage/store.h"

namespace drumlin {

enum class Arrival : uint8_t { kCopied, kFoundWhole };

// Several files are under way at once, each wholly in memory. One that is among `stored`, the names
// in `to`, is kept if it is sound. `on_file` gets each one's place in `files`, one call at a time,
// and may throw. Whatever ends the work, finished copies stay, and none has been synced.
void CopyPartitionFiles(const Store& from, Store& to, const PartitionRecords& files,
                        const std::unordered_set<std::string>& stored, MemoryBudget& memory,
                        const std::function<void(size_t, Arrival)>& on_file);

}  // namespace drumlin
