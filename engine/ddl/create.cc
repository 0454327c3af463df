#include <algorithm>
#include <utility>

#include "core/error.h"
#include "engine/changes/change_reads.h"
#include "engine/ddl/statements.h"
#include "engine/ddl/steps.h"
#include "engine/lookup.h"
#include "engine/table_keys.h"
#include "engine/time_travel.h"

namespace drumlin {
namespace {

TableKind KindOf(syntax::Persistence persistence) {
  if (persistence == syntax::Persistence::kTemporary) return TableKind::kTemporary;
  return persistence == syntax::Persistence::kTransient ? TableKind::kTransient
                                                        : TableKind::kPermanent;
}

// `options` are those that the table would have if the statement gave none.
TableOptions OptionsOf(const syntax::CreateTable& create, TableOptions options) {
  options.kind = KindOf(create.persistence);
  if (options.kind != TableKind::kPermanent) {
    options.retention_days = std::min(options.retention_days, kMaxTransientRetentionDays);
  }
  SetProperties(create.properties, options);
  return options;
}

TableSummary RequireSummary(StatementRun& run, const syntax::TableName& table) {
  const QualifiedName name = run.Qualify(table);
  std::optional<TableSummary> summary = run.view().FindSummary(name);
  if (!summary) FailMissing(run, ObjectKind::kTable, name, table.position);
  return std::move(*summary);
}

HistoryPoint Evaluate(StatementRun& run, const syntax::TimePoint& point) {
  return EvaluateTimePoint(point, run, run.context());
}

bool CloneTable(const syntax::CreateTable& create, const syntax::CloneSource& clone,
                StatementRun& run) {
  const TableSummary source = RequireSummary(run, clone.source);
  CloneChange change{.name = run.Qualify(create.table),
                     .source_table_id = source.id,
                     .options = OptionsOf(create, source.options),
                     .if_exists = IfExistsOf(create)};
  if (!clone.point) return ApplyAt(run, std::move(change), create.table.position);
  const HistoryPoint point = Evaluate(run, *clone.point);
  change.at = ResolveMoment(run, point);
  change.reach = ReachOf(run, source.id, point);
  return ApplyAt(run, std::move(change), point.position);
}

void SetKey(TableDefinition& definition, const ClusteringKey& key) {
  definition.clustering.key = std::make_shared<const StoredKey>(key.ToStored(definition));
}

// The columns and the layout, but nothing that bears on history. Curves wait for ranks of their
// own.
TableDefinition DefineLike(const syntax::CreateTable& create, const syntax::TableName& like,
                           StatementRun& run) {
  const TableSummary model = RequireSummary(run, like);
  TableDefinition definition{.options =
                                 OptionsOf(create, {.partition_rows = model.options.partition_rows,
                                                    .compression = model.options.compression})};
  const TableDefinition original{.columns = run.view().ColumnsOf(model.id)};
  definition.columns = TableDefinition::Of(original.ToSchema()).columns;
  for (size_t i = 0; i < original.columns.size(); ++i) {
    definition.columns[i].not_null = original.columns[i].not_null;
  }
  if (create.cluster_by) {
    SetKey(definition, BindKey(*create.cluster_by, definition.ToSchema()));
  } else if (model.clustering.key != nullptr) {
    SetKey(definition, ClusteringKey::Bind(model.clustering.key->text, definition.ToSchema()));
  }
  return definition;
}

bool DefineTable(const syntax::CreateTable& create, StatementRun& run) {
  CreateChange change{.name = run.Qualify(create.table), .if_exists = IfExistsOf(create)};
  if (create.like) {
    change.definition = DefineLike(create, *create.like, run);
    return ApplyAt(run, std::move(change), create.table.position);
  }
  const TableOptions options = OptionsOf(create, {});
  // So that CREATE TABLE ... AS SELECT consumes the streams that it reads.
  run.BeginDml();
  const PlanPtr plan = PlanCreateTable(create, run, run.context());
  change.definition = TableDefinition::Of(plan->schema, options);
  for (size_t i = 0; i < create.columns.size(); ++i) {
    change.definition.columns[i].not_null = create.columns[i].not_null;
  }
  std::optional<ClusteringKey> key;
  if (create.cluster_by) key = BindKey(*create.cluster_by, plan->schema);
  if (create.query) {
    PlanRun rows(run, plan);
    change.rows =
        key ? run.WriteSorted(change.definition, *key, rows) : run.Write(change.definition, rows);
  } else if (key) {
    SetKey(change.definition, *key);
  }
  // If another session has made the table meanwhile, keeping it would consume streams for nothing.
  if (create.if_not_exists && !run.joined().empty()) change.if_exists = IfTableExists::kFail;
  return ApplyAt(run, std::move(change), create.table.position);
}

void FollowClone(StatementRun& run, const syntax::TableName& name, CreateStreamChange& change) {
  const StreamSummary source = RequireStream(run, run.Qualify(name), name.position);
  if (source.staleness == Staleness::kTableDropped) {
    FailAt(name.position, ErrorKind::kBinding,
           "stream \"{}\" cannot be cloned, since its table \"{}\" was dropped or replaced",
           source.name.table, DisplayName(source.table_name));
  }
  change.table_id = source.table_id;
  change.append_only = source.append_only;
}

void FollowTable(StatementRun& run, const syntax::CreateStream& create,
                 CreateStreamChange& change) {
  change.table_id = run.RequireTable(create.source)->summary().id;
  change.append_only = create.append_only;
  change.shows_initial_rows = create.show_initial_rows;
  if (!create.point) return;
  const HistoryPoint point = EvaluateTimePoint(*create.point, run, run.context());
  // The commit checks the point too, but this error says where in the text it is.
  TableAt(run, change.table_id, point);
  change.offset = ResolveMoment(run, point);
  change.reach = ReachOf(run, change.table_id, point);
}

}  // namespace

Outcome Handle(const syntax::CreateTable& create, StatementRun& run) {
  run.BeginDdl();
  const QualifiedName name = run.Qualify(create.table);
  const bool created =
      ClaimTableName(run, name, KindOf(create.persistence), IfExistsOf(create),
                     create.table.position) &&
      (create.clone ? CloneTable(create, *create.clone, run) : DefineTable(create, run));
  return Outcome::Created("table", name.table, created);
}

Outcome Handle(const syntax::CreateView& create, StatementRun& run) {
  run.BeginDdl();
  ViewSummary view{.name = run.Qualify(create.name)};
  RequireWritableNamespace(run, SchemaOf(view.name), create.name.position);
  view.definition = {.query_text = create.text,
                     .context_database = view.name.database,
                     .context_schema = view.name.schema};
  for (const syntax::Name& column : create.columns) {
    view.definition.column_names.push_back(column.text);
  }
  const bool is_kept = create.if_not_exists && run.view().FindView(view.name);
  if (!is_kept) run.views().PlanNew(view, *create.query);
  const bool created =
      !is_kept && ApplyAt(run, CreateViewChange{view.name, view.definition, IfExistsOf(create)},
                          create.name.position);
  return Outcome::Created("view", view.name.table, created);
}

Outcome Handle(const syntax::CreateStream& create, StatementRun& run) {
  run.BeginDdl();
  CreateStreamChange change{.name = run.Qualify(create.name), .if_exists = IfExistsOf(create)};
  if (create.is_clone) {
    FollowClone(run, create.source, change);
  } else {
    FollowTable(run, create, change);
  }
  return Outcome::Created("stream", change.name.table, ApplyAt(run, change, create.name.position));
}

Outcome Handle(const syntax::CreateNamespace& create, StatementRun& run) {
  const ObjectKind kind = StoredKind(create.kind);
  if (create.transient) {
    FailAt(create.name.position, ErrorKind::kUnsupported,
           "a {} cannot be TRANSIENT; use CREATE TRANSIENT TABLE", NounOf(kind));
  }
  run.BeginDdl();
  const NamespaceName name = QualifyNamespace(run, create.kind, create.name);
  Position at = create.name.position;
  if (name.schema) RequireNamespace(run, {name.database}, at);
  if (IsInformationSchema(name)) RequireWritableNamespace(run, name, at);
  if (create.or_replace) LockTablesIn(run, name);

  CreateNamespaceChange change{.name = name, .if_exists = IfExistsOf(create)};
  if (const std::optional<syntax::CloneSource>& clone = create.clone) {
    change.clone_of = QualifyNamespace(run, create.kind, clone->source);
    RequireWritableNamespace(run, *change.clone_of, clone->source.position);
    if (clone->point) change.at = ResolveMoment(run, Evaluate(run, *clone->point));
    if (clone->point && !run.view().FindNamespace(name)) at = clone->point->position;
  }
  const bool created = ApplyAt(run, std::move(change), at);
  const std::string& own_name = create.name.parts.back();
  // A clone is most often a backup, which the statements that follow must not change.
  if (!created || create.clone) return Outcome::Created(NounOf(kind), own_name, created);
  run.session().Use(name);
  return Outcome::Created(NounOf(kind), own_name, created, ", and now in use");
}

}  // namespace drumlin
