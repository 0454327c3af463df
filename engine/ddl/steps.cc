#include "engine/ddl/steps.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "engine/lookup.h"
#include "engine/table_options.h"

namespace drumlin {
namespace {

bool IsTemporary(const TableSummary& table) { return table.options.kind == TableKind::kTemporary; }

// A temporary table and another may share a name, and neither replaces the other.
std::optional<TableSummary> FindRival(StatementRun& run, const QualifiedName& name,
                                      bool is_temporary) {
  std::optional<TableSummary> visible = run.view().FindSummary(name);
  if (!visible || IsTemporary(*visible) == is_temporary) return visible;
  for (TableSummary& table : run.view().ListTables()) {
    if (SameName(table.name, name) && IsTemporary(table) == is_temporary) return std::move(table);
  }
  return std::nullopt;
}

// While one lock is awaited, the name may pass to another table.
std::optional<TableSummary> LockFound(StatementRun& run,
                                      const std::function<std::optional<TableSummary>()>& find) {
  while (true) {
    std::optional<TableSummary> table = find();
    if (!table || run.session().transaction.locks().Holds(table->id)) return table;
    run.Lock(*table);
  }
}

}  // namespace

ObjectKind StoredKind(syntax::ObjectKind kind) {
  switch (kind) {
    case syntax::ObjectKind::kView:
      return ObjectKind::kView;
    case syntax::ObjectKind::kStream:
      return ObjectKind::kStream;
    case syntax::ObjectKind::kSchema:
      return ObjectKind::kSchema;
    case syntax::ObjectKind::kDatabase:
      return ObjectKind::kDatabase;
    case syntax::ObjectKind::kTable:
      break;
  }
  return ObjectKind::kTable;
}

bool ApplyAt(StatementRun& run, TableChange change, Position at) {
  bool changed = false;
  PointErrorsAt(at, [&] { changed = run.Apply(std::move(change)); });
  return changed;
}

bool ClaimTableName(StatementRun& run, const QualifiedName& name, TableKind kind,
                    IfTableExists if_exists, Position at) {
  RequireWritableNamespace(run, SchemaOf(name), at);
  const bool is_temporary = kind == TableKind::kTemporary;
  const std::optional<ObjectKind> holder = run.view().KindOf(name);
  if (holder && holder != ObjectKind::kTable && !is_temporary) {
    FailMissing(run, ObjectKind::kTable, name, at);
  }
  const auto find = [&] { return FindRival(run, name, is_temporary); };
  if (if_exists == IfTableExists::kReplace) {
    LockFound(run, find);
    return true;
  }
  if (!find()) return true;
  if (if_exists == IfTableExists::kFail) {
    FailAt(at, ErrorKind::kBinding,
           "table \"{}\" already exists; use CREATE OR REPLACE TABLE to replace it",
           DisplayName(name));
  }
  return false;
}

std::optional<TableSummary> LockIfPresent(StatementRun& run, const QualifiedName& name) {
  return LockFound(run, [&] { return run.view().FindSummary(name); });
}

void LockTablesIn(StatementRun& run, const NamespaceName& scope) {
  std::vector<TableSummary> tables = run.view().ListTables();
  // In one order, so that two such statements cannot deadlock.
  std::ranges::sort(tables, {}, &TableSummary::id);
  for (const TableSummary& table : tables) {
    if (LiesIn(table.name, scope)) run.Lock(table);
  }
}

void SetProperties(const syntax::TableProperties& properties, TableOptions& options) {
  if (properties.partition_rows) options.partition_rows = properties.partition_rows;
  if (properties.compression) options.compression = ParseCompression(properties.compression->text);
  if (properties.max_extension_days) {
    options.max_extension_days = properties.max_extension_days->count;
  }
  if (const std::optional<syntax::Days>& days = properties.retention_days) {
    if (options.kind != TableKind::kPermanent && days->count > kMaxTransientRetentionDays) {
      FailAt(days->position, ErrorKind::kBinding,
             "a {} table keeps at most {} day of history, so DATA_RETENTION_TIME_IN_DAYS cannot be "
             "{}",
             kTableKindNames[static_cast<size_t>(options.kind)], kMaxTransientRetentionDays,
             days->count);
    }
    options.retention_days = days->count;
  }
}

}  // namespace drumlin
