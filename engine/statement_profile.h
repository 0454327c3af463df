// A run's work so far, in the public API's terms. Stateless.
#pragma once

#include "drumlin/profile.h"
#include "engine/statement_run.h"

namespace drumlin {

StatementProfile ProfileOf(const StatementRun& run, StatementRun::Timer::duration elapsed);
StatementProfile ProfileOf(const QueryProfile& query, SpilledBytes spilled, std::string warehouse,
                           StatementRun::Timer::duration elapsed);

}  // namespace drumlin
