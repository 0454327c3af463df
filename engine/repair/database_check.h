// The check of a whole DB: its storage, the files beside it, and how far back damage reaches.
// Stateless.
#pragma once

#include "drumlin/connection.h"
#include "engine/statement_run.h"

namespace drumlin {

// As Connection::Check.
CheckReport CheckDatabase(StatementRun& run);

}  // namespace drumlin
