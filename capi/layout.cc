// Clustering and advice, as JSON.
#include "capi/arguments.h"
#include "capi/objects.h"
#include "capi/spellings.h"

namespace drumlin::capi {
namespace {

ClusteringSettings ReadClusteringSettings(const drumlin_clustering_options* given) {
  const drumlin_clustering_options options = ReadOptions(given);
  return {.key = UnlessNull(options.key),
          .filter = UnlessNull(options.filter),
          .exact = options.exact != 0};
}

AdviceSettings ReadAdviceSettings(const drumlin_advice_options* given) {
  const drumlin_advice_options options = ReadOptions(given);
  return {.workload = UnlessNull(options.workload),
          .try_keys = ReadStrings(options.try_keys, options.try_key_count, "try_keys"),
          .max_candidates =
              UnlessZero(options.max_candidates).value_or(AdviceSettings().max_candidates),
          .partition_rows = UnlessZero(options.partition_rows),
          .full_rows = UnlessZero(options.full_rows),
          .sample_rows = UnlessZero(options.sample_rows),
          .rows_per_day = UnlessZero(options.rows_per_day),
          .loads_per_day = UnlessZero(options.loads_per_day),
          .queries_per_day = UnlessZero(options.queries_per_day),
          .verify = options.verify,
          .text = {.date_order = ReadDateOrder(options.date_order, "date_order"),
                   .decimal_mark = ReadDecimalMark(options.decimal_mark, "decimal_mark")}};
}

}  // namespace

extern "C" {

DRUMLIN_API drumlin_status drumlin_clustering_json(drumlin_connection connection, const char* table,
                                                   const drumlin_clustering_options* options,
                                                   char** json) {
  return Call([&] {
    char*& out = Cleared(json, "json");
    const ConnectionTurn turn(connection);
    out = OwnedCopy(
        ToJson(turn->Clustering(NotNull(table, "table"), ReadClusteringSettings(options))));
  });
}

DRUMLIN_API drumlin_status drumlin_advice_json(drumlin_connection connection, const char* table,
                                               const drumlin_advice_options* options, char** json) {
  return Call([&] {
    char*& out = Cleared(json, "json");
    const ConnectionTurn turn(connection);
    out = OwnedCopy(ToJson(turn->Advise(NotNull(table, "table"), ReadAdviceSettings(options))));
  });
}

}  // extern "C"
}  // namespace drumlin::capi
