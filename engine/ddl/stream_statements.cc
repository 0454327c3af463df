#include "engine/ddl/stream_statements.h"

#include "core/error.h"
#include "engine/changes/change_reads.h"
#include "engine/ddl/steps.h"
#include "engine/time_travel.h"

namespace drumlin {
namespace {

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

Outcome CreateStream(const syntax::CreateStream& create, StatementRun& run) {
  run.BeginDdl();
  CreateStreamChange change{.name = run.Qualify(create.name), .if_exists = IfExistsOf(create)};
  if (create.is_clone) {
    FollowClone(run, create.source, change);
  } else {
    FollowTable(run, create, change);
  }
  return CreationStatus(ObjectKind::kStream, change.name.table,
                        ApplyAt(run, change, create.name.position));
}

Outcome ListStreams(std::span<const StreamSummary> streams) {
  Outcome outcome = Outcome::Table({{"created_on", Type::TimestampTz()},
                                    {"name", Type::Varchar()},
                                    {"database_name", Type::Varchar()},
                                    {"schema_name", Type::Varchar()},
                                    {"table_name", Type::Varchar()},
                                    {"mode", Type::Varchar()},
                                    {"stale", Type::Boolean()},
                                    {"stale_after", Type::TimestampTz()},
                                    {"offset_version", Type::BigInt()}});
  for (const StreamSummary& stream : streams) {
    const QualifiedName& table = stream.table_name;
    outcome.AddRow({TimeValue(stream.created_micros), Value::Varchar(stream.name.table),
                    Value::Varchar(stream.name.database), Value::Varchar(stream.name.schema),
                    Value::Varchar(table.database + "." + table.schema + "." + table.table),
                    Value::Varchar(stream.append_only ? "APPEND_ONLY" : "DEFAULT"),
                    Value::Boolean(stream.staleness != Staleness::kFresh),
                    TimeValue(stream.stale_after_micros), Value::BigInt(stream.offset_version)});
  }
  return outcome;
}

}  // namespace drumlin
