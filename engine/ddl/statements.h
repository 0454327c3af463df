// The statements that make, change, list and drop tables, views, streams, schemas and databases.
// Each that changes one commits an open transaction first. Stateless; call within
// StatementRun::Execute.
#pragma once

#include "engine/outcome.h"
#include "engine/statement_run.h"

namespace drumlin {

Outcome Handle(const syntax::CreateTable& create, StatementRun& run);
Outcome Handle(const syntax::CreateView& create, StatementRun& run);
Outcome Handle(const syntax::CreateStream& create, StatementRun& run);
Outcome Handle(const syntax::CreateNamespace& create, StatementRun& run);
Outcome Handle(const syntax::AlterTable& alter, StatementRun& run);
Outcome Handle(const syntax::Drop& drop, StatementRun& run);
Outcome Handle(const syntax::Undrop& undrop, StatementRun& run);
Outcome Handle(const syntax::Show& show, StatementRun& run);
Outcome Handle(const syntax::Describe& describe, StatementRun& run);

}  // namespace drumlin
