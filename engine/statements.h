// What each kind of statement does. Stateless; call within StatementRun::Execute.
#pragma once

#include "engine/outcome.h"
#include "engine/statement_run.h"
#include "planner/syntax/statement.h"

namespace drumlin {

Outcome RunStatement(const syntax::Statement& statement, StatementRun& run);

}  // namespace drumlin
