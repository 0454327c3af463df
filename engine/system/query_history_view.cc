// INFORMATION_SCHEMA.QUERY_HISTORY. docs/reference/system_views.md says what each column means.

#include "core/text.h"
#include "engine/json_writer.h"
#include "engine/results/encoded_parameters.h"
#include "engine/system/system_view.h"
#include "planner/syntax/placeholders.h"

namespace drumlin {
namespace {

// In the shape of the command line's JSON profile.
std::string ScansAsJson(const StatementRecord& record) {
  JsonWriter scans;
  for (const TableProfile& scan : record.profile.scans) {
    JsonWriter predicates;
    for (const PredicateProfile& predicate : scan.predicates) {
      JsonWriter term;
      term.Add("predicate", predicate.text);
      term.Add("partitions_pruned", predicate.partitions_pruned);
      term.Add("blocks_pruned", predicate.blocks_pruned);
      term.Add("rows_in", predicate.rows_in);
      term.Add("rows_out", predicate.rows_out);
      predicates.AddItem(term.AsObject());
    }
    JsonWriter entry;
    entry.Add("table", scan.table);
    entry.Add("partitions_total", scan.partitions_total);
    entry.Add("partitions_scanned", scan.partitions_scanned);
    entry.Add("partitions_from_statistics", scan.partitions_from_statistics);
    entry.Add("bytes_scanned", scan.bytes_scanned);
    entry.AddWritten("predicates", predicates.AsArray());
    scans.AddItem(entry.AsObject());
  }
  return scans.AsArray();
}

// Null for what is no value of its type, as may have been why the statement failed.
std::string ParameterAsJson(const Parameter& parameter) {
  try {
    const Value value = syntax::ValueOf(parameter);
    JsonWriter fields;
    fields.Add("type", ToString(value.type()));
    fields.Add("value", value.is_null() ? Json() : Json(ToString(value)));
    return fields.AsObject();
  } catch (const Error&) {
    return "null";
  }
}

std::string ParametersAsJson(const StatementRecord& record) {
  const Parameters parameters = DecodeParameters(record.parameters);
  JsonWriter values;
  size_t position = 0;
  for (const Parameter& parameter : parameters.by_position()) {
    values.AddWritten(std::to_string(++position), ParameterAsJson(parameter));
  }
  for (const auto& [name, parameter] : parameters.by_name()) {
    values.AddWritten(name, ParameterAsJson(parameter));
  }
  return values.AsObject();
}

}  // namespace

ViewRows QueryHistoryView(const ViewRequest& request) {
  using Row = StatementRecord;
  ViewBuilder<Row> view(request);
  view.Column("QUERY_ID", &Row::id);
  view.Column("QUERY_TEXT", &Row::text);
  view.Column("START_TIME", [](const Row& r) { return Instant{r.start_micros}; });
  view.Column("END_TIME", [](const Row& r) { return Instant{r.end_micros}; });
  view.Column("EXECUTION_STATUS", [](const Row& r) -> std::string {
    if (!r.error_kind) return "SUCCESS";
    return r.error_kind == ErrorKind::kCancelled ? "CANCELLED" : "FAIL";
  });
  view.Column("ERROR_CODE", [](const Row& r) {
    return NullUnless(r.error_kind.has_value(),
                      static_cast<int>(r.error_kind.value_or(ErrorKind{})));
  });
  view.Column("ERROR_MESSAGE",
              [](const Row& r) { return NullUnless(r.error_kind.has_value(), r.error_message); });
  view.Column("DATABASE_NAME", [](const Row& r) { return Name{r.database}; });
  view.Column("SCHEMA_NAME", [](const Row& r) { return Name{r.schema}; });
  view.Column("WAREHOUSE_NAME", [](const Row& r) { return Name{r.profile.warehouse}; });
  view.Column("QUERY_TAG", &Row::query_tag);
  view.Column("ROWS_PRODUCED", &Row::rows_produced);
  view.Column("ROWS_INSERTED", &Row::rows_inserted);
  view.Column("ROWS_UPDATED", &Row::rows_updated);
  view.Column("ROWS_DELETED", &Row::rows_deleted);

  const auto profile_column = [&view](const char* name, auto field) {
    view.Column(name, [field](const Row& r) { return r.profile.*field; });
  };
  profile_column("PARTITIONS_TOTAL", &StatementProfile::partitions_total);
  profile_column("PARTITIONS_SCANNED", &StatementProfile::partitions_scanned);
  profile_column("PARTITIONS_FROM_STATISTICS", &StatementProfile::partitions_from_statistics);
  profile_column("BYTES_SCANNED", &StatementProfile::bytes_scanned);
  profile_column("BYTES_FROM_CACHE", &StatementProfile::bytes_from_cache);
  profile_column("PERCENTAGE_SCANNED_FROM_CACHE", &StatementProfile::percentage_scanned_from_cache);
  profile_column("BYTES_SPILLED_TO_LOCAL_STORAGE",
                 &StatementProfile::bytes_spilled_to_local_storage);
  profile_column("BYTES_SPILLED_TO_REMOTE_STORAGE",
                 &StatementProfile::bytes_spilled_to_remote_storage);
  profile_column("RESULT_REUSED", &StatementProfile::result_reused);
  profile_column("ELAPSED_MS", &StatementProfile::elapsed_ms);
  profile_column("DEVICE", &StatementProfile::device);
  profile_column("SIMD_TARGET", &StatementProfile::simd_target);
  view.Column("SCANS", ScansAsJson);
  view.Column("BIND_VALUES",
              [](const Row& r) { return NullUnless(!r.parameters.empty(), ParametersAsJson(r)); });

  request.run.engine().history().ForEach([&](const Row& record) {
    request.run.ThrowIfCancelled();
    view.Add(record);
  });
  return view.Finish();
}

}  // namespace drumlin
