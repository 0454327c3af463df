// The views of what the catalog holds. docs/reference/system_views.md says what each column means.
#include "core/names.h"
#include "core/text.h"
#include "engine/system/system_view.h"
#include "planner/syntax/key.h"
#include "storage/maintenance/storage_metrics.h"

namespace drumlin {
namespace {

template <typename Summary>
std::vector<Summary> Within(const ViewRequest& request, std::vector<Summary> objects) {
  std::erase_if(objects, [&request](const Summary& object) {
    return !SameName(object.name.database, request.database);
  });
  return objects;
}

std::vector<TableSummary> TablesOf(const ViewRequest& request) {
  return Within(request, request.run.view().ListTables());
}

std::string IsTransient(const TableSummary& table) {
  return YesOrNo(table.options.kind != TableKind::kPermanent);
}

std::optional<KeyRange> RangeUnderTodaysKey(const StoredTable& table, size_t partition) {
  const StoredKey* key = table.summary().clustering.key.get();
  if (key == nullptr) return std::nullopt;
  std::optional<KeyRange> range = table.RecordedRange(partition);
  return range && range->key_id == key->id ? std::move(range) : std::nullopt;
}

// "2024-02-29, 'O''Hare', NULL"
std::string DescribeTuple(std::span<const Value> tuple) {
  std::string text;
  for (const Value& value : tuple) {
    if (!text.empty()) text += ", ";
    if (value.is_null() || !value.type().IsString()) {
      text += ToString(value);
      continue;
    }
    text += '\'';
    for (const char c : ToString(value)) text.append(c == '\'' ? 2 : 1, c);
    text += '\'';
  }
  return text;
}

// A row about one of a table's columns, partitions or versions.
template <typename Part>
struct PartRow {
  static const QualifiedName& TableName(const PartRow& row) { return row.table.name; }

