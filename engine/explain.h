// A plan's lines for EXPLAIN. Stateless; call within StatementRun::Execute.
#pragma once

#include <string>
#include <vector>

#include "engine/statement_run.h"

namespace drumlin {

// Runs nothing. With a device, it says where each step would run.
std::vector<std::string> Explain(const PlanPtr& plan, StatementRun& run);

// Runs the plan, drops its rows, and says what each operator did.
std::vector<std::string> ExplainAnalyze(const PlanPtr& plan, StatementRun& run);

}  // namespace drumlin
