// A syntax tree to an optimized plan. Stateless.
//
// An unknown name, or types that do not fit together, is a kBinding Error with a byte position.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "functions/builder.h"
#include "planner/plan.h"
#include "planner/syntax/statement.h"

namespace drumlin {

// An AT, BEFORE or END clause, with its expression evaluated.
struct HistoryPoint {
  bool before = false;
  syntax::PointKind kind = syntax::PointKind::kTimestamp;
  // kTimestamp and kOffset: microseconds since the epoch, an offset having been added to the
  // statement's start. kVersion: the version, which is not negative.
  int64_t number = 0;
  std::string text;  // kStatement: its id. kStream: its name, as the string gave it.
  size_t position = 0;
};

struct ChangesRequest {
  bool append_only = false;
  std::optional<HistoryPoint> end;  // Empty for the present.
  size_t position = 0;
};

// One mention of a table, view or stream in FROM.
struct TableRequest {
  syntax::TableName name;
  std::optional<HistoryPoint> at;
  std::optional<ChangesRequest> changes;  // Never without `at`, where they start.
};

// The tables that one statement sees.
class TableResolver {
 public:
  virtual ~TableResolver() = default;

  // A scan (MakeScan), or any other plan, optimized or not. Never null: an unknown name is a
  // kBinding Error at name.position. It is asked once for each mention of a table, and must give
  // the same rows each time. It may plan other queries meanwhile, as for a view.
  virtual PlanPtr Resolve(const TableRequest& request) = 0;

  // Runs an optimized plan of one column and at most two rows, and gives its values. A subquery
  // that reads nothing of the query around it runs while binding, so that its value can prune.
  virtual std::vector<Value> RunSubquery(const PlanPtr& plan) = 0;
};

// A value that is NULL, or of no type that the clause takes, is an error at the clause.
HistoryPoint EvaluateTimePoint(const syntax::TimePoint& point, TableResolver& tables,
                               const StatementContext& context);

// Its columns may share a name, and a bare NULL has TypeId::kNull. Code may build the query, with
// syntax::GivenRows in its FROM.
PlanPtr PlanQuery(const syntax::Query& query, TableResolver& tables,
                  const StatementContext& context);

// The same before Optimize, for a plan that becomes a part of another.
PlanPtr BindQuery(const syntax::Query& query, TableResolver& tables,
                  const StatementContext& context);

// VALUES with no clause around it, or null. PlanInsert makes a lone ValuesPlan of those.
const syntax::Values* BareValues(const syntax::Query& query);

// The rows to append to a table. The plan's schema is `target`, and a column that the statement
// does not list is NULL. The caller enforces NOT NULL.
PlanPtr PlanInsert(const syntax::Insert& insert, const Schema& target, TableResolver& tables,
                   const StatementContext& context);

// The first rows of a new table: none without AS SELECT. The plan's schema is the table's: its
// names are distinct, and no column has TypeId::kNull. The caller enforces NOT NULL.
PlanPtr PlanCreateTable(const syntax::CreateTable& create, TableResolver& tables,
                        const StatementContext& context);

}  // namespace drumlin
