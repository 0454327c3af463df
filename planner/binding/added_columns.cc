#include "planner/binding/added_columns.h"

#include <algorithm>

#include "core/stack_room.h"
#include "planner/expression_set.h"
#include "planner/plan_extent.h"
#include "planner/substitution.h"

namespace drumlin {
namespace {

// Without the foreign ones. Unsorted, and with repeats.
ColumnList ColumnsReadBy(const std::variant<ExpressionPtr, JoinedColumn, WindowColumn>& source) {
  ColumnList columns;
  const auto add = [&](const ExpressionPtr& expression) {
    if (expression == nullptr) return;
    std::ranges::copy_if(ColumnsOf(*expression), std::back_inserter(columns),
                         [](size_t column) { return column < kFirstForeignColumn; });
  };
  if (const auto* joined = std::get_if<JoinedColumn>(&source)) {
    add(joined->step.condition);
    for (const JoinKey& key : joined->step.keys) add(key.left);
  } else if (const auto* window = std::get_if<WindowColumn>(&source)) {
    std::ranges::for_each(window->keys, add);
    std::ranges::for_each(window->call.arguments, add);
  } else {
    add(std::get<ExpressionPtr>(source));
  }
  return columns;
}

bool SameWindow(const WindowColumn& a, const WindowColumn& b) {
  return std::ranges::equal(a.keys, b.keys, [](auto& x, auto& y) { return Equivalent(*x, *y); }) &&
         std::ranges::equal(a.order, b.order, [](const SortKey& x, const SortKey& y) {
           return x.descending == y.descending && x.nulls_first == y.nulls_first;
         });
}

size_t HashOfWindow(const WindowColumn& window) {
  size_t hash = 0;
  for (const auto* expressions : {&window.keys, &window.call.arguments}) {
    for (const ExpressionPtr& expression : *expressions) hash = hash * 31 + HashOf(expression);
  }
  return hash;
}

// A plan that only gains columns, and where in it each numbered column is.
class GrowingPlan {
 public:
  explicit GrowingPlan(PlanPtr input)
      : plan_(std::move(input)), places_(AllColumnsOf(plan_->schema)) {}

  void Compute(size_t number, const ExpressionPtr& value, const std::string& name) {
    const ExpressionPtr restated = Restate(value);
    const ColumnList read = ColumnsOf(*restated);
    if (!read.empty() && read.back() >= plan_->schema.size()) Flush();
    Place(number, Defer(restated, name));
  }

  void Join(size_t number, JoinedColumn joined, const std::string& name) {
    Flush();
    const size_t width = plan_->schema.size();
    for (JoinKey& key : joined.step.keys) key.left = Restate(key.left);
    if (joined.step.condition != nullptr) joined.step.condition = Restate(joined.step.condition);
    plan_ = MakeJoin(plan_, std::move(joined.right), std::move(joined.step));
    const ExpressionPtr value = ShiftColumns(joined.value, 0, width);
    Place(number, IsColumn(value) ? MakeColumn(value->column, value->type, name) : value);
  }

  // The calls share their keys.
  void AddWindow(std::span<const std::pair<size_t, const WindowColumn*>> calls) {
    const WindowColumn& shared = *calls.front().second;
    ColumnList keys;
    for (const ExpressionPtr& key : shared.keys) {
      const ExpressionPtr restated = Restate(key);
      keys.push_back((IsColumn(restated) ? restated : Defer(restated, ToString(*key)))->column);
    }
    Flush();
    WindowPlan step{keys, shared.order};
    step.partition_columns.resize(keys.size() - shared.order.size());
    for (SortKey& key : step.order) key.column = keys[key.column];
    for (const auto& entry : calls) {
      step.calls.push_back(RewriteArguments(
          entry.second->call, [&](const ExpressionPtr& argument) { return Restate(argument); }));
    }
    size_t column = plan_->schema.size();
    plan_ = MakeWindow(plan_, std::move(step));
    for (const auto& entry : calls) Place(entry.first, ColumnOf(plan_->schema, column++));
  }

  // Each column stands at its number. One that is not computed yet is NULL.
  PlanPtr Finish() {
    Flush();
    bool in_place = places_.size() == plan_->schema.size();
    for (size_t i = 0; i < places_.size(); ++i) {
      in_place &= IsColumn(places_[i]) && places_[i]->column == i;
    }
    return in_place ? plan_ : MakeProjection(plan_, places_);
  }

 private:
  ExpressionPtr Restate(const ExpressionPtr& expression) const {
    return ReplaceColumns(expression, [&](const Expression& column) {
      if (column.column < kFirstForeignColumn) return places_[column.column];
      return MakeColumn(column.column - kFirstForeignColumn + plan_->schema.size(), column.type,
                        column.name);
    });
  }

  void Place(size_t number, ExpressionPtr value) {
    if (number >= places_.size()) places_.resize(number + 1, MakeConstant(Value::Null()));
    places_[number] = std::move(value);
  }

