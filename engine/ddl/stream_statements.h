// CREATE, SHOW and DESCRIBE of streams. Stateless; call within StatementRun::Execute.
#pragma once

#include <span>

#include "engine/outcome.h"
#include "engine/statement_run.h"

namespace drumlin {

Outcome CreateStream(const syntax::CreateStream& create, StatementRun& run);

// The result of SHOW STREAMS or DESCRIBE STREAM: one row for each.
Outcome ListStreams(std::span<const StreamSummary> streams);

}  // namespace drumlin
