#include "planner/binding/query_binder.h"

#include <algorithm>
#include <unordered_set>

#include "core/error.h"
#include "core/names.h"
#include "core/stack_room.h"
#include "core/text.h"
#include "functions/evaluator.h"
#include "planner/binding/expression_binder.h"
#include "planner/binding/join_binder.h"
#include "planner/binding/select_binder.h"
#include "planner/binding/set_operations.h"
#include "planner/binding/time_point.h"
#include "planner/plan_builder.h"

namespace drumlin {
namespace {

// Columns beyond the aliases keep their names.
PlanPtr Rename(PlanPtr plan, std::span<const syntax::Name> aliases) {
  if (aliases.empty()) return plan;
  std::vector<std::string> names = NamesOf(plan->schema);
  if (aliases.size() > names.size()) {
    FailAt(aliases[names.size()].position, ErrorKind::kBinding, "{} names are given for {}",
           aliases.size(), CountOf(names.size(), "column"));
  }
  std::ranges::transform(aliases, names.begin(), &syntax::Name::text);
  return MakeProjection(plan, AllColumnsOf(plan->schema), names);
}

// Empty for NULL, which means no limit.
std::optional<uint64_t> BindRowCount(const syntax::Expression& node, std::string_view clause,
                                     QueryBinder& queries) {
  const Value value = EvaluateConstant(BindWithoutColumns(node, clause, queries));
  if (value.is_null()) return std::nullopt;
  if (!value.type().IsExactNumber() || value.type().scale != 0 || value.exact() < 0) {
    FailAt(node.position, ErrorKind::kBinding,
           "{} takes a whole number that is not negative, but found the {} {}", clause,
           ToString(value.type()), ToString(value));
  }
  // No table is that long, and a limit plus an offset stays within 64 bits.
  return static_cast<uint64_t>(std::min<Int128>(value.exact(), INT64_MAX));
}

}  // namespace

PlanPtr QueryBinder::Bind(const syntax::Query& query, BoundSubquery* subquery) {
  RequireStack(1, query.position);
  Declare(query.with);
  PlanPtr plan = BindLimit(query, BindOrderedBody(query, subquery), subquery);
  for (const syntax::NamedQuery& named : query.with) {
    named_queries_[FoldName(named.name.text)].pop_back();
  }
  gauge_.Admit(plan, query.position);
  return plan;
}

void QueryBinder::Declare(std::span<const syntax::NamedQuery> with) {
  std::unordered_set<std::string> declared;
  for (const syntax::NamedQuery& named : with) {
    const std::string name = FoldName(named.name.text);
    if (!declared.insert(name).second) {
      FailAt(named.name.position, ErrorKind::kBinding, "WITH defines \"{}\" twice",
             named.name.text);
    }
    PlanPtr plan = Rename(Bind(*named.query), named.column_aliases);
    named_queries_[name].push_back({&named, std::move(plan)});
  }
}

BoundSubquery QueryBinder::BindSubquery(const syntax::Expression& node, const Scope& outer) {
  const auto& written = std::get<syntax::Subquery>(node.node);
  BoundSubquery subquery{written.kind, node.position};
  outer_scopes_.push_back(&outer);
  // A caller may catch an error and bind again.
  struct Exit {
    std::vector<const Scope*>& scopes;
    ~Exit() { scopes.pop_back(); }
  } const exit{outer_scopes_};
  subquery.plan = Bind(*written.query, &subquery);
  if (subquery.terms.empty()) subquery.items = subquery.plan->schema.size();
  return subquery;
}

ExpressionPtr QueryBinder::FindOuterColumn(const syntax::Expression& node, bool is_allowed) const {
  const auto& name = std::get<syntax::ColumnName>(node.node);
  for (size_t level = outer_scopes_.size(); level-- > 0;) {
    const Scope& scope = *outer_scopes_[level];
    const std::optional<size_t> column = scope.Find(name, node.position);
    if (!column && scope.HasTable(name.table)) scope.FailUnknown(name, node.position);
    if (!column) continue;
    if (!is_allowed || level + 1 < outer_scopes_.size()) {
      FailAt(node.position, ErrorKind::kUnsupported,
             "\"{}\" is a column of an outer query, which is supported only in the WHERE of a "
             "subquery directly within it",
             name.column);
    }
    const Field& field = scope.schema()[*column];
    return MakeColumn(kFirstForeignColumn + *column, field.type, field.name);
  }
  return nullptr;
}

HistoryPoint QueryBinder::BindPoint(const syntax::TimePoint& point) {
  return BindTimePoint(
      point, BindWithoutColumns(point.value, point.before ? "BEFORE" : "AT", *this), context_);
}

PlanPtr QueryBinder::BindOrderedBody(const syntax::Query& query, BoundSubquery* subquery) {
  if (const auto* select = std::get_if<syntax::Select>(&query.body)) {
    const NamedRows from = select->from ? BindFrom(*select->from) : NamedRows{MakeSingleRow()};
    return BindSelect(*select, query.order_by, from, *this, subquery);
  }
  NamedRows body;
  if (const auto* values = std::get_if<syntax::Values>(&query.body)) {
    body.plan = BindValues(*values);
  } else if (const auto* operation = std::get_if<syntax::SetOperation>(&query.body)) {
    body.plan = BindSetOperation(*operation, *this);
  } else {
    body.plan =
        Bind(*std::get<syntax::QueryPtr>(query.body), query.order_by.empty() ? subquery : nullptr);
  }
  if (query.order_by.empty()) return body.plan;
  body.scope.Add({}, body.plan->schema);
  const auto select_all = std::make_unique<syntax::Select>();
  select_all->items.emplace_back(syntax::Star{.position = query.position});
  return BindSelect(*select_all, query.order_by, body, *this);
}

NamedRows QueryBinder::BindFrom(const syntax::TableReference& reference) {
  if (const auto* join = std::get_if<syntax::JoinPtr>(&reference.source)) {
    RequireStack(1, (*join)->position);
    const NamedRows left = BindFrom((*join)->left);
    NamedRows joined = BindJoin(**join, left, BindFrom((*join)->right), *this);
    gauge_.Admit(joined.plan, (*join)->position);
    return joined;
  }
  NamedRows rows;
  std::vector<std::string> name;
  size_t hidden_columns = 0;
  if (const auto* table = std::get_if<syntax::TableName>(&reference.source)) {
    rows.plan = BindTable(*table, reference);
    name = table->parts;
  } else if (const auto* given = std::get_if<syntax::GivenRows>(&reference.source)) {
    rows.plan = given->plan;
    name = given->name;
    hidden_columns = given->hidden_columns;
  } else {
    rows.plan = Bind(*std::get<syntax::QueryPtr>(reference.source));
  }
  rows.plan = Rename(std::move(rows.plan), reference.column_aliases);
  if (reference.alias) name = {reference.alias->text};
  rows.scope.Add(std::move(name), rows.plan->schema, hidden_columns);
  return rows;
}

PlanPtr QueryBinder::BindTable(const syntax::TableName& name,
                               const syntax::TableReference& reference) {
  const bool is_bare = name.parts.size() == 1;
  const auto named = is_bare ? named_queries_.find(FoldName(name.parts[0])) : named_queries_.end();
  if (named != named_queries_.end() && !named->second.empty()) {
    if (!reference.at) return named->second.back().plan;
    FailAt(reference.at->position, ErrorKind::kBinding,
           "\"{}\" is a WITH query, which has no history; put this after a table within it",
           name.parts[0]);
  }
  TableRequest request{name};
  if (reference.at) request.at = BindPoint(*reference.at);
  if (const auto& changes = reference.changes) {
    request.changes = {changes->append_only, std::nullopt, changes->position};
    if (changes->end) request.changes->end = BindPoint(*changes->end);
  }
  try {
    return tables_.Resolve(request);
  } catch (const Error& error) {
    std::vector<std::string> visible;
    for (const auto& entry : named_queries_) {
      if (!entry.second.empty()) visible.push_back(entry.second.back().syntax->name.text);
    }
    std::ranges::sort(visible);
    const std::string hint = SuggestName(name.parts[0], visible);
    if (error.kind() != ErrorKind::kBinding || !is_bare || hint.empty()) throw;
    FailAt(name.position, ErrorKind::kBinding, "unknown table \"{}\"{}", name.parts[0], hint);
  }
}

PlanPtr QueryBinder::BindValues(const syntax::Values& values) {
  const size_t width = values.rows.front().items.size();
  ValuesPlan step;
  for (const syntax::ValuesRow& row : values.rows) {
    if (row.items.size() != width) {
      FailAt(row.position, ErrorKind::kBinding, "this row has {}, but the first has {}",
             CountOf(row.items.size(), "value"), width);
    }
    std::vector<ExpressionPtr>& bound = step.rows.emplace_back();
    for (const syntax::Expression& item : row.items) {
      bound.push_back(BindWithoutColumns(item, "VALUES", *this));
    }
  }
  Schema schema;
  std::vector<ExpressionPtr> cells(step.rows.size());
  for (size_t column = 0; column < width; ++column) {
    for (size_t row = 0; row < cells.size(); ++row) cells[row] = step.rows[row][column];
    const Type type = CommonTypeOf(cells, "VALUES", column, values.rows[0].items[column].position);
    for (size_t row = 0; row < cells.size(); ++row) {
      step.rows[row][column] =
          MakeCast(cells[row], type, CastMode::kExplicit, values.rows[row].items[column].position);
    }
    schema.push_back({"column" + std::to_string(column + 1), type});
  }
  return MakePlan(std::move(step), {}, std::move(schema));
}

PlanPtr QueryBinder::BindLimit(const syntax::Query& query, PlanPtr plan,
                               const BoundSubquery* subquery) {
  LimitPlan step;
  const auto* select = std::get_if<syntax::Select>(&query.body);
  if (select != nullptr && select->top) step.limit = std::min<uint64_t>(*select->top, INT64_MAX);
  if (query.limit) step.limit = BindRowCount(*query.limit, "LIMIT", *this);
  if (query.offset) step.offset = BindRowCount(*query.offset, "OFFSET", *this).value_or(0);
  if (!step.limit && step.offset == 0) return plan;
  if (subquery == nullptr || subquery->terms.empty())
    return MakeRowSelection(step, std::move(plan));
  if (subquery->kind == syntax::Subquery::Kind::kExists && step.offset == 0 && step.limit != 0) {
    return plan;
  }
  FailAt(query.position, ErrorKind::kUnsupported,
         "a limit in a correlated subquery is not supported; use a join, with QUALIFY");
}

Type CommonTypeOf(std::span<const ExpressionPtr> values, std::string_view clause, size_t column,
                  size_t position) {
  try {
    return CommonType(values, position);
  } catch (const Error& error) {
    FailAt(position, error.kind(), "column {} of {}: {}", column + 1, clause, error.what());
  }
}

std::string CountOf(size_t count, std::string_view noun) {
  return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

}  // namespace drumlin
