#include "engine/recluster/recluster_statement.h"

#include <fmt/format.h>

#include "core/error.h"
#include "engine/lookup.h"
#include "engine/recluster/statement_passes.h"
#include "storage/replication/role.h"

namespace drumlin {

ReclusterReport ReclusterTable(StatementRun& run, const QualifiedName& name,
                               const ReclusterSettings& settings, Position at) {
  run.BeginDdl();
  const std::optional<TableSummary> table = run.view().FindSummary(name);
  if (!table) FailMissing(run, ObjectKind::kTable, name, at);
  if (table->clustering.key == nullptr) {
    FailAt(at, ErrorKind::kBinding,
           "table \"{}\" has no clustering key; ALTER TABLE ... CLUSTER BY (...) gives it one",
           DisplayName(name));
  }
  RequirePrimary(run.storage().catalog());
  // The pass makes its own commits. This closes the view, which must not stay open so long.
  run.Apply(std::vector<TableChange>());
  return StatementPasses(run).Run(table->id, Effort::kComplete, settings.budget_bytes);
}

Outcome ReclusterStatement(StatementRun& run, const syntax::TableName& name, bool if_exists,
                           std::optional<uint64_t> budget_bytes) {
  run.BeginDdl();
  const QualifiedName qualified = run.Qualify(name);
  if (if_exists && !run.view().KindOf(qualified)) return Outcome::Status();
  const ReclusterReport report = ReclusterTable(run, qualified, {budget_bytes}, name.position);
  if (report.stopped_by_writer) {
    run.ReportNotice(fmt::format("a writer was changing \"{}\", so work is left", report.table));
  } else if (report.stopped_by_budget) {
    run.ReportNotice(fmt::format("the budget left work to do on \"{}\"", report.table));
  }
  Outcome outcome = Outcome::Table({{"rows_rewritten", Type::BigInt()},
                                    {"bytes_rewritten", Type::BigInt()},
                                    {"partitions_removed", Type::BigInt()},
                                    {"partitions_added", Type::BigInt()},
                                    {"depth_before", Type::Double()},
                                    {"depth_after", Type::Double()}});
  outcome.AddRow({CountValue(report.rows_rewritten), CountValue(report.bytes_rewritten),
                  CountValue(report.partitions_removed), CountValue(report.partitions_added),
                  Value::Double(report.depth_before), Value::Double(report.depth_after)});
  return outcome;
}

}  // namespace drumlin
