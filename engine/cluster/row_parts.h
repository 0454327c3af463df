// Rows as the part of a task: batches, each after the place in the task's list of the partition
// that it came from, or 0 where rows have no order. Stateless.
#pragma once

#include <optional>
#include <vector>

#include "engine/cluster/batch_rows.h"
#include "engine/cluster/fragment_work.h"

namespace drumlin {

class Scan;

// Reads `top` as `work` says. With `scan`, each of whose morsels is one of `top`, rows are told
// apart by partition. Empty if they would pass `work.max_bytes`.
std::optional<Buffer> WriteRowPart(Operator& top, const Scan* scan, const FragmentWork& work);

// A part with all of `batches` at place 0.
Buffer RowPartOf(const SharedBatches& batches);

// In place of rows, it says that the client must read the task's partitions itself.
Buffer HandedBackPart();

// By place. Empty if it was handed back. Throws kCorruption.
std::optional<std::vector<SharedBatches>> ReadRowPart(Buffer part, const Schema& schema,
                                                      size_t places);

}  // namespace drumlin