  // Values that do not read one another share a projection.
  ExpressionPtr Defer(const ExpressionPtr& value, const std::string& name) {
    deferred_.emplace_back(value, name);
    return MakeColumn(plan_->schema.size() + deferred_.size() - 1, value->type, name);
  }

  void Flush() {
    if (deferred_.empty()) return;
    std::vector<ExpressionPtr> columns = AllColumnsOf(plan_->schema);
    std::vector<std::string> names = NamesOf(plan_->schema);
    for (const auto& [value, name] : std::exchange(deferred_, {})) {
      columns.push_back(value);
      names.push_back(name);
    }
    plan_ = MakeProjection(plan_, std::move(columns), names);
  }

  PlanPtr plan_;
  std::vector<ExpressionPtr> places_;
  std::vector<std::pair<ExpressionPtr, std::string>> deferred_;
};

}  // namespace

bool ReadsForeignColumn(const ExpressionPtr& expression) {
  const ColumnList read = ColumnsOf(*expression);
  return !read.empty() && read.back() >= kFirstForeignColumn;
}

ExpressionPtr AddedColumns::Pin(ExpressionPtr expression, std::string name) {
  if (!IsVolatile(*expression) || ReadsForeignColumn(expression)) return expression;
  if (name.empty()) name = "$" + std::to_string(input_columns_ + entries_.size() + 1);
  return AddEntry(expression, {std::move(name), expression->type});
}

ExpressionPtr AddedColumns::Add(JoinedColumn joined, std::string name) {
  const Type type = joined.value->type;
  return AddEntry(std::move(joined), {std::move(name), type});
}

ExpressionPtr AddedColumns::Add(WindowColumn window) {
  const size_t hash = HashOfWindow(window);
  for (auto [it, end] = windows_.equal_range(hash); it != end; ++it) {
    const auto& known = std::get<WindowColumn>(entries_[it->second].source);
    if (SameWindow(known, window) && Equivalent(known.call, window.call)) {
      return ColumnOfEntry(it->second);
    }
  }
  windows_.emplace(hash, entries_.size());
  Field field{ToString(window.call), window.call.type};
  return AddEntry(std::move(window), std::move(field));
}

ExpressionPtr AddedColumns::AddEntry(Source source, Field field) {
  // A column beyond the entries stands in for an aggregate, and that late stage never comes.
  const auto is_late = [&](size_t column) {
    return column >= input_columns_ && (column - input_columns_ >= entries_.size() ||
                                        entries_[column - input_columns_].stage == Stage::kLate);
  };
  const bool late = std::holds_alternative<WindowColumn>(source) ||
                    std::ranges::any_of(ColumnsReadBy(source), is_late);
  entries_.push_back({std::move(source), std::move(field), late ? Stage::kLate : Stage::kEarly});
  return ColumnOfEntry(entries_.size() - 1);
}

ExpressionPtr AddedColumns::ColumnOfEntry(size_t entry) const {
  return MakeColumn(input_columns_ + entry, entries_[entry].field.type, entries_[entry].field.name);
}

ColumnList AddedColumns::InputColumnsRead() const {
  ColumnList columns;
  for (const Entry& entry : entries_) {
    std::ranges::copy_if(ColumnsReadBy(entry.source), std::back_inserter(columns),
                         [&](size_t column) { return column < input_columns_; });
  }
  return SortedColumns(std::move(columns));
}

PlanPtr AddedColumns::AppendTo(PlanPtr input, Stage stage) const {
  if (entries_.empty()) return input;
  GrowingPlan plan(std::move(input));
  std::vector<std::vector<std::pair<size_t, const WindowColumn*>>> windows;
  for (size_t i = 0; i < entries_.size() && stage == Stage::kLate; ++i) {
    const auto* window = std::get_if<WindowColumn>(&entries_[i].source);
    if (window == nullptr) continue;
    const auto same = std::ranges::find_if(
        windows, [&](const auto& calls) { return SameWindow(*calls.front().second, *window); });
    (same == windows.end() ? windows.emplace_back() : *same)
        .emplace_back(input_columns_ + i, window);
    CheckPlanHeight(windows.size());
  }
  // Each step copies the columns below it, so too many are refused before any is made.
  const auto is_joined = [stage](const Entry& entry) {
    return entry.stage == stage && std::holds_alternative<JoinedColumn>(entry.source);
  };
  const size_t steps = windows.size() + std::ranges::count_if(entries_, is_joined);
  CheckPlanHeight(steps);
  RequireStack(steps);
  for (const auto& calls : windows) plan.AddWindow(calls);
  for (size_t i = 0; i < entries_.size(); ++i) {
    const Entry& entry = entries_[i];
    if (entry.stage != stage) continue;
    if (const auto* joined = std::get_if<JoinedColumn>(&entry.source)) {
      plan.Join(input_columns_ + i, *joined, entry.field.name);
    } else if (const auto* value = std::get_if<ExpressionPtr>(&entry.source)) {
      plan.Compute(input_columns_ + i, *value, entry.field.name);
    }
  }
  return plan.Finish();
}

}  // namespace drumlin
