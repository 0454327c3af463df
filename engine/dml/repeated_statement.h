// One INSERT, UPDATE, DELETE or MERGE, run for each of many sets of parameters as one change.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "drumlin/parameter.h"
#include "engine/system/history_entry.h"

namespace drumlin {

// Each set sees the work of those before it. If one fails, none has any effect, and an open
// transaction goes on without them. Gives the rows changed, and counts them in `entry`. Call it
// outside StatementRun::Execute.
uint64_t RunForEachSet(StatementRun& run, HistoryEntry& entry, std::string_view sql,
                       std::span<const Parameters> sets);

}  // namespace drumlin
