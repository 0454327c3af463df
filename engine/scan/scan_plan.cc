#include "engine/scan/scan_plan.h"

#include <algorithm>
#include <ranges>

#include "core/error.h"
#include "core/names.h"
#include "planner/optimizer/optimizer.h"
#include "planner/plan_builder.h"
#include "planner/planner.h"
#include "planner/syntax/grammar.h"
#include "planner/syntax/parser.h"

namespace drumlin {
namespace {

struct MergeRule {
  std::string_view aggregate;
  std::string_view merge;  // One of three that every host has.
};

constexpr MergeRule kMergeRules[] = {
    {"COUNT", "SUM"}, {"COUNT_IF", "SUM"},  {"SUM", "SUM"},         {"MIN", "MIN"},
    {"MAX", "MAX"},   {"ANY_VALUE", "MIN"}, {"BOOLAND_AGG", "MIN"}, {"BOOLOR_AGG", "MAX"},
};

// Nothing in a scan's query names a table.
class NoTables final : public TableResolver {
 public:
  PlanPtr Resolve(const TableRequest& /*request*/) override {
    Fail(ErrorKind::kInternal, "internal error: a scan names a table");
  }
  std::vector<Value> RunSubquery(const PlanPtr& /*plan*/) override {
    Fail(ErrorKind::kInternal, "internal error: a scan has a subquery");
  }
};

void RequireRowWise(const syntax::Expression& node) {
  if (std::holds_alternative<syntax::Subquery>(node.node)) {
    FailAt(node.position, ErrorKind::kUnsupported,
           "a scan reads one table and takes no subquery; pass its values as parameters");
  }
  const auto* call = std::get_if<syntax::Call>(&node.node);
  if (call != nullptr && call->over != nullptr) {
    FailAt(node.position, ErrorKind::kUnsupported,
           "a scan takes no window function, since each split has only some of the rows");
  }
  for (const syntax::Expression& operand : node.operands) RequireRowWise(operand);
}

// What to ask for in place of an aggregate whose results do not merge.
std::string_view Alternative(const syntax::Call& call) {
  const std::string name = FoldName(call.name);
  if (call.distinct) return "put its argument in group_by, and finish it over the merged groups";
  if (name == FoldName("AVG")) return "ask for SUM and COUNT, and divide them after merging";
  if (name.starts_with(FoldName("STDDEV")) || name.starts_with(FoldName("VAR"))) {
    return "ask for COUNT(x), SUM(x) and SUM(x * x), or run it as SQL";
  }
  return "put its argument in group_by and ask for COUNT(*), or run it as SQL";
}

std::string MergeFunctionOf(const syntax::Expression& node) {
  const auto* call = std::get_if<syntax::Call>(&node.node);
  if (call == nullptr || !IsAggregateName(call->name)) {
    FailAt(node.position, ErrorKind::kBinding,
           "expected one call of COUNT, SUM, MIN, MAX or another aggregate; compute anything "
           "around it after merging");
  }
  for (const auto& [aggregate, merge] : kMergeRules) {
    // Repeats do not change an extreme.
    if (SameName(call->name, aggregate) && !(call->distinct && merge == "SUM")) {
      return std::string(merge);
    }
  }
  FailAt(node.position, ErrorKind::kUnsupported, "the splits' results of {}{} cannot be merged; {}",
         call->name, call->distinct ? "(DISTINCT ...)" : "", Alternative(*call));
}

syntax::SelectExpression ParseItem(std::string_view text) {
  syntax::TokenCursor tokens(text);
  syntax::SelectExpression item{syntax::ParseExpression(tokens)};
  item.text = tokens.TextFrom(0);
  item.alias = tokens.AcceptAlias();
  tokens.ExpectEnd();
  RequireRowWise(item.expression);
  return item;
}

void RequireConsistent(const ScanSettings& settings) {
  if (!HasFilter(settings) && !settings.parameters.by_position().empty()) {
    Fail(ErrorKind::kUsage, "the scan has parameters, but no filter");
  }
  if (!Aggregates(settings)) return;
  if (settings.columns) {
    Fail(ErrorKind::kUsage,
         "a scan with group_by or aggregates gives just those, so leave its columns unset");
  }
  if (settings.limit) {
    Fail(ErrorKind::kUsage,
         "a scan with group_by or aggregates takes no limit, since a group may "
         "have a part in each split");
  }
}

// Of `rows`, which have all the table's columns.
PlanPtr KeepColumns(PlanPtr rows, const std::vector<std::string>& names,
                    const std::string& table_name) {
  const Schema& schema = rows->schema;
  std::vector<ExpressionPtr> columns;
  std::vector<std::string> spellings;
  for (const std::string& name : names) {
    auto found = std::ranges::find(schema, name, &Field::name);
    if (found == schema.end()) {
      found = std::ranges::find_if(schema, [&](const Field& f) { return SameName(f.name, name); });
    }
    if (found == schema.end()) {
      Fail(ErrorKind::kBinding, "table \"{}\" has no column \"{}\"{}", table_name, name,
           SuggestName(name, NamesOf(schema)));
    }
    columns.push_back(ColumnOf(schema, found - schema.begin()));
    spellings.push_back(found->name);
  }
  return MakeProjection(std::move(rows), std::move(columns), spellings);
}

}  // namespace

BoundScan::BoundScan(const std::shared_ptr<const TableSnapshot>& table,
                     const ScanSettings& settings, int64_t now_micros)
    : next_position_(settings.filter.size() + 1) {
  RequireConsistent(settings);
  try {
    plan_ = Optimize(Bind(table, settings, now_micros));
  } catch (const Error& error) {
    throw Locate(error);
  }
}

std::string BoundScan::Place(const std::string& text) {
  items_.push_back({text, next_position_});
  return std::string(std::exchange(next_position_, next_position_ + text.size() + 1), ' ') + text;
}

PlanPtr BoundScan::Bind(const std::shared_ptr<const TableSnapshot>& table,
                        const ScanSettings& settings, int64_t now_micros) {
  syntax::Select select;
  select.from = {.source = syntax::GivenRows{MakeScan(table), {table->name()}}};
  if (HasFilter(settings)) {
    select.where = syntax::ParseExpression(settings.filter, settings.parameters);
    RequireRowWise(*select.where);
  }
  for (const std::string& text : settings.group_by) {
    syntax::SelectExpression item = ParseItem(Place(text));
    const Value number = Value::BigInt(std::ssize(select.items) + 1);
    syntax::Expression& key = select.group_by.emplace_back();
    key.node.emplace<syntax::Literal>(syntax::Literal{number});
    key.position = item.expression.position;
    select.items.emplace_back(std::move(item));
  }
  for (const std::string& text : settings.aggregates) {
    syntax::SelectExpression item = ParseItem(Place(text));
    merge_functions_.push_back(MergeFunctionOf(item.expression));
    select.items.emplace_back(std::move(item));
  }
  if (select.items.empty()) select.items.emplace_back(syntax::Star{});

  NoTables no_tables;
  PlanPtr plan = BindQuery({.body = std::move(select)}, no_tables, {.start_time_us = now_micros});
  return settings.columns ? KeepColumns(std::move(plan), *settings.columns, table->name()) : plan;
}

Error BoundScan::Locate(const Error& error) const {
  for (const Item& item : items_ | std::views::reverse) {
    if (error.position() >= item.first_position) {
      return {error.kind(), "in \"" + item.text + "\": " + error.what()};
    }
  }
  return error;
}

}  // namespace drumlin
