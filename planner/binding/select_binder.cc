#include "planner/binding/select_binder.h"

#include <algorithm>
#include <unordered_map>

#include "core/error.h"
#include "core/names.h"
#include "planner/binding/correlation.h"
#include "planner/binding/group_binder.h"
#include "planner/binding/row_binder.h"
#include "planner/plan_builder.h"
#include "planner/plan_extent.h"
#include "planner/substitution.h"

namespace drumlin {
namespace {

using enum AddedColumns::Stage;

// Its columns are the select items, then the expressions that only ORDER BY needs.
class SelectBinder {
 public:
  SelectBinder(const syntax::Select& select, const Scope& scope, QueryBinder& queries,
               BoundSubquery* subquery)
      : select_(select), scope_(scope), subquery_(subquery), rows_(scope, queries) {}

  PlanPtr Bind(PlanPtr plan, std::span<const syntax::OrderItem> order_by) {
    BindItems();
    if (select_.where) {
      where_ = rows_.BindIn({.name = "WHERE", .allows_outer_columns = subquery_ != nullptr},
                            *select_.where);
    }
    BindKeys();
    if (select_.having) having_ = BindAfterGrouping({"HAVING", true}, *select_.having);
    if (select_.qualify) qualify_ = BindAfterGrouping({"QUALIFY", true, true}, *select_.qualify);
    for (const syntax::OrderItem& item : order_by) BindOrderItem(item);
    if (select_.qualify && !rows_.has_windows()) {
      FailAt(select_.qualify->position, ErrorKind::kBinding,
             "QUALIFY filters on a window function, but the query has none; use WHERE");
    }

    plan = rows_.added().AppendTo(std::move(plan), kEarly);
    if (where_ && ReadsForeignColumn(where_->value)) Decorrelate(*where_, plan);
    plan = Filter(std::move(plan), where_, "WHERE");
    plan = Aggregates() ? Group(std::move(plan)) : rows_.added().AppendTo(std::move(plan), kLate);
    plan = Filter(std::move(plan), qualify_, "QUALIFY");
    plan = select_.distinct ? ProjectDistinct(std::move(plan)) : Project(std::move(plan));
    if (!sort_.keys.empty()) plan = MakeRowSelection(sort_, std::move(plan));
    return columns_.size() == names_.size() ? plan : KeepItems(std::move(plan));
  }

 private:
  bool Aggregates() const {
    return select_.group_by_all || !select_.group_by.empty() || select_.having ||
           !rows_.aggregates().empty();
  }

  void BindItems() {
    for (const syntax::SelectItem& item : select_.items) {
      if (const auto* star = std::get_if<syntax::Star>(&item)) {
        for (const size_t column : scope_.Expand(*star)) {
          columns_.push_back({ColumnOf(scope_.schema(), column), nullptr, star->position});
          names_.push_back(scope_.schema()[column].name);
        }
        CheckQueryColumns(names_.size(), star->position);
      } else {
        const auto& expression = std::get<syntax::SelectExpression>(item);
        columns_.push_back(rows_.BindItem(expression));
        names_.push_back(NameOf(expression));
        CheckQueryColumns(names_.size(), expression.expression.position);
      }
    }
    if (columns_.empty()) {
      FailAt(std::get<syntax::Star>(select_.items.front()).position, ErrorKind::kBinding,
             "EXCLUDE leaves no column to select");
    }
  }

  std::string NameOf(const syntax::SelectExpression& item) const {
    if (item.alias) return item.alias->text;
    const auto* name = std::get_if<syntax::ColumnName>(&item.expression.node);
    if (name == nullptr) return item.text;
    const bool is_alias = rows_.AliasTarget(item.expression) != nullptr;
    return is_alias ? name->column : rows_.Recorded(item.expression)->name;
  }

  // The select item that a whole number stands for.
  std::optional<size_t> ItemByPosition(const syntax::Expression& node,
                                       std::string_view clause) const {
    const auto* literal = std::get_if<syntax::Literal>(&node.node);
    if (literal == nullptr || !literal->value.type().IsInteger()) return std::nullopt;
    const auto position = literal->value.As<int64_t>();
    if (position < 1 || std::cmp_greater(position, names_.size())) {
      FailAt(node.position, ErrorKind::kBinding,
             "{} position {} is not in the select list, which has {} column{}", clause, position,
             names_.size(), names_.size() == 1 ? "" : "s");
    }
    return position - 1;
  }

