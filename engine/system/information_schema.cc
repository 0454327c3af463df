#include "engine/system/information_schema.h"

#include "core/error.h"
#include "core/names.h"
#include "engine/lookup.h"
#include "engine/system/system_view.h"
#include "planner/plan_builder.h"

namespace drumlin {
namespace {

struct SystemView {
  std::string_view name;
  ViewRows (*make)(const ViewRequest&);
};

constexpr SystemView kViews[] = {
    {"AUTOMATIC_CLUSTERING_HISTORY", AutomaticClusteringHistoryView},
    {"COLUMNS", ColumnsView},
    {"DATABASES", DatabasesView},
    {"DATABASE_REPLICATION_USAGE_HISTORY", ReplicationUsageHistoryView},
    {"PARTITIONS", PartitionsView},
    {"QUERY_HISTORY", QueryHistoryView},
    {"SCHEMATA", SchemataView},
    {"TABLES", TablesView},
    {"TABLE_STORAGE_METRICS", TableStorageMetricsView},
    {"TABLE_VERSIONS", TableVersionsView},
    {"VIEWS", ViewsView},
};

// Each covers all databases.
constexpr SystemView kAccountViews[] = {
    {"AUTOMATIC_CLUSTERING_HISTORY", AutomaticClusteringHistoryView},
    {"DATABASE_REPLICATION_USAGE_HISTORY", ReplicationUsageHistoryView},
};

const SystemView& RequireView(std::string_view schema, std::span<const SystemView> views,
                              const std::string& name, Position at) {
  std::string list;
  std::vector<std::string> names;
  for (const SystemView& view : views) {
    if (SameName(view.name, name)) return view;
    list += (list.empty() ? "" : ", ") + names.emplace_back(view.name);
  }
  const std::string suggestion = SuggestName(name, names);
  FailAt(at, ErrorKind::kBinding, "{} has no view \"{}\"{}", schema, name,
         suggestion.empty() ? "; it has " + list : suggestion);
}

}  // namespace

PlanPtr ResolveSystemView(StatementRun& run, const TableRequest& request) {
  const QualifiedName name = run.Qualify(request.name);
  const bool is_account = IsAccountUsage(SchemaOf(name));
  if (!is_account && !IsInformationSchema(SchemaOf(name))) return nullptr;
  const std::string_view schema = is_account ? kAccountUsage : kInformationSchema;
  const Position at = request.name.position;
  const SystemView& view = RequireView(
      schema, is_account ? std::span<const SystemView>(kAccountViews) : kViews, name.table, at);
  if (request.at) {
    FailAt(request.at->position, ErrorKind::kBinding, "{}.{} shows only the present", schema,
           view.name);
  }
  run.engine().RequireFolder();
  if (!is_account) RequireNamespace(run, {name.database}, at);
  return MakeScan(view.make({run, std::string(view.name), is_account ? "" : name.database}));
}

}  // namespace drumlin
