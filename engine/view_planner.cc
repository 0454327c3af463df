#include "engine/view_planner.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "core/error.h"
#include "core/limits.h"
#include "core/names.h"
#include "engine/lookup.h"
#include "planner/plan_builder.h"
#include "planner/syntax/parser.h"

namespace drumlin {
namespace {

PlanPtr NameColumns(PlanPtr plan, const std::vector<std::string>& names, size_t position) {
  Schema schema = plan->schema;
  if (!names.empty() && names.size() != schema.size()) {
    FailAt(position, ErrorKind::kBinding, "the view names {} column{}, but its query gives {}",
           names.size(), names.size() == 1 ? "" : "s", schema.size());
  }
  std::unordered_set<std::string> seen;
  for (size_t i = 0; i < schema.size(); ++i) {
    if (!names.empty()) schema[i].name = names[i];
    if (!seen.insert(FoldName(schema[i].name)).second) {
      FailAt(position, ErrorKind::kBinding, "two columns are named \"{}\"{}", schema[i].name,
             names.empty() ? "; rename one with AS" : "");
    }
  }
  if (names.empty()) return plan;
  std::vector<ExpressionPtr> columns = AllColumnsOf(plan->schema);
  return MakeProjection(std::move(plan), std::move(columns), names);
}

}  // namespace

PlanPtr ViewPlanner::PlanStored(const ViewSummary& view, const TableRequest& request) {
  CheckNesting(view, request.name.position);
  return PlanWithin({view, request.at}, *Parse(view, request.name.position));
}

PlanPtr ViewPlanner::PlanNew(const ViewSummary& view, const syntax::Query& query) {
  const std::optional<HistoryPoint> now;
  return PlanWithin({view, now}, query);
}

void ViewPlanner::CheckNesting(const ViewSummary& view, size_t mention) const {
  const auto first = std::ranges::find_if(
      frames_, [&view](const Frame& frame) { return SameName(frame.view.name, view.name); });
  if (first != frames_.end()) {
    std::string cycle;
    for (auto frame = first; frame != frames_.end(); ++frame) {
      cycle += DisplayName(frame->view.name) + " -> ";
    }
    FailAt(mention, ErrorKind::kBinding, "a view cannot read itself: {}{}", cycle,
           DisplayName(view.name));
  }
  if (frames_.size() >= kMaxViewDepth) {
    FailAt(mention, ErrorKind::kUnsupported, "views are nested too deeply: the limit is {}",
           kMaxViewDepth);
  }
}

syntax::QueryPtr ViewPlanner::Parse(const ViewSummary& view, size_t mention) {
  const auto known = std::ranges::find(parsed_, view.id, &ParsedView::id);
  if (known != parsed_.end() && known->query != nullptr) return known->query;
  const std::string padded = std::string(next_position_, ' ') + view.definition.query_text;
  ParsedView& parsed = parsed_.emplace_back(
      ParsedView{view.id, DisplayName(view.name), next_position_, mention, nullptr});
  next_position_ = padded.size() + 1;
  const syntax::Statement statement = syntax::ParseStatement(padded);
  const auto* query = std::get_if<syntax::QueryPtr>(&statement);
  if (query == nullptr) Fail(ErrorKind::kCorruption, "view \"{}\" holds no query", parsed.name);
  parsed.query = *query;
  return parsed.query;
}

PlanPtr ViewPlanner::PlanWithin(const Frame& frame, const syntax::Query& query) {
  mentions_ = frames_.empty() ? 0 : mentions_ + 1;
  if (mentions_ > kMaxViewMentions) {
    Fail(ErrorKind::kUnsupported,
         "view \"{}\" is too large once its views are written out: the limit is {} mentions of "
         "views; keep a part of it in a table",
         DisplayName(frames_.front().view.name), LimitText(kMaxViewMentions));
  }
  frames_.push_back(frame);
  PlanPtr plan;
  try {
    plan = BindQuery(query, tables_, context_);
  } catch (...) {
    frames_.pop_back();
    throw;
  }
  frames_.pop_back();
  return NameColumns(std::move(plan), frame.view.definition.column_names, query.position);
}

QualifiedName ViewPlanner::Qualify(const syntax::TableName& name,
                                   const QualifiedName& neighbour) const {
  const std::vector<std::string>& parts = name.parts;
  QualifiedName full{parts.back(), neighbour.schema, neighbour.database};
  if (const Frame* frame = innermost()) {
    full.schema = frame->view.definition.context_schema;
    full.database = frame->view.definition.context_database;
  }
  if (parts.size() >= 2) full.schema = parts[parts.size() - 2];
  if (parts.size() == 3) full.database = parts[0];
  return full;
}

Error ViewPlanner::Locate(const Error& error) const {
  Position position = error.position();
  std::string innermost;
  // A view is first named before its own text begins.
  for (const ParsedView& view : std::views::reverse(parsed_)) {
    if (!position || *position < view.first_position) continue;
    if (innermost.empty()) innermost = "in view \"" + view.name + "\": ";
    position = view.mention;
  }
  return {error.kind(), innermost + error.what(), position};
}

}  // namespace drumlin