  // The select item that a bare name stands for in ORDER BY, where it hides a column.
  std::optional<size_t> ItemByName(const syntax::Expression& node) {
    const auto* name = std::get_if<syntax::ColumnName>(&node.node);
    if (name == nullptr || !name->table.empty()) return std::nullopt;
    for (size_t i = items_by_name_.size(); i < names_.size(); ++i) {
      items_by_name_.emplace(FoldName(names_[i]), i);
    }
    const auto [first, end] = items_by_name_.equal_range(FoldName(name->column));
    if (first == end) return std::nullopt;
    for (auto it = std::next(first); it != end; ++it) {
      if (!Equivalent(*columns_[it->second].value, *columns_[first->second].value)) {
        FailAt(node.position, ErrorKind::kBinding,
               "\"{}\" is ambiguous: several select items have that name", name->column);
      }
    }
    return first->second;
  }

  void BindKeys() {
    if (select_.group_by_all) {
      for (const RowExpression& item : columns_) {
        if (item.has_aggregate || item.has_window || IsConstant(item.value)) continue;
        keys_.Insert(item.value);
      }
    }
    for (const syntax::Expression& node : select_.group_by) {
      const std::optional<size_t> item = ItemByPosition(node, "GROUP BY");
      const RowExpression key = item ? columns_[*item] : rows_.BindIn({"GROUP BY"}, node);
      if (key.has_aggregate || key.has_window) {
        FailAt(node.position, ErrorKind::kBinding,
               "this position holds {}, which is not allowed in GROUP BY",
               key.has_window ? "a window function" : "an aggregate");
      }
      keys_.Insert(key.value);
    }
  }

  // Where a column and an alias share a name, the column is meant unless that is an error:
  // `SELECT YEAR(d) AS d ... GROUP BY 1` may go on `HAVING YEAR(d) > 0` or `HAVING d > 0`.
  RowExpression BindAfterGrouping(Clause clause, const syntax::Expression& node) {
    try {
      RowExpression bound = rows_.BindIn(clause, node);
      if (rows_.hid_alias() && Aggregates()) GroupBinder(rows_, keys_).Regroup(bound);
      return bound;
    } catch (const Error&) {
      if (!rows_.hid_alias()) throw;
    }
    clause.aliases_hide_all_but = &keys_;
    return rows_.BindIn(clause, node);
  }

  void BindOrderItem(const syntax::OrderItem& item) {
    const auto add_key = [&](size_t column) {
      sort_.keys.push_back({column, item.descending, item.nulls_first.value_or(item.descending)});
    };
    if (!item.expression) {
      for (size_t column = 0; column < names_.size(); ++column) add_key(column);
      return;
    }
    std::optional<size_t> column = ItemByPosition(*item.expression, "ORDER BY");
    if (!column) column = ItemByName(*item.expression);
    if (!column) columns_.push_back(BindAfterGrouping({"ORDER BY", true, true}, *item.expression));
    add_key(column.value_or(columns_.size() - 1));
  }

  // The inner side of each term that reads the outer query becomes a select item, and a key.
  void Decorrelate(RowExpression& where, const PlanPtr& input) {
    const bool is_one_group = Aggregates() && keys_.size() == 0;
    if (rows_.has_windows() || (is_one_group && having_)) {
      FailAt(where.position, ErrorKind::kUnsupported,
             "{} in a correlated subquery is not supported",
             rows_.has_windows() ? "a window function" : "HAVING without GROUP BY");
    }
    const Correlation split = SplitCorrelation(
        MakeCondition(where.value, "WHERE", where.position), names_.size(),
        Aggregates() || subquery_->kind == syntax::Subquery::Kind::kScalar, where.position);
    where.value = split.local;
    subquery_->items = names_.size();
    subquery_->terms = split.terms;
    if (is_one_group) subquery_->without_rows = FirstItemWithoutRows(input);
    sort_.keys.clear();
    columns_.resize(names_.size());
    for (const ExpressionPtr& output : split.outputs) {
      if (Aggregates()) keys_.Insert(output);
      columns_.push_back({output, nullptr, where.position});
      names_.push_back(ToString(*output));
    }
  }

