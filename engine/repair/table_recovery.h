// Makes a table from another's past, as far back as the fail-safe goes.
// Stateless; call within StatementRun::Execute.
#pragma once

#include <string_view>

#include "drumlin/maintenance.h"
#include "engine/statement_run.h"

namespace drumlin {

// As Connection::Recover.
RecoveryReport RecoverTable(StatementRun& run, std::string_view table, std::string_view time,
                            std::string_view new_table);

}  // namespace drumlin
