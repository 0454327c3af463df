// SQL that is run, or only planned.
#include <vector>

#include "capi/arguments.h"
#include "capi/objects.h"

namespace drumlin::capi {
namespace {

std::vector<Parameters> ReadSets(const drumlin_parameter* parameters, size_t per_set, size_t sets) {
  size_t count = 0;
  if (__builtin_mul_overflow(per_set, sets, &count) ||
      sets > std::vector<Parameters>().max_size()) {
    Misuse("{} sets of {} parameters are too many", sets, per_set);
  }
  const std::span all = ArrayOf(parameters, count, "parameters");
  std::vector<Parameters> values;
  values.reserve(sets);
  for (size_t set = 0; set < sets; ++set) {
    values.push_back(ReadParameters(all.data() + set * per_set, per_set));
  }
  return values;
}

}  // namespace

extern "C" {

DRUMLIN_API drumlin_status drumlin_query(drumlin_connection connection, const char* sql,
                                         const drumlin_parameter* parameters,
                                         size_t parameter_count, drumlin_result* result) {
  return Call([&] {
    drumlin_result& out = Cleared(result, "result");
    out = NewHandle<drumlin_result>(
        ConnectionTurn(connection)
            ->Execute(NotNull(sql, "sql"), ReadParameters(parameters, parameter_count)));
  });
}

DRUMLIN_API drumlin_status drumlin_execute(drumlin_connection connection, const char* sql,
                                           const drumlin_parameter* parameters,
                                           size_t parameter_count, int64_t* rows_changed) {
  return Call([&] {
    if (rows_changed != nullptr) *rows_changed = -1;
    const ConnectionTurn turn(connection);
    Result result = turn->Execute(NotNull(sql, "sql"), ReadParameters(parameters, parameter_count));
    // A change has been made by now, so a late cancel must not make it pass for a failure.
    while (!result.is_status() && result.Next()) {
    }
    if (rows_changed != nullptr && result.rows_changed()) *rows_changed = *result.rows_changed();
  });
}

DRUMLIN_API drumlin_status drumlin_execute_many(drumlin_connection connection, const char* sql,
                                                const drumlin_parameter* parameters,
                                                size_t parameters_per_set, size_t set_count,
                                                int64_t* rows_changed) {
  return Call([&] {
    if (rows_changed != nullptr) *rows_changed = -1;
    const uint64_t rows =
        ConnectionTurn(connection)
            ->ExecuteMany(NotNull(sql, "sql"), ReadSets(parameters, parameters_per_set, set_count));
    if (rows_changed != nullptr) *rows_changed = static_cast<int64_t>(rows);
  });
}

DRUMLIN_API drumlin_status drumlin_plan_query(drumlin_connection connection, const char* sql,
                                              const drumlin_parameter* parameters,
                                              size_t parameter_count, drumlin_plan* plan) {
  return Call([&] {
    drumlin_plan& out = Cleared(plan, "plan");
    out = NewHandle<drumlin_plan>(
        ConnectionTurn(connection)
            ->Plan(NotNull(sql, "sql"), ReadParameters(parameters, parameter_count)));
  });
}

DRUMLIN_API drumlin_status drumlin_plan_text(drumlin_plan plan, const char** text) {
  return Call([&] {
    const char*& out = Cleared(text, "text");
    out = Held(plan)->text.c_str();
  });
}

DRUMLIN_API drumlin_status drumlin_plan_column_count(drumlin_plan plan, size_t* count) {
  return Call([&] {
    size_t& out = Cleared(count, "count");
    out = Held(plan)->columns.size();
  });
}

DRUMLIN_API drumlin_status drumlin_plan_column(drumlin_plan plan, size_t index,
                                               drumlin_column* column) {
  return Call([&] { Output(column, "column").Fill(ColumnAt(Held(plan)->columns, index)); });
}

DRUMLIN_API drumlin_status drumlin_plan_scan_count(drumlin_plan plan, size_t* count) {
  return Call([&] {
    size_t& out = Cleared(count, "count");
    out = Held(plan)->scans.size();
  });
}

DRUMLIN_API drumlin_status drumlin_plan_scan(drumlin_plan plan, size_t index,
                                             drumlin_planned_scan* scan) {
  return Call([&] {
    const Output out(scan, "scan");
    const Held held(plan);
    const PlannedScan& planned = ItemAt(held->scans, index, "scan");
    out.Fill({.table = planned.table.c_str(),
              .partitions_total = planned.partitions_total,
              .partitions_scanned = planned.partitions_scanned,
              .rows_total = planned.rows_total,
              .rows_scanned = planned.rows_scanned,
              .bytes_scanned = planned.bytes_scanned,
              .predicate_count = planned.predicates.size()});
  });
}

DRUMLIN_API drumlin_status drumlin_plan_predicate(drumlin_plan plan, size_t scan_index,
                                                  size_t index, const char** text,
                                                  uint64_t* partitions_pruned) {
  return Call([&] {
    Cleared(text, "text");
    Cleared(partitions_pruned, "partitions_pruned");
    const Held held(plan);
    const PlannedScan& scan = ItemAt(held->scans, scan_index, "scan");
    const PlannedScan::Predicate& predicate = ItemAt(scan.predicates, index, "predicate");
    *text = predicate.text.c_str();
    *partitions_pruned = predicate.partitions_pruned;
  });
}

DRUMLIN_API drumlin_status drumlin_plan_close(drumlin_plan plan) {
  return Call([&] { CloseHandle(plan); });
}

}  // extern "C"
}  // namespace drumlin::capi
