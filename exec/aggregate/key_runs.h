// The runs of equal keys in a block of sorted rows, as groups. One thread.
#pragma once

#include "exec/aggregate/grouping.h"

namespace drumlin {

// Makes a record for each run in `records`, which has room for a block of them, and gives their
// number. `rows` is compact, and `keys` are its stored keys, end to end in a Buffer.
size_t GroupRuns(const GroupingSetup& setup, const KeyedRows& rows, KeyRun keys, uint64_t* records,
                 Arena& state_arena);

}  // namespace drumlin
