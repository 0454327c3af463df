// Pinned tables and their scans.
#include "capi/arguments.h"
#include "capi/objects.h"

namespace drumlin::capi {
namespace {

ScanSettings ReadScanSettings(const drumlin_scan_options* given) {
  const drumlin_scan_options options = ReadOptions(given);
  if (options.has_limit == 0 && options.limit != 0) Misuse("limit is set, but has_limit is not");
  ScanSettings settings = {
      .filter = UnlessNull(options.filter).value_or(""),
      .parameters = ReadParameters(options.parameters, options.parameter_count),
      .group_by = ReadStrings(options.group_by, options.group_by_count, "group_by"),
      .aggregates = ReadStrings(options.aggregates, options.aggregate_count, "aggregates"),
      .splits = options.splits,
      .on_progress = ReadCallback(options.on_progress, options.user_data)};
  if (options.columns != nullptr || options.column_count > 0) {
    settings.columns = ReadStrings(options.columns, options.column_count, "columns");
  }
  if (options.has_limit != 0) settings.limit = options.limit;
  return settings;
}

}  // namespace

extern "C" {

DRUMLIN_API drumlin_status drumlin_open_table(drumlin_connection connection, const char* name,
                                              const char* point, drumlin_table* table) {
  return Call([&] {
    drumlin_table& out = Cleared(table, "table");
    NotNull(name, "name");
    const ConnectionTurn turn(connection);
    out = NewHandle<drumlin_table>(point == nullptr ? turn->OpenTable(name)
                                                    : turn->OpenTable(name, point));
  });
}

DRUMLIN_API drumlin_status drumlin_table_describe(drumlin_table table, drumlin_table_info* info) {
  return Call([&] {
    const Output out(info, "info");
    const Held held(table);
    out.Fill({.name = held->name().c_str(),
              .version = held->version(),
              .rows = held->rows(),
              .partitions = held->partitions(),
              .stored_bytes = held->stored_bytes()});
  });
}

DRUMLIN_API drumlin_status drumlin_table_column_count(drumlin_table table, size_t* count) {
  return Call([&] {
    size_t& out = Cleared(count, "count");
    out = Held(table)->columns().size();
  });
}

DRUMLIN_API drumlin_status drumlin_table_column(drumlin_table table, size_t index,
                                                drumlin_column* column) {
  return Call([&] { Output(column, "column").Fill(ColumnAt(Held(table)->columns(), index)); });
}

DRUMLIN_API drumlin_status drumlin_table_schema(drumlin_table table, ArrowSchema* schema) {
  return Call([&] {
    Cleared(schema, "schema");
    Held(table)->ExportSchema(schema);
  });
}

DRUMLIN_API drumlin_status drumlin_table_close(drumlin_table table) {
  return Call([&] { CloseHandle(table); });
}

DRUMLIN_API drumlin_status drumlin_table_scan(drumlin_table table,
                                              const drumlin_scan_options* options,
                                              drumlin_scan* scan) {
  return Call([&] {
    drumlin_scan& out = Cleared(scan, "scan");
    out = NewHandle<drumlin_scan>(Held(table)->Scan(ReadScanSettings(options)));
  });
}

DRUMLIN_API drumlin_status drumlin_scan_column_count(drumlin_scan scan, size_t* count) {
  return Call([&] {
    size_t& out = Cleared(count, "count");
    out = Held(scan)->columns().size();
  });
}

DRUMLIN_API drumlin_status drumlin_scan_column(drumlin_scan scan, size_t index,
                                               drumlin_column* column) {
  return Call([&] { Output(column, "column").Fill(ColumnAt(Held(scan)->columns(), index)); });
}

DRUMLIN_API drumlin_status drumlin_scan_schema(drumlin_scan scan, ArrowSchema* schema) {
  return Call([&] {
    Cleared(schema, "schema");
    Held(scan)->ExportSchema(schema);
  });
}

DRUMLIN_API drumlin_status drumlin_scan_merge_function(drumlin_scan scan, size_t aggregate_index,
                                                       const char** function) {
  return Call([&] {
    const char*& out = Cleared(function, "function");
    out = ItemAt(Held(scan)->merge_functions(), aggregate_index, "aggregate").c_str();
  });
}

DRUMLIN_API drumlin_status drumlin_scan_plan(drumlin_scan scan, drumlin_plan* plan) {
  return Call([&] {
    drumlin_plan& out = Cleared(plan, "plan");
    const Held held(scan);
    out = NewHandle<drumlin_plan>(QueryPlan{.columns = held->columns(), .scans = {held->plan()}});
  });
}

DRUMLIN_API drumlin_status drumlin_scan_split_count(drumlin_scan scan, size_t* count) {
  return Call([&] {
    size_t& out = Cleared(count, "count");
    out = Held(scan)->splits();
  });
}

DRUMLIN_API drumlin_status drumlin_scan_read_split(drumlin_scan scan, size_t index,
                                                   drumlin_result* result) {
  return Call([&] {
    drumlin_result& out = Cleared(result, "result");
    out = NewHandle<drumlin_result>(Held(scan)->ReadSplit(index));
  });
}

DRUMLIN_API drumlin_status drumlin_scan_read(drumlin_scan scan, drumlin_result* result) {
  return Call([&] {
    drumlin_result& out = Cleared(result, "result");
    out = NewHandle<drumlin_result>(Held(scan)->Read());
  });
}

DRUMLIN_API drumlin_status drumlin_scan_profile(drumlin_scan scan, drumlin_profile* profile) {
  return Call([&] { Output(profile, "profile").Fill(CountsOf(Held(scan)->profile())); });
}

DRUMLIN_API drumlin_status drumlin_scan_profile_json(drumlin_scan scan, char** json) {
  return Call([&] {
    char*& out = Cleared(json, "json");
    out = OwnedCopy(ToJson(Held(scan)->profile()));
  });
}

DRUMLIN_API drumlin_status drumlin_scan_cancel(drumlin_scan scan) {
  return Call([&] { CancelHandle(scan); });
}

DRUMLIN_API drumlin_status drumlin_scan_close(drumlin_scan scan) {
  return Call([&] { CloseHandle(scan); });
}

}  // extern "C"
}  // namespace drumlin::capi
