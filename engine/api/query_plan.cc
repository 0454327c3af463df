#include "drumlin/query_plan.h"

#include <utility>

#include "core/error.h"
#include "drumlin/connection.h"
#include "engine/api/handle_guard.h"
#include "engine/cursor.h"
#include "engine/explain.h"
#include "engine/planned_scan.h"
#include "engine/system/history_entry.h"
#include "planner/syntax/parser.h"

namespace drumlin {
namespace {

QueryPlan PlanOf(std::string_view sql, const Parameters& parameters, StatementRun& run) {
  const syntax::Statement statement = syntax::ParseStatement(sql, parameters);
  const auto* query = std::get_if<syntax::QueryPtr>(&statement);
  if (query == nullptr) {
    Fail(ErrorKind::kUsage,
         "only a query can be planned; run EXPLAIN for an UPDATE, a DELETE or a MERGE");
  }
  run.KeepSubqueries();
  const PlanPtr plan = PlanQuery(**query, run, run.context());
  std::vector<PlanPtr> parts = run.TakeSubqueries();
  parts.push_back(plan);

  QueryPlan published{.columns = DescribeColumns(plan->schema)};
  for (const std::string& line : Explain(plan, run)) {
    published.text += (published.text.empty() ? "" : "\n") + line;
  }
  for (const PlanPtr& part : parts) {
    for (ScanForecast& scan : PruneScans(*part, run.session().settings.use_pruning)) {
      published.scans.push_back(std::move(scan.plan));
    }
  }
  return published;
}

}  // namespace

// The history has it as the EXPLAIN that it is, which the advisor does not take for a scan. Like
// that, it leaves a suspended warehouse alone.
QueryPlan Connection::Plan(std::string_view sql, const Parameters& parameters) {
  StatementRun run(Usable(session_));
  HistoryEntry entry(run, "EXPLAIN " + std::string(sql), parameters);
  run.views().SetStatementBytes(sql.size());
  QueryPlan plan;
  try {
    run.Execute([&] { plan = PlanOf(sql, parameters, run); });
  } catch (...) {
    entry.FailWithCurrentError();
  }
  return plan;
}

}  // namespace drumlin
