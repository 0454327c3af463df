// Connection::Maintain. Stateless; call outside the database's arena, since it may wait for another
// run.
#pragma once

#include "engine/statement_run.h"

namespace drumlin {

// A table that cannot be rewritten keeps no other from it. Where its key fails for a row, or memory
// is short, a notice says so; any other error is thrown at the end.
MaintenanceReport MaintainDatabase(StatementRun& run);

}  // namespace drumlin
