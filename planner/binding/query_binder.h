// Plans a query as it was written: WITH, FROM, VALUES and limits. The optimizer comes after.
// One caller at a time.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "planner/binding/scope.h"
#include "planner/binding/subqueries.h"
#include "planner/plan_extent.h"
#include "planner/planner.h"

namespace drumlin {

class QueryBinder {
 public:
  QueryBinder(TableResolver& tables, const StatementContext& context)
      : tables_(tables), context_(context) {}

  TableResolver& tables() const { return tables_; }
  const StatementContext& context() const { return context_; }

  // Mentions of one WITH query share its plan. `subquery` is as for BindSelect.
  PlanPtr Bind(const syntax::Query& query, BoundSubquery* subquery = nullptr);

  // `node` is a subquery in an expression over `outer`.
  BoundSubquery BindSubquery(const syntax::Expression& node, const Scope& outer);

  // The foreign column that a name stands for in a query around the present one, or null if it has
  // none there. Where such a column cannot be read, finding one is an error.
  ExpressionPtr FindOuterColumn(const syntax::Expression& node, bool is_allowed) const;

  HistoryPoint BindPoint(const syntax::TimePoint& point);

 private:
  void Declare(std::span<const syntax::NamedQuery> with);
  PlanPtr BindOrderedBody(const syntax::Query& query, BoundSubquery* subquery);
  NamedRows BindFrom(const syntax::TableReference& reference);
  PlanPtr BindTable(const syntax::TableName& name, const syntax::TableReference& reference);
  PlanPtr BindValues(const syntax::Values& values);
  PlanPtr BindLimit(const syntax::Query& query, PlanPtr plan, const BoundSubquery* subquery);

  struct NamedPlan {
    const syntax::NamedQuery* syntax;
    PlanPtr plan;
  };

  TableResolver& tables_;
  const StatementContext& context_;
  // By folded name, with the innermost last.
  std::unordered_map<std::string, std::vector<NamedPlan>> named_queries_;
  std::vector<const Scope*> outer_scopes_;  // The innermost last.
  PlanGauge gauge_;
};

// `1 column`, `2 columns`.
std::string CountOf(size_t count, std::string_view noun);

// CommonType, for one column of VALUES or of a set operation.
Type CommonTypeOf(std::span<const ExpressionPtr> values, std::string_view clause, size_t column,
                  size_t position);

}  // namespace drumlin
