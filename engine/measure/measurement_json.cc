// ToJson of drumlin/measurement.h. docs/reference/measure.md lists the fields, whose names are a
// promise.
#include <array>

#include "drumlin/measurement.h"
#include "engine/advice/json_parts.h"

namespace drumlin {
namespace {

// Indexed by MeasureFinding.
constexpr std::array kFindingNames = {"winner", "tie", "answers_differ", "not_cold",
                                      "not_compared"};

Json TimingJson(const Timing& timing) {
  const auto figure = [&](double value) { return timing.runs_ms.empty() ? Json() : Json(value); };
  return {{"median_ms", figure(timing.median_ms)},
          {"p95_ms", figure(timing.p95_ms)},
          {"spread", figure(timing.spread)},
          {"ratio", timing.ratio ? EstimateJson(*timing.ratio) : Json()},
          {"runs_ms", timing.runs_ms}};
}

Json PerformanceJson(const Performance& performance) {
  return {{"partitions_scanned", performance.partitions_scanned},
          {"partitions_total", performance.partitions_total},
          {"bytes_scanned", performance.bytes_scanned},
          {"scanned_fraction", performance.scanned_fraction},
          {"mean_bytes_scanned", performance.mean_bytes_scanned},
          {"cold", TimingJson(performance.cold)},
          {"warm", TimingJson(performance.warm)}};
}

Json TableJson(const MeasuredTable& table) {
  Json json = {{"name", table.name}};
  json.update(PerformanceJson(table.overall));
  json["cold"]["resident_fraction"] = OrNull(table.resident_fraction);
  json.update({{"is_built", table.is_built},
               {"version", table.version},
               {"key", TextOrNull(table.key)},
               {"compression", table.compression},
               {"rows", table.rows},
               {"partitions", table.partitions},
               {"stored_bytes", table.stored_bytes},
               {"build_seconds", table.is_built ? Json(table.build_seconds) : Json()},
               {"shapes", ArrayOf(table.shapes, PerformanceJson)}});
  return json;
}

Json VerdictJson(const Measurement& measurement, const MeasureVerdict& cold,
                 const MeasureVerdict& warm) {
  Json json;
  const auto add = [&](const std::string& name, const MeasureVerdict& verdict) {
    json[name] = verdict.winner ? measurement.tables[*verdict.winner].name : "tie";
    json[name + "_finding"] = kFindingNames[static_cast<size_t>(verdict.finding)];
    json[name + "_reason"] = verdict.reason;
  };
  add("cold", cold);
  add("warm", warm);
  return json;
}

Json OnTableJson(const MeasuredQuery::OnTable& on_table) {
  return {{"partitions_scanned", on_table.partitions_scanned},
          {"bytes_scanned", on_table.bytes_scanned},
          {"rows", on_table.rows},
          {"cold_ms", on_table.cold_ms},
          {"warm_ms", on_table.warm_ms}};
}

Json QueryJson(const MeasuredQuery& query) {
  return {{"sql", query.sql},
          {"line", query.line},
          {"shape", query.shape},
          {"weight", query.weight},
          {"tables", ArrayOf(query.tables, OnTableJson)}};
}

Json DifferenceJson(const AnswerDifference& difference) {
  return {{"query", difference.query}, {"table", difference.table}, {"detail", difference.detail}};
}

Json MachineJson(const Machine& machine) {
  return {{"system", machine.system},   {"cpu", TextOrNull(machine.cpu)},
          {"cores", machine.cores},     {"memory_bytes", machine.memory_bytes},
          {"threads", machine.threads}, {"simd_target", machine.simd_target},
          {"device", machine.device}};
}

}  // namespace

std::string ToJson(const Measurement& measurement) {
  const auto shape_json = [&](const MeasuredShape& shape) -> Json {
    return {{"name", shape.name},
            {"example_sql", shape.example_sql},
            {"queries", shape.queries},
            {"weight_share", shape.weight_share},
            {"verdict", VerdictJson(measurement, shape.cold, shape.warm)}};
  };
  return OneLine({{"tables", ArrayOf(measurement.tables, TableJson)},
                  {"verdict", VerdictJson(measurement, measurement.cold, measurement.warm)},
                  {"is_cold", measurement.is_cold},
                  {"shapes", ArrayOf(measurement.shapes, shape_json)},
                  {"queries", ArrayOf(measurement.queries, QueryJson)},
                  {"skipped", ArrayOf(measurement.skipped, SkippedJson)},
                  {"differences", ArrayOf(measurement.differences, DifferenceJson)},
                  {"notes", measurement.notes},
                  {"runs", measurement.runs},
                  {"seed", measurement.seed},
                  {"command", TextOrNull(measurement.command)},
                  {"version", measurement.version},
                  {"started_at", measurement.started_at},
                  {"machine", MachineJson(measurement.machine)},
                  {"elapsed_seconds", measurement.elapsed_seconds}});
}

}  // namespace drumlin
