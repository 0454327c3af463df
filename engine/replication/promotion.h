// Connection::Promote, and ALTER FAILOVER GROUP ... PRIMARY. Stateless.
#pragma once

#include "drumlin/replication.h"
#include "engine/statement_run.h"

namespace drumlin {

// It needs nothing of the former primary, which may be gone.
PromotionReport PromoteDatabase(StatementRun& run);

}  // namespace drumlin
