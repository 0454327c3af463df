#include "engine/table_export.h"

#include "io/file_writer.h"

namespace drumlin {

ExportReport ExportTable(StatementRun& run, std::string_view table_name, const std::string& path,
                         const ExportSettings& settings) {
  const std::shared_ptr<const StoredTable> table =
      run.RequireTable(run.QualifyArgument(table_name));
  const std::unique_ptr<FileWriter> writer =
      CreateFileWriter(path, table->schema(), settings.spreadsheet_safe);
  run.StartQuery(std::make_shared<const Plan>(
      Plan{.step = ScanPlan{.table = table}, .schema = table->schema()}));

  ExportReport report;
  while (const std::optional<Batch> batch = run.NextBatch()) {
    writer->Write(*batch);
    report.rows += batch->rows;
    run.ReportRows(report.rows);
    run.ReportFraction(report.rows, table->summary().rows);
  }
  run.EndQuery();
  run.ThrowIfCancelled();
  report.file_bytes = writer->Finish();
  return report;
}

}  // namespace drumlin
