// AUTOMATIC_CLUSTERING_HISTORY. docs/reference/reclustering.md says what each column means.
#include "core/names.h"
#include "engine/system/recluster_log.h"
#include "engine/system/system_view.h"
#include "storage/catalog/catalog_file.h"

namespace drumlin {

ViewRows AutomaticClusteringHistoryView(const ViewRequest& request) {
  using Row = ReclusterRecord;
  ViewBuilder<Row> view(request);
  const auto report_column = [&view](const char* name, auto field) {
    view.Column(name, [field](const Row& r) { return r.report.*field; });
  };
  view.Column("START_TIME", [](const Row& r) { return Instant{r.start_micros}; });
  view.Column("END_TIME", [](const Row& r) { return Instant{r.end_micros}; });
  report_column("CREDITS_USED", &ReclusterReport::credits_used);
  report_column("NUM_BYTES_RECLUSTERED", &ReclusterReport::bytes_rewritten);
  report_column("NUM_ROWS_RECLUSTERED", &ReclusterReport::rows_rewritten);
  view.Column("TABLE_ID", &Row::table_id);
  view.Column("TABLE_NAME", [](const Row& r) { return Name{r.name.table}; });
  view.Column("SCHEMA_NAME", [](const Row& r) { return Name{r.name.schema}; });
  view.Column("DATABASE_NAME", [](const Row& r) { return Name{r.name.database}; });
  report_column("CLUSTERING_KEY", &ReclusterReport::key);
  view.Column("DEPTH_BEFORE", [](const Row& r) {
    return NullUnless(r.report.depth_before > 0, r.report.depth_before);
  });
  view.Column("DEPTH_AFTER", [](const Row& r) {
    return NullUnless(r.report.depth_after > 0, r.report.depth_after);
  });
  report_column("PARTITIONS_REMOVED", &ReclusterReport::partitions_removed);
  report_column("PARTITIONS_ADDED", &ReclusterReport::partitions_added);
  report_column("CPU_SECONDS", &ReclusterReport::cpu_seconds);
  view.Column("IS_AUTOMATIC", &Row::is_automatic);
  view.Column("ERROR_MESSAGE", [](const Row& r) { return NullUnless(!r.error.empty(), r.error); });

  CatalogFile& catalog = request.run.storage().catalog();
  for (const std::string& path : ReclusterLogPaths(catalog.folder())) {
    for (const Row& record : ReadReclusterLog(catalog, path).records) {
      if (request.database.empty() || SameName(record.name.database, request.database)) {
        view.Add(record);
      }
    }
  }
  return view.Finish();
}

}  // namespace drumlin
