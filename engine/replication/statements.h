// CREATE, ALTER, DROP and SHOW of replication groups and failover groups. Stateless.
#pragma once

#include "engine/outcome.h"
#include "engine/statement_run.h"
#include "planner/syntax/groups.h"

namespace drumlin {

Outcome Handle(const syntax::GroupStatement& statement, StatementRun& run);

}  // namespace drumlin
