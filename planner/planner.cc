#include "planner/planner.h"

#include <unordered_set>

#include "core/error.h"
#include "core/limits.h"
#include "core/names.h"
#include "planner/binding/assignment.h"
#include "planner/binding/expression_binder.h"
#include "planner/binding/query_binder.h"
#include "planner/optimizer/optimizer.h"
#include "planner/plan_builder.h"

namespace drumlin {
namespace {

// Turns rows of the columns that a statement lists into rows of a table.
class RowShaper {
 public:
  // No names stand for all columns.
  RowShaper(const Schema& target, std::span<const syntax::Name> names) : target_(target) {
    for (const Field& field : target) nulls_.push_back(MakeConstant(Value::Null(field.type)));
    if (names.empty()) {
      listed_ = FirstColumns(target.size());
      return;
    }
    Scope scope;
    scope.Add({}, target);
    std::vector<bool> is_listed(target.size());
    for (const syntax::Name& name : names) {
      const syntax::ColumnName column{{}, name.text};
      const std::optional<size_t> found = scope.Find(column, name.position);
      if (!found) scope.FailUnknown(column, name.position);
      if (is_listed[*found]) {
        FailAt(name.position, ErrorKind::kBinding, "column \"{}\" is listed twice", name.text);
      }
      is_listed[*found] = true;
      listed_.push_back(*found);
    }
  }

  // Each value converts straight to its column's type, so rows need no type in common.
  PlanPtr FromValues(const syntax::Values& values, QueryBinder& queries) const {
    if (values.rows.size() * target_.size() > kMaxInsertedValues) {
      FailAt(values.rows.front().position, ErrorKind::kUnsupported,
             "{} rows of this table are too many for one INSERT: the limit is {} values, with "
             "those of the columns that it leaves out",
             LimitText(values.rows.size()), LimitText(kMaxInsertedValues));
    }
    ValuesPlan step;
    step.rows.reserve(values.rows.size());
    for (const syntax::ValuesRow& row : values.rows) {
      CheckWidth("this row has", row.items.size(), "value", row.position);
      std::vector<ExpressionPtr>& shaped = step.rows.emplace_back(nulls_);
      for (size_t i = 0; i < listed_.size(); ++i) {
        const syntax::Expression& item = row.items[i];
        if (IsDefault(item)) continue;
        shaped[listed_[i]] = ConvertInto(
            target_[listed_[i]], BindWithoutColumns(item, "VALUES", queries), item.position);
      }
    }
    return MakePlan(std::move(step), {}, target_);
  }

  PlanPtr FromQuery(const PlanPtr& query, size_t position) const {
    CheckWidth("the query gives", query->schema.size(), "column", position);
    std::vector<ExpressionPtr> shaped = nulls_;
    for (size_t i = 0; i < listed_.size(); ++i) {
      shaped[listed_[i]] = ConvertInto(target_[listed_[i]], ColumnOf(query->schema, i), position);
    }
    return Optimize(MakeProjection(query, std::move(shaped), NamesOf(target_)));
  }

 private:
  void CheckWidth(std::string_view subject, size_t width, std::string_view noun,
                  size_t position) const {
    if (width == listed_.size()) return;
    FailAt(position, ErrorKind::kBinding, "{} {}, but the statement fills {}", subject,
           CountOf(width, noun), CountOf(listed_.size(), "column"));
  }

  const Schema& target_;
  std::vector<ExpressionPtr> nulls_;
  std::vector<size_t> listed_;
};

// `given` is the schema of the statement's query, if it has one.
Schema NewTableSchema(const syntax::CreateTable& create, Schema given) {
  if (create.query == nullptr) given.resize(create.columns.size());
  const bool is_declared = !create.columns.empty();
  if (is_declared && create.columns.size() != given.size()) {
    FailAt(create.query->position, ErrorKind::kBinding, "the query gives {}, but the table has {}",
           CountOf(given.size(), "column"), create.columns.size());
  }
  std::unordered_set<std::string> names;
  for (size_t i = 0; i < given.size(); ++i) {
    Field& field = given[i];
    if (is_declared)
      field = {create.columns[i].name.text, create.columns[i].type.value_or(field.type)};
    if (field.type == Type::Null()) field.type = Type::Varchar();
    if (!names.insert(FoldName(field.name)).second) {
      FailAt(is_declared ? create.columns[i].name.position : create.query->position,
             ErrorKind::kBinding, "two columns are named \"{}\"{}", field.name,
             is_declared ? "" : "; rename one with AS");
    }
  }
  return given;
}

}  // namespace

HistoryPoint EvaluateTimePoint(const syntax::TimePoint& point, TableResolver& tables,
                               const StatementContext& context) {
  return QueryBinder(tables, context).BindPoint(point);
}

PlanPtr BindQuery(const syntax::Query& query, TableResolver& tables,
                  const StatementContext& context) {
  return QueryBinder(tables, context).Bind(query);
}

PlanPtr PlanQuery(const syntax::Query& query, TableResolver& tables,
                  const StatementContext& context) {
  return Optimize(QueryBinder(tables, context).Bind(query));
}

const syntax::Values* BareValues(const syntax::Query& query) {
  const bool is_bare =
      query.with.empty() && query.order_by.empty() && !query.limit && !query.offset;
  return is_bare ? std::get_if<syntax::Values>(&query.body) : nullptr;
}

PlanPtr PlanInsert(const syntax::Insert& insert, const Schema& target, TableResolver& tables,
                   const StatementContext& context) {
  const RowShaper shaper(target, insert.columns);
  if (const syntax::Values* values = BareValues(*insert.query)) {
    QueryBinder queries(tables, context);
    return shaper.FromValues(*values, queries);
  }
  return shaper.FromQuery(QueryBinder(tables, context).Bind(*insert.query), insert.query->position);
}

PlanPtr PlanCreateTable(const syntax::CreateTable& create, TableResolver& tables,
                        const StatementContext& context) {
  if (create.query == nullptr) return MakePlan(ValuesPlan{}, {}, NewTableSchema(create, {}));
  const PlanPtr query = QueryBinder(tables, context).Bind(*create.query);
  const Schema schema = NewTableSchema(create, query->schema);
  return RowShaper(schema, {}).FromQuery(query, create.query->position);
}

}  // namespace drumlin