  const TableSummary& table;
  const Part& part;
  size_t position = 0;  // From 1.
};

}  // namespace

ViewRows DatabasesView(const ViewRequest& request) {
  using Row = NamespaceSummary;
  ViewBuilder<Row> view(request);
  view.Column("DATABASE_NAME", [](const Row& r) { return Name{r.name.database}; });
  view.Column("CREATED", [](const Row& r) { return Instant{r.created_micros}; });
  for (const Row& database : request.run.view().ListDatabases()) view.Add(database);
  return view.Finish();
}

ViewRows SchemataView(const ViewRequest& request) {
  using Row = NamespaceSummary;
  ViewBuilder<Row> view(request);
  view.Column("CATALOG_NAME", [](const Row& r) { return Name{r.name.database}; });
  view.Column("SCHEMA_NAME", [](const Row& r) { return Name{r.name.schema.value_or("")}; });
  view.Column("CREATED", [](const Row& r) { return Instant{r.created_micros}; });
  for (const Row& schema : Within(request, request.run.view().ListSchemas())) view.Add(schema);
  return view.Finish();
}

ViewRows TablesView(const ViewRequest& request) {
  // A view has only a name and a time.
  struct Row : TableSummary {
    bool is_table = true;
  };
  ViewBuilder<Row> view(request);
  const auto table_column = [&view](const char* name, auto get) {
    view.Column(name, [get](const Row& r) { return NullUnless(r.is_table, std::invoke(get, r)); });
  };
  view.TableColumns([](const Row& r) { return r.name; });
  view.Column("TABLE_TYPE", [](const Row& r) -> std::string {
    if (!r.is_table) return "VIEW";
    return r.options.kind == TableKind::kTemporary ? "TEMPORARY TABLE" : "BASE TABLE";
  });
  table_column("IS_TRANSIENT", IsTransient);
  table_column("ROW_COUNT", &Row::rows);
  table_column("BYTES", &Row::stored_bytes);
  table_column("PARTITION_COUNT", &Row::partitions);
  table_column("RETENTION_TIME", [](const Row& r) { return r.options.retention_days; });
  view.Column("CREATED", [](const Row& r) { return Instant{r.created_micros}; });
  view.Column("LAST_ALTERED", [](const Row& r) { return Instant{r.changed_micros}; });
  table_column("TABLE_ID", &Row::id);
  table_column("VERSION", &Row::version);
  view.Column("CLUSTERING_KEY", [](const Row& r) {
    const StoredKey* key = r.clustering.key.get();
    return key != nullptr ? std::optional(syntax::ShownKey(key->text)) : std::nullopt;
  });
  table_column("AUTO_CLUSTERING_ON", [](const Row& r) {
    return YesOrNo(r.clustering.key != nullptr && !r.clustering.suspended);
  });

  for (const TableSummary& table : TablesOf(request)) view.Add({table});
  for (const ViewSummary& other : Within(request, request.run.view().ListViews())) {
    view.Add({{.name = other.name,
               .created_micros = other.created_micros,
               .changed_micros = other.created_micros},
              false});
  }
  return view.Finish();
}

ViewRows ViewsView(const ViewRequest& request) {
  using Row = ViewSummary;
  ViewBuilder<Row> view(request);
  view.TableColumns([](const Row& r) { return r.name; });
  view.Column("VIEW_DEFINITION", [](const Row& r) { return r.definition.query_text; });
  view.Column("CREATED", [](const Row& r) { return Instant{r.created_micros}; });
  for (const Row& row : Within(request, request.run.view().ListViews())) view.Add(row);
  return view.Finish();
}

ViewRows ColumnsView(const ViewRequest& request) {
  using Row = PartRow<TableColumn>;
  ViewBuilder<Row> view(request);
  view.TableColumns(Row::TableName);
  view.Column("COLUMN_NAME", [](const Row& r) { return Name{r.part.name}; });
  view.Column("ORDINAL_POSITION", &Row::position);
  view.Column("IS_NULLABLE", [](const Row& r) { return YesOrNo(!r.part.not_null); });
  view.Column("DATA_TYPE", [](const Row& r) { return ToString(r.part.type); });
  view.Column("NUMERIC_PRECISION", [](const Row& r) {
    return NullUnless(r.part.type.id == TypeId::kDecimal, r.part.type.precision);
  });
  view.Column("NUMERIC_SCALE", [](const Row& r) {
    return NullUnless(r.part.type.IsExactNumber(), r.part.type.scale);
  });
  view.Column("DATETIME_PRECISION", [](const Row& r) {
    const Type type = r.part.type;
    return NullUnless(type.IsTimestamp() || type.id == TypeId::kTime, type.scale);
  });
  for (const TableSummary& table : TablesOf(request)) {
    size_t position = 0;
    for (const TableColumn& column : request.run.view().ColumnsOf(table.id)) {
      view.Add({table, column, ++position});
    }
  }
  return view.Finish();
}

ViewRows PartitionsView(const ViewRequest& request) {
  struct Partition : PartitionInfo {
    std::optional<KeyRange> range;
  };
  using Row = PartRow<Partition>;
  ViewBuilder<Row> view(request);
  view.TableColumns(Row::TableName);
  view.Column("PARTITION_ID", [](const Row& r) { return r.part.id; });
  view.Column("ORDINAL_POSITION", &Row::position);
  view.Column("ROW_COUNT", [](const Row& r) { return r.part.rows; });
  view.Column("BYTES", [](const Row& r) { return r.part.stored_bytes; });
  view.Column("ADDED_VERSION", [](const Row& r) { return r.part.added_version; });
  view.Column("FILE_NAME", [](const Row& r) { return r.part.file.PartitionName(); });
  const auto range_column = [&view](const char* name, auto get) {
    view.Column(name, [get](const Row& r) {
      return r.part.range ? std::optional(get(*r.part.range)) : std::nullopt;
    });
  };
  range_column("KEY_MIN", [](const KeyRange& range) { return DescribeTuple(range.lo); });
  range_column("KEY_MAX", [](const KeyRange& range) { return DescribeTuple(range.hi); });
  range_column("IS_SORTED", [](const KeyRange& range) { return range.sorted; });
  for (const TableSummary& table : TablesOf(request)) {
    request.run.ThrowIfCancelled();
    const std::shared_ptr<const StoredTable> stored = request.run.view().FindTableById(table.id);
    for (size_t i = 0; i < table.partitions; ++i) {
      view.Add({table, {stored->Partition(i), RangeUnderTodaysKey(*stored, i)}, i + 1});
    }
  }
  return view.Finish();
}

ViewRows TableVersionsView(const ViewRequest& request) {
  using Row = PartRow<TableVersionSummary>;
  ViewBuilder<Row> view(request);
  view.TableColumns(Row::TableName);
  view.Column("VERSION", [](const Row& r) { return r.part.commit.version; });
  view.Column("COMMITTED_ON", [](const Row& r) { return Instant{r.part.commit.time_micros}; });
  view.Column("QUERY_ID", [](const Row& r) { return r.part.commit.statement_id; });
  view.Column("ROW_COUNT", [](const Row& r) { return r.part.rows; });
  view.Column("BYTES", [](const Row& r) { return r.part.stored_bytes; });
  view.Column("PARTITION_COUNT", [](const Row& r) { return r.part.partitions; });
  view.Column("IS_CURRENT", [](const Row& r) { return r.part.commit.version == r.table.version; });
  view.Column("IS_LAYOUT_ONLY", [](const Row& r) { return r.part.layout_only; });
  for (const TableSummary& table : TablesOf(request)) {
    for (const TableVersionSummary& version : request.run.view().ListVersions(table.id)) {
      if (!version.is_absent) view.Add({table, version});
    }
  }
  return view.Finish();
}

// Of all databases, as clones share files across them, and a dropped one has no view of its own.
ViewRows TableStorageMetricsView(const ViewRequest& request) {
  using Row = TableStorage;
  ViewBuilder<Row> view(request);
  view.TableColumns([](const Row& r) { return r.table.name; });
  view.Column("ID", [](const Row& r) { return r.table.id; });
  view.Column("CLONE_GROUP_ID", &Row::clone_group_id);
  view.Column("IS_TRANSIENT", [](const Row& r) { return IsTransient(r.table); });
  view.Column("ACTIVE_BYTES", &Row::active_bytes);
  view.Column("TIME_TRAVEL_BYTES", &Row::time_travel_bytes);
  view.Column("FAILSAFE_BYTES", &Row::fail_safe_bytes);
  view.Column("RETAINED_FOR_CLONE_BYTES", &Row::retained_for_clone_bytes);
  view.Column("EXPIRED_BYTES", &Row::expired_bytes);
  view.Column("FILE_COUNT", &Row::files);
  view.Column("DELETED", [](const Row& r) { return r.table.dropped_micros.has_value(); });
  view.Column("TABLE_CREATED", [](const Row& r) { return Instant{r.table.created_micros}; });
  view.Column("TABLE_DROPPED", [](const Row& r) {
    const std::optional<int64_t> dropped = r.table.dropped_micros;
    return NullUnless(dropped.has_value(), Instant{dropped.value_or(0)});
  });
  for (const Row& row : MeasureTableStorage(request.run.storage())) view.Add(row);
  return view.Finish();
}

}  // namespace drumlin
