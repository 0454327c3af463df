#include "engine/statements.h"

#include <utility>

#include "core/error.h"
#include "engine/ddl/statements.h"
#include "engine/dml/dml_statements.h"
#include "engine/explain.h"
#include "engine/lookup.h"
#include "engine/replication/statements.h"
#include "engine/warehouses/statements.h"

namespace drumlin {
namespace {

// The table of handlers: one overload of Handle for each alternative of syntax::Statement, so that
// a statement without one does not compile.

Outcome Handle(const syntax::QueryPtr& query, StatementRun& run) {
  const PlanPtr plan = PlanQuery(*query, run, run.context());
  run.StartQuery(plan);
  return {.schema = plan->schema};
}

Outcome Handle(const syntax::Insert& insert, StatementRun& run) {
  if (insert.overwrite) return InsertOverwrite(insert, run);
  run.BeginDml();
  const auto table = run.RequireTable(run.Qualify(insert.table), insert.table.position);
  const PlanPtr plan = PlanInsert(insert, table->schema(), run, run.context());
  PlanRun source(run, plan);
  const StagedRows rows = run.Write(table->definition(), source);
  run.Apply(AppendChange{.table_id = table->summary().id, .rows = rows});
  return Outcome::Counts({{"number of rows inserted", rows.rows}});
}

Outcome Handle(syntax::TransactionControl control, StatementRun& run) {
  Transaction& transaction = run.session().transaction;
  const bool begins = control == syntax::TransactionControl::kBegin;
  if (begins == transaction.is_open()) {
    run.ReportNotice(begins ? "a transaction is open already, and goes on"
                            : "no transaction is open, so there was nothing to end");
  } else if (begins) {
    transaction.Begin(run.view());
  } else if (control == syntax::TransactionControl::kCommit) {
    transaction.AddStatement(run.id());
    transaction.Commit();
    run.MarkCommitted();
  } else {
    transaction.Rollback();
  }
  return Outcome::Status();
}

Outcome Handle(const syntax::Use& use, StatementRun& run) {
  run.session().Use(
      RequireNamespace(run, QualifyNamespace(run, use.kind, use.name), use.name.position));
  return Outcome::Status();
}

Outcome Handle(const syntax::AlterSession& alter, StatementRun& run) {
  SessionSettings settings = run.session().settings;
  for (const syntax::Setting& setting : alter.settings) settings.Apply(setting);
  run.session().settings = std::move(settings);
  return Outcome::Status();
}

Outcome Handle(const syntax::Explain& explain, StatementRun& run) {
  const PlanPtr plan = PlanQuery(*explain.query, run, run.context());
  const std::vector<std::string> lines =
      explain.analyze ? ExplainAnalyze(plan, run) : Explain(plan, run);
  Outcome outcome = Outcome::Table({{"plan", Type::Varchar()}});
  for (const std::string& line : lines) outcome.AddRow({Value::Varchar(line)});
  return outcome;
}

}  // namespace

Outcome RunStatement(const syntax::Statement& statement, StatementRun& run) {
  return std::visit([&run](const auto& parsed) { return Handle(parsed, run); }, statement);
}

}  // namespace drumlin
