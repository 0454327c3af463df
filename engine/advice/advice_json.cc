// ToJson of drumlin/advice.h. docs/reference/advisor.md lists the fields, whose names are a
// promise.
#include "drumlin/advice.h"
#include "engine/advice/json_parts.h"

namespace drumlin {
namespace {

Json VerificationJson(const Verification& verified) {
  return {
      {"scanned_fraction", verified.scanned_fraction}, {"bytes_scanned", verified.bytes_scanned},
      {"average_depth", verified.average_depth},       {"partitions", verified.partitions},
      {"stored_bytes", verified.stored_bytes},         {"confirms", verified.confirms}};
}

Json ScoreJson(const LayoutScore& score) {
  return {{"scanned_fraction", score.scanned_fraction},
          {"bytes_scanned", score.bytes_scanned},
          {"training_fraction", score.training_fraction},
          {"held_out_fraction", EstimateJson(score.held_out_fraction)},
          {"held_out_bytes", EstimateJson(score.held_out_bytes)},
          {"shape_fractions", score.shape_fractions},
          {"partitions", score.partitions},
          {"verified", score.verified ? VerificationJson(*score.verified) : Json()}};
}

Json RangeJson(const DrawnRange& range) {
  return {{"begin", range.begin}, {"end", range.end}, {"lo", range.lo}, {"hi", range.hi}};
}

Json DdlJson(const KeyDdl& ddl) {
  return {{"system", ddl.system}, {"sql", TextOrNull(ddl.sql)}, {"note", TextOrNull(ddl.note)}};
}

Json CandidateJson(const Candidate& candidate) {
  Json json = {{"key", candidate.key}};
  json.update(ScoreJson(candidate.score));
  json.update({{"tried", candidate.tried},
               {"is_current", candidate.is_current},
               {"ties_with_best", candidate.ties_with_best},
               {"worse_shapes", candidate.worse_shapes},
               {"depth_before", candidate.depth_before},
               {"depth_after", candidate.depth_after},
               {"distinct_keys", candidate.distinct_keys},
               {"rewrite_bytes", candidate.rewrite_bytes},
               {"upkeep_bytes_per_day", candidate.upkeep_bytes_per_day},
               {"retained_bytes", candidate.retained_bytes},
               {"saved_bytes_per_day", candidate.saved_bytes_per_day},
               {"payback_days", OrNull(candidate.payback_days)},
               {"warnings", candidate.warnings},
               {"ddl", ArrayOf(candidate.ddl, DdlJson)},
               {"ranges_before", ArrayOf(candidate.ranges_before, RangeJson)},
               {"ranges_after", ArrayOf(candidate.ranges_after, RangeJson)}});
  return json;
}

Json ShapeJson(const QueryShape& shape) {
  return {{"name", shape.name},
          {"example_sql", shape.example_sql},
          {"queries", shape.queries},
          {"weight_share", shape.weight_share},
          {"floor_fraction", shape.floor_fraction}};
}

}  // namespace

std::string ToJson(const Advice& advice) {
  const Json json = {{"table", advice.table},
                     {"verdict", advice.verdict == Verdict::kCluster ? "cluster" : "keep"},
                     {"reason", advice.reason},
                     {"rows", advice.rows},
                     {"stored_bytes", advice.stored_bytes},
                     {"partition_rows", advice.partition_rows},
                     {"sample_rows", advice.sample_rows},
                     {"current_key", TextOrNull(advice.current_key)},
                     {"queries", advice.queries},
                     {"training_queries", advice.training_queries},
                     {"held_out_queries", advice.held_out_queries},
                     {"skipped", ArrayOf(advice.skipped, SkippedJson)},
                     {"shapes", ArrayOf(advice.shapes, ShapeJson)},
                     {"floor_fraction", advice.floor_fraction},
                     {"floor_bytes", advice.floor_bytes},
                     {"rows_per_day", advice.rows_per_day},
                     {"loads_per_day", advice.loads_per_day},
                     {"queries_per_day", advice.queries_per_day},
                     {"baseline", ScoreJson(advice.baseline)},
                     {"candidates", ArrayOf(advice.candidates, CandidateJson)},
                     {"notes", advice.notes},
                     {"elapsed_seconds", advice.elapsed_seconds}};
  return OneLine(json);
}

}  // namespace drumlin
