#include "planner/binding/join_binder.h"

#include <algorithm>
#include <unordered_set>

#include "core/error.h"
#include "core/names.h"
#include "planner/binding/row_binder.h"
#include "planner/substitution.h"

namespace drumlin {
namespace {

JoinKind KindOf(const syntax::Join& join) {
  switch (join.type) {
    case syntax::JoinType::kLeft:
      return JoinKind::kLeft;
    case syntax::JoinType::kRight:
      return JoinKind::kRight;
    case syntax::JoinType::kFull:
      return JoinKind::kFull;
    case syntax::JoinType::kInner:
      break;
  }
  return JoinKind::kInner;
}

// One input of an outer join, then the added columns, which read only that input. Its columns are
// those of `joined` from `first` on.
PlanPtr WithAddedColumns(const PlanPtr& input, size_t first, const Schema& joined,
                         const AddedColumns& added) {
  const size_t width = input->schema.size();
  std::vector<ExpressionPtr> padded(joined.size(), MakeConstant(Value::Null()));
  for (size_t i = 0; i < width; ++i) padded[first + i] = ColumnOf(input->schema, i);
  const PlanPtr plan =
      added.AppendTo(MakeProjection(input, std::move(padded)), AddedColumns::Stage::kEarly);
  std::vector<ExpressionPtr> kept;
  for (size_t i = 0; i < plan->schema.size(); ++i) {
    if (i >= joined.size() || (i >= first && i < first + width)) {
      kept.push_back(ColumnOf(plan->schema, i));
    }
  }
  return MakeProjection(plan, std::move(kept));
}

// An outer join whose ON has a subquery: that is joined to the side which it reads.
PlanPtr JoinWithSubqueries(const syntax::Join& join, PlanPtr left, PlanPtr right,
                           const Schema& joined, const ExpressionPtr& condition,
                           const AddedColumns& added) {
  const size_t left_width = left->schema.size();
  const ColumnList read = added.InputColumnsRead();
  const bool on_left = read.empty() || read.back() < left_width;
  if (!on_left && read.front() < left_width) {
    FailAt(join.position, ErrorKind::kUnsupported,
           "subqueries in the ON of an outer join that read both of its sides are not supported");
  }
  PlanPtr& side = on_left ? left : right;
  side = WithAddedColumns(side, on_left ? 0 : left_width, joined, added);
  const size_t gap = left->schema.size() - left_width;
  const auto place = [&](const Expression& column) {
    size_t number = column.column;
    if (on_left && number >= joined.size()) {
      number -= joined.size() - left_width;
    } else if (number >= left_width) {
      number += gap;
    }
    return MakeColumn(number, column.type, column.name);
  };
  std::vector<ExpressionPtr> columns = AllColumnsOf(joined);
  for (ExpressionPtr& column : columns) column = place(*column);
  return MakeProjection(MakeJoin(left, right, {KindOf(join), {}, ReplaceColumns(condition, place)}),
                        columns);
}

PlanPtr JoinOn(const syntax::Join& join, const syntax::Expression& on, const PlanPtr& left,
               const PlanPtr& right, const Scope& scope, QueryBinder& queries) {
  RowBinder rows(scope, queries);
  const ExpressionPtr condition = MakeCondition(rows.BindIn({"ON"}, on).value, "ON", on.position);
  if (rows.added().empty()) return MakeJoin(left, right, {KindOf(join), {}, condition});
  if (join.type != syntax::JoinType::kInner) {
    return JoinWithSubqueries(join, left, right, scope.schema(), condition, rows.added());
  }
  const PlanPtr pairs =
      rows.added().AppendTo(MakeJoin(left, right, {}), AddedColumns::Stage::kEarly);
  return MakeProjection(MakeRowSelection(FilterPlan{condition}, pairs),
                        AllColumnsOf(scope.schema()));
}

// The names that NATURAL joins by.
std::vector<syntax::Name> CommonNames(const Scope& left, const Scope& right, size_t position) {
  std::unordered_set<std::string> on_right;
  for (const size_t column : right.star()) on_right.insert(FoldName(right.schema()[column].name));
  std::vector<syntax::Name> names;
  for (const size_t column : left.star()) {
    const std::string& name = left.schema()[column].name;
    if (on_right.contains(FoldName(name))) names.push_back({name, position});
  }
  return names;
}

size_t FindUsing(const Scope& scope, const syntax::Name& name, std::string_view side) {
  const std::optional<size_t> found = scope.Find({{}, name.text}, name.position);
  if (found) return *found;
  FailAt(name.position, ErrorKind::kBinding, "the {} side of the join has no column \"{}\"{}", side,
         name.text, SuggestName(name.text, NamesOf(scope.schema())));
}

// `scope` has the columns of both sides, and gains the merged ones.
PlanPtr JoinUsing(const syntax::Join& join, std::span<const syntax::Name> names,
                  const NamedRows& left, const NamedRows& right, Scope& scope) {
  std::vector<ExpressionPtr> columns = AllColumnsOf(scope.schema());
  std::vector<ExpressionPtr> terms;
  std::vector<Scope::Merge> merges;
  std::unordered_set<size_t> listed;
  for (const syntax::Name& name : names) {
    const size_t a = FindUsing(left.scope, name, "left");
    const size_t b = FindUsing(right.scope, name, "right") + left.scope.schema().size();
    if (!listed.insert(a).second) {
      FailAt(name.position, ErrorKind::kBinding, "column \"{}\" is listed twice", name.text);
    }
    terms.push_back(MakeCompare(CompareOp::kEqual, columns[a], columns[b], name.position));
    merges.push_back({a, b, join.type == syntax::JoinType::kRight ? b : a});
    if (join.type == syntax::JoinType::kFull) {
      merges.back().merged = columns.size();
      columns.push_back(MakeCall("coalesce", {columns[a], columns[b]}, {}, name.position));
      scope.Add({}, {{columns[a]->name, columns.back()->type}});
    }
  }
  scope.MergeColumns(merges);
  PlanPtr plan = MakeJoin(left.plan, right.plan, {KindOf(join), {}, MakeAnd(std::move(terms))});
  if (columns.size() == plan->schema.size()) return plan;
  return MakeProjection(std::move(plan), std::move(columns), NamesOf(scope.schema()));
}

}  // namespace

NamedRows BindJoin(const syntax::Join& join, const NamedRows& left, const NamedRows& right,
                   QueryBinder& queries) {
  NamedRows joined{nullptr, left.scope};
  joined.scope.Append(right.scope);
  if (join.on) {
    joined.plan = JoinOn(join, *join.on, left.plan, right.plan, joined.scope, queries);
  } else {
    const std::vector<syntax::Name> names =
        join.natural ? CommonNames(left.scope, right.scope, join.position) : join.using_columns;
    joined.plan = JoinUsing(join, names, left, right, joined.scope);
  }
  return joined;
}

}  // namespace drumlin
