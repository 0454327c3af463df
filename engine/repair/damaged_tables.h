// Which tables hold damaged partitions, and the last version of each that holds none. Stateless.
#pragma once

#include <span>
#include <vector>

#include "drumlin/connection.h"
#include "engine/statement_run.h"

namespace drumlin {

// As CheckReport::damaged_tables. It leaves out what the catalog is too damaged to tell.
std::vector<CheckReport::DamagedTable> FindDamagedTables(StatementRun& run,
                                                         std::span<const int64_t> file_ids);

}  // namespace drumlin
