// The statements about warehouses. None needs a running one. Those that change a definition commit
// an open transaction first. Stateless; call within StatementRun::Execute.
#pragma once

#include "engine/outcome.h"
#include "engine/statement_run.h"

namespace drumlin {

Outcome Handle(const syntax::CreateWarehouse& create, StatementRun& run);
Outcome Handle(const syntax::AlterWarehouse& alter, StatementRun& run);
Outcome Handle(const syntax::DropWarehouse& drop, StatementRun& run);
Outcome Handle(const syntax::UseWarehouse& use, StatementRun& run);
Outcome Handle(const syntax::ShowWarehouses& show, StatementRun& run);

}  // namespace drumlin
