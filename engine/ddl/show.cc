#include <algorithm>
#include <iterator>
#include <span>
#include <utility>

#include "core/error.h"
#include "core/names.h"
#include "engine/changes/change_reads.h"
#include "engine/ddl/statements.h"
#include "engine/ddl/steps.h"
#include "engine/lookup.h"
#include "engine/table_options.h"
#include "planner/syntax/key.h"

namespace drumlin {
namespace {

// What stands after IN; empty for all of the DB.
std::optional<NamespaceName> ScopeOf(const syntax::Show& show, StatementRun& run) {
  using Scope = syntax::Show::Scope;
  if (show.scope == Scope::kAccount) return std::nullopt;
  const bool is_database =
      show.scope == Scope::kDatabase ||
      (show.scope == Scope::kDefault && show.kind == syntax::ObjectKind::kSchema);
  if (show.scope_name) {
    const auto kind = is_database ? syntax::ObjectKind::kDatabase : syntax::ObjectKind::kSchema;
    return RequireNamespace(run, QualifyNamespace(run, kind, *show.scope_name),
                            show.scope_name->position);
  }
  NamespaceName current{run.session().database};
  if (!is_database) current.schema = run.session().schema;
  return RequireNamespace(run, current);
}

// The tables, views or streams that the statement asks for.
template <typename Summary>
std::vector<Summary> Choose(std::vector<Summary> all, const syntax::Show& show, StatementRun& run) {
  const std::optional<NamespaceName> scope = ScopeOf(show, run);
  std::erase_if(all, [&](const Summary& object) {
    return (scope && !LiesIn(object.name, *scope)) || !MatchesPattern(object.name.table, show.like);
  });
  return all;
}

// The four columns that every list of tables, views or streams starts with, then `more`.
Outcome ObjectList(const Schema& more) {
  Schema schema = {{"created_on", Type::TimestampTz()},
                   {"name", Type::Varchar()},
                   {"database_name", Type::Varchar()},
                   {"schema_name", Type::Varchar()}};
  schema.insert(schema.end(), more.begin(), more.end());
  return Outcome::Table(std::move(schema));
}

void AddObject(Outcome& list, int64_t created_micros, const QualifiedName& name,
               std::vector<Value> more) {
  more.insert(more.begin(), {TimeValue(created_micros), Value::Varchar(name.table),
                             Value::Varchar(name.database), Value::Varchar(name.schema)});
  list.AddRow(more);
}

Value KindValue(TableKind kind) {
  if (kind == TableKind::kPermanent) return Value::Varchar("TABLE");
  return Value::Varchar(std::string(kTableKindNames[static_cast<size_t>(kind)]));
}

Outcome ShowTables(const syntax::Show& show, StatementRun& run) {
  Schema columns = {{"kind", Type::Varchar()},          {"rows", Type::BigInt()},
                    {"bytes", Type::BigInt()},          {"partitions", Type::BigInt()},
                    {"partition_rows", Type::BigInt()}, {"compression", Type::Varchar()},
                    {"retention_time", Type::BigInt()}, {"max_data_extension_time", Type::BigInt()},
                    {"cluster_by", Type::Varchar()},    {"automatic_clustering", Type::Varchar()}};
  std::vector<TableSummary> tables = run.view().ListTables();
  if (show.history) {
    columns.push_back({"dropped_on", Type::TimestampTz()});
    std::ranges::move(run.view().ListDroppedTables(), std::back_inserter(tables));
  }
  Outcome list = ObjectList(columns);
  for (const TableSummary& table : Choose(std::move(tables), show, run)) {
    const TableOptions& options = table.options;
    const auto& [key, suspended] = table.clustering;
    std::vector<Value> row = {
        KindValue(options.kind),
        CountValue(table.rows),
        CountValue(table.stored_bytes),
        CountValue(table.partitions),
        options.partition_rows ? CountValue(*options.partition_rows) : Value::Null(Type::BigInt()),
        Value::Varchar(std::string(NameOf(options.compression))),
        Value::BigInt(options.retention_days),
        Value::BigInt(options.max_extension_days),
        Value::Varchar(key != nullptr ? syntax::ShownKey(key->text) : ""),
        Value::Varchar(key != nullptr && !suspended ? "ON" : "OFF")};
    if (show.history) {
      row.push_back(table.dropped_micros ? TimeValue(*table.dropped_micros)
                                         : Value::Null(Type::TimestampTz()));
    }
    AddObject(list, table.created_micros, table.name, std::move(row));
  }
  return list;
}

Outcome ShowViews(const syntax::Show& show, StatementRun& run) {
  Outcome list = ObjectList({{"text", Type::Varchar()}});
  for (const ViewSummary& view : Choose(run.view().ListViews(), show, run)) {
    AddObject(list, view.created_micros, view.name, {Value::Varchar(view.definition.query_text)});
  }
  return list;
}

Outcome ListStreams(std::span<const StreamSummary> streams) {
  Outcome list = ObjectList({{"table_name", Type::Varchar()},
                             {"mode", Type::Varchar()},
                             {"stale", Type::Boolean()},
                             {"stale_after", Type::TimestampTz()},
                             {"offset_version", Type::BigInt()}});
  for (const StreamSummary& stream : streams) {
    const QualifiedName& table = stream.table_name;
    AddObject(list, stream.created_micros, stream.name,
              {Value::Varchar(table.database + "." + table.schema + "." + table.table),
               Value::Varchar(stream.append_only ? "APPEND_ONLY" : "DEFAULT"),
               Value::Boolean(stream.staleness != Staleness::kFresh),
               TimeValue(stream.stale_after_micros), Value::BigInt(stream.offset_version)});
  }
  return list;
}

Outcome ShowNamespaces(const syntax::Show& show, StatementRun& run) {
  const bool of_schemas = show.kind == syntax::ObjectKind::kSchema;
  if (show.history) {
    Fail(ErrorKind::kUnsupported, "only SHOW TABLES takes HISTORY");
  }
  const std::optional<NamespaceName> scope = of_schemas ? ScopeOf(show, run) : std::nullopt;
  Schema columns = {{"created_on", Type::TimestampTz()},
                    {"name", Type::Varchar()},
                    {"is_current", Type::Varchar()}};
  if (of_schemas) columns.push_back({"database_name", Type::Varchar()});
  Outcome list = Outcome::Table(std::move(columns));
  const QualifiedName current{"", run.session().schema, run.session().database};
  for (const NamespaceSummary& found :
       of_schemas ? run.view().ListSchemas() : run.view().ListDatabases()) {
    const std::string name = found.name.schema.value_or(found.name.database);
    if (scope && !SameName(scope->database, found.name.database)) continue;
    if (!MatchesPattern(name, show.like)) continue;
    std::vector<Value> row = {found.created_micros != 0 ? TimeValue(found.created_micros)
                                                        : Value::Null(Type::TimestampTz()),
                              Value::Varchar(name), FlagValue(LiesIn(current, found.name))};
    if (of_schemas) row.push_back(Value::Varchar(found.name.database));
    list.AddRow(row);
  }
  return list;
}

// Of a table, or of anything else that a query can read.
std::vector<TableColumn> ColumnsOf(const syntax::TableName& name, StatementRun& run) {
  if (const std::optional<TableSummary> table = run.view().FindSummary(run.Qualify(name))) {
    return run.view().ColumnsOf(table->id);
  }
  return TableDefinition::Of(run.Resolve({.name = name})->schema).columns;
}

}  // namespace

Outcome Handle(const syntax::Show& show, StatementRun& run) {
  run.engine().RequireFolder();
  switch (show.kind) {
    case syntax::ObjectKind::kTable:
      return ShowTables(show, run);
    case syntax::ObjectKind::kView:
      return ShowViews(show, run);
    case syntax::ObjectKind::kStream:
      return ListStreams(Choose(run.view().ListStreams(), show, run));
    case syntax::ObjectKind::kSchema:
    case syntax::ObjectKind::kDatabase:
      break;
  }
  return ShowNamespaces(show, run);
}

Outcome Handle(const syntax::Describe& describe, StatementRun& run) {
  const QualifiedName name = run.Qualify(describe.name);
  if (describe.kind == syntax::ObjectKind::kStream) {
    const StreamSummary stream = RequireStream(run, name, describe.name.position);
    return ListStreams({&stream, 1});
  }
  if (!IsInformationSchema(SchemaOf(name)) && !run.view().KindOf(name)) {
    FailMissing(run, StoredKind(describe.kind), name, describe.name.position);
  }
  Outcome outcome = Outcome::Table(
      {{"name", Type::Varchar()}, {"type", Type::Varchar()}, {"null?", Type::Varchar()}});
  for (const TableColumn& column : ColumnsOf(describe.name, run)) {
    outcome.AddRow({Value::Varchar(column.name), Value::Varchar(ToString(column.type)),
                    FlagValue(!column.not_null)});
  }
  return outcome;
}

}  // namespace drumlin
