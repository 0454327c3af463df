#include "core/error.h"
#include "engine/ddl/statements.h"
#include "engine/ddl/steps.h"
#include "engine/lookup.h"

namespace drumlin {
namespace {

bool IsNamespace(syntax::ObjectKind kind) {
  return kind == syntax::ObjectKind::kSchema || kind == syntax::ObjectKind::kDatabase;
}

bool DropNamespace(const syntax::Drop& drop, StatementRun& run) {
  const NamespaceName name = QualifyNamespace(run, drop.kind, drop.name);
  if (drop.if_exists && !IsInformationSchema(name) && !run.view().FindNamespace(name)) return false;
  RequireWritableNamespace(run, name, drop.name.position);
  run.engine().RequireFolder();
  LockTablesIn(run, name);
  return ApplyAt(run, DropNamespaceChange{name, drop.if_exists, drop.restrict}, drop.name.position);
}

bool DropObject(const syntax::Drop& drop, StatementRun& run) {
  const DropChange change{run.Qualify(drop.name), drop.if_exists, StoredKind(drop.kind)};
  if (change.kind == ObjectKind::kTable) LockIfPresent(run, change.name);
  const std::optional<ObjectKind> found = run.view().KindOf(change.name);
  if (!found && drop.if_exists) return false;
  if (found != change.kind) FailMissing(run, change.kind, change.name, drop.name.position);
  return ApplyAt(run, change, drop.name.position);
}

}  // namespace

Outcome Handle(const syntax::Drop& drop, StatementRun& run) {
  run.BeginDdl();
  const bool dropped = IsNamespace(drop.kind) ? DropNamespace(drop, run) : DropObject(drop, run);
  return Outcome::Dropped(drop.name.parts.back(), dropped);
}

Outcome Handle(const syntax::Undrop& undrop, StatementRun& run) {
  run.BeginDdl();
  run.engine().RequireDatabase();
  const Position at = undrop.name.position;
  if (IsNamespace(undrop.kind)) {
    const NamespaceName name = QualifyNamespace(run, undrop.kind, undrop.name);
    if (name.schema) RequireNamespace(run, {name.database}, at);
    ApplyAt(run, UndropNamespaceChange{name}, at);
  } else {
    const QualifiedName name = run.Qualify(undrop.name);
    RequireWritableNamespace(run, SchemaOf(name), at);
    ApplyAt(run, UndropChange{name}, at);
  }
  return Outcome::Status(undrop.name.parts.back() + " successfully restored.");
}

}  // namespace drumlin