  PlanPtr FirstItemWithoutRows(const PlanPtr& input) const {
    GroupBinder groups(rows_, keys_);
    const ExpressionPtr item = groups.Regroup(columns_[0]);
    const PlanPtr nothing = MakePlan(ValuesPlan{}, {}, input->schema);
    return MakeProjection(
        groups.added().AppendTo(MakeAggregation(nothing, {{}, rows_.aggregates()}), kEarly),
        {item});
  }

  static PlanPtr Filter(PlanPtr plan, const std::optional<RowExpression>& condition,
                        std::string_view clause) {
    if (!condition) return plan;
    return MakeRowSelection(
        FilterPlan{MakeCondition(condition->value, clause, condition->position)}, std::move(plan));
  }

  PlanPtr Group(PlanPtr plan) {
    GroupBinder groups(rows_, keys_);
    for (size_t i = 0; i < columns_.size(); ++i) {
      columns_[i].value = i < names_.size() ? groups.RegroupItem(columns_[i], names_[i])
                                            : groups.Regroup(columns_[i]);
    }
    if (having_) having_->value = groups.Regroup(*having_);
    if (qualify_) qualify_->value = groups.Regroup(*qualify_);
    plan = MakeAggregation(std::move(plan), {keys_.items(), rows_.aggregates()});
    plan = Filter(groups.added().AppendTo(std::move(plan), kEarly), having_, "HAVING");
    return groups.added().AppendTo(std::move(plan), kLate);
  }

  PlanPtr Project(PlanPtr plan) {
    std::vector<ExpressionPtr> values(columns_.size());
    std::ranges::transform(columns_, values.begin(), &RowExpression::value);
    std::vector<std::string> names = names_;
    for (size_t i = names.size(); i < values.size(); ++i) names.push_back(ToString(*values[i]));
    if (!sort_.keys.empty()) SimplifySortKeys(values);
    return MakeProjection(std::move(plan), std::move(values), names);
  }

  // Drops constant and repeated keys, and makes each refer to the first of equal columns.
  void SimplifySortKeys(std::span<const ExpressionPtr> values) {
    ExpressionSet distinct;
    std::vector<size_t> first_with_number;
    std::vector<size_t> first_equal;
    for (size_t i = 0; i < values.size(); ++i) {
      const size_t number = distinct.Insert(values[i]);
      if (number == first_with_number.size()) first_with_number.push_back(i);
      first_equal.push_back(first_with_number[number]);
    }
    std::vector<bool> is_key(values.size());
    for (SortKey key : std::exchange(sort_.keys, {})) {
      key.column = first_equal[key.column];
      if (!IsConstant(values[key.column]) && !is_key[key.column]) sort_.keys.push_back(key);
      is_key[key.column] = true;
    }
  }

  PlanPtr ProjectDistinct(PlanPtr plan) {
    ExpressionSet items;
    for (size_t i = 0; i < names_.size(); ++i) items.Insert(columns_[i].value);
    for (RowExpression& column : columns_) {
      column.value = RestateOver(column.value, items);
      if (column.value == nullptr) {
        FailAt(column.position, ErrorKind::kBinding,
               "with SELECT DISTINCT, ORDER BY can only use what the select list holds");
      }
    }
    return Project(MakeAggregation(std::move(plan), {items.items(), {}}));
  }

  PlanPtr KeepItems(PlanPtr plan) const {
    std::vector<ExpressionPtr> items = AllColumnsOf(plan->schema);
    items.resize(names_.size());
    return MakeProjection(std::move(plan), std::move(items));
  }

  const syntax::Select& select_;
  const Scope& scope_;
  BoundSubquery* subquery_;
  RowBinder rows_;
  std::optional<RowExpression> where_;
  std::optional<RowExpression> having_;
  std::optional<RowExpression> qualify_;
  std::vector<RowExpression> columns_;
  std::vector<std::string> names_;  // Of the select items.
  std::unordered_multimap<std::string, size_t> items_by_name_;
  ExpressionSet keys_;
  SortPlan sort_;
};

}  // namespace

PlanPtr BindSelect(const syntax::Select& select, std::span<const syntax::OrderItem> order_by,
                   const NamedRows& from, QueryBinder& queries, BoundSubquery* subquery) {
  return SelectBinder(select, from.scope, queries, subquery).Bind(from.plan, order_by);
}

}  // namespace drumlin
