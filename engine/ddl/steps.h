// The steps that DDL statements share. Stateless; call within StatementRun::Execute.
#pragma once

#include <optional>
#include <string>

#include "engine/statement_run.h"

namespace drumlin {

ObjectKind StoredKind(syntax::ObjectKind kind);

// From the flags of any CREATE statement.
template <typename Create>
IfTableExists IfExistsOf(const Create& create) {
  if (create.or_replace) return IfTableExists::kReplace;
  return create.if_not_exists ? IfTableExists::kKeep : IfTableExists::kFail;
}

// Commits, and points a refusal at `at`. False if nothing changed.
bool ApplyAt(StatementRun& run, TableChange change, Position at);

// Checks that a table of `kind` can take the name, and locks the one that it would replace. False
// if one is to be kept. The commit decides in the end; this spares writing rows in vain.
bool ClaimTableName(StatementRun& run, const QualifiedName& name, TableKind kind,
                    IfTableExists if_exists, Position at = {});

// Locks the table that has the name, if any, without loading it.
std::optional<TableSummary> LockIfPresent(StatementRun& run, const QualifiedName& name);
// Locks every table of a database or schema.
void LockTablesIn(StatementRun& run, const NamespaceName& scope);

// A retention that the table's kind does not allow is a kBinding.
void SetProperties(const syntax::TableProperties& properties, TableOptions& options);

}  // namespace drumlin
