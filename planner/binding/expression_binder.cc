#include "planner/binding/expression_binder.h"

#include <algorithm>

#include "core/error.h"
#include "core/limits.h"
#include "core/names.h"
#include "core/stack_room.h"
#include "functions/aggregate.h"
#include "planner/binding/query_binder.h"
#include "planner/substitution.h"

namespace drumlin {
namespace {

// An alias, or an operand that BETWEEN or CASE repeats, makes an expression larger than its text:
// exponentially so, if they nest. The height leaves room for an implicit cast at each level.
constexpr int kMaxBoundHeight = 2 * syntax::kMaxDepth;
// Measuring at every level would be quadratic in the height.
constexpr int kLevelsBetweenMeasures = 8;

void CheckSize(const Expression& bound, size_t position) {
  const auto height = static_cast<int>(std::min<size_t>(kMaxBoundHeight, LevelsOfStackLeft()));
  if (FitsWithin(bound, kMaxExpressionNodes, height)) return;
  if (height < kMaxBoundHeight) FailShortOfStack(position);
  FailAt(position, ErrorKind::kUnsupported,
         "this expression is too large once its aliases and repeated operands are written out: the "
         "limit is {} terms and {} levels; compute a part of it in a subquery",
         LimitText(kMaxExpressionNodes), LimitText(kMaxBoundHeight));
}

bool IsInterval(const syntax::Expression& node) {
  return std::holds_alternative<syntax::Interval>(node.node);
}

// The word in DATEADD(day, ...) as a string, or null if the operand is something else.
ExpressionPtr BareDatePart(const syntax::Expression& node, const syntax::Call& call,
                           size_t operand) {
  const auto* name = std::get_if<syntax::ColumnName>(&node.operands[operand].node);
  if (name == nullptr || !name->table.empty() || !TakesDatePart(call.name, operand)) return nullptr;
  return MakeConstant(Value::Varchar(name->column));
}

CastMode ModeOf(const syntax::Cast& cast) {
  if (cast.is_assignment) return CastMode::kAssignment;
  return cast.is_try ? CastMode::kTry : CastMode::kExplicit;
}

// `x IS TRUE`, which is never NULL.
ExpressionPtr MakeIsTrue(ExpressionPtr condition, const StatementContext& context, Position at) {
  return MakeCall("coalesce", {std::move(condition), MakeConstant(Value::Boolean(false))}, context,
                  at);
}

class ColumnlessBinder : public ExpressionBinder {
 public:
  ColumnlessBinder(std::string_view clause, QueryBinder& queries)
      : ExpressionBinder(queries, 0), clause_(clause) {}

 protected:
  ExpressionPtr BindColumn(const syntax::Expression& node) override {
    FailAt(node.position, ErrorKind::kBinding,
           "{} cannot read a column, but \"{}\" names one; a string is written in single quotes",
           clause_, std::get<syntax::ColumnName>(node.node).column);
  }
  ExpressionPtr BindAggregate(const syntax::Expression& node) override {
    FailAt(node.position, ErrorKind::kBinding, "an aggregate is not allowed in {}", clause_);
  }
  ExpressionPtr BindWindow(const syntax::Expression& node) override {
    FailAt(node.position, ErrorKind::kBinding, "a window function is not allowed in {}", clause_);
  }
  std::vector<ExpressionPtr> BindAllColumns(size_t /*position*/) override { return {}; }
  ExpressionPtr BindSubquery(const syntax::Expression& node) override {
    AddedColumns joins(0);
    ExpressionPtr answer = AnswerSubquery(queries().BindSubquery(node, Scope()), BindOperands(node),
                                          joins, queries().tables());
    if (joins.empty()) return answer;
    const PlanPtr row = joins.AppendTo(MakeSingleRow(), AddedColumns::Stage::kEarly);
    return RunForValue(MakeProjection(row, {answer}), node.position, queries().tables());
  }
  ExpressionPtr Share(const ExpressionPtr& subject) override { return subject; }

 private:
  std::string_view clause_;
};

}  // namespace

ExpressionBinder::ExpressionBinder(QueryBinder& queries, size_t input_columns)
    : queries_(queries), context_(queries.context()), added_(input_columns) {}

ExpressionPtr ExpressionBinder::Bind(const syntax::Expression& node) {
  struct Level {
    int& depth;
    ~Level() { --depth; }
  } const level{++depth_};
  RequireStack(1, node.position);
  ExpressionPtr bound = BindNode(node);
  if (level.depth % kLevelsBetweenMeasures == 1) CheckSize(*bound, node.position);
  return bound;
}

ExpressionPtr ExpressionBinder::BindNode(const syntax::Expression& node) {
  if (const auto* literal = std::get_if<syntax::Literal>(&node.node)) {
    return MakeConstant(literal->value);
  }
  if (std::holds_alternative<syntax::ColumnName>(node.node)) return BindColumn(node);
  if (std::holds_alternative<syntax::Subquery>(node.node)) return BindSubquery(node);
  if (const auto* call = std::get_if<syntax::Call>(&node.node)) return BindCall(node, *call);
  if (const auto* form = std::get_if<syntax::Form>(&node.node)) return BindForm(node, *form);
  if (const auto* like = std::get_if<syntax::LikeList>(&node.node))
    return BindLikeList(node, *like);
  if (const auto* comparison = std::get_if<syntax::Comparison>(&node.node)) {
    const std::vector<ExpressionPtr> sides = BindOperands(node);
    return MakeCompare(comparison->op, sides[0], sides[1], node.position);
  }
  if (const auto* cast = std::get_if<syntax::Cast>(&node.node)) {
    return MakeCast(Bind(node.operands[0]), cast->type, ModeOf(*cast), node.position);
  }
  FailAt(node.position, ErrorKind::kBinding,
         "an INTERVAL can only be added to or subtracted from a date, a time or a timestamp");
}

std::vector<ExpressionPtr> ExpressionBinder::BindOperands(const syntax::Expression& node) {
  std::vector<ExpressionPtr> operands;
  operands.reserve(node.operands.size());
  for (const syntax::Expression& operand : node.operands) operands.push_back(Bind(operand));
  return operands;
}

std::vector<ExpressionPtr> ExpressionBinder::BindArguments(const syntax::Expression& node) {
  const auto& call = std::get<syntax::Call>(node.node);
  if (!call.star || SameName(call.name, "count")) return BindOperands(node);
  if (SameName(call.name, "hash_agg")) return BindAllColumns(node.position);
  FailAt(node.position, ErrorKind::kBinding,
         "only COUNT and HASH_AGG take *; {} needs an expression", call.name);
}

std::vector<ExpressionPtr> ExpressionBinder::BindSubjects(const syntax::Expression& node) {
  std::vector<ExpressionPtr> subjects = BindOperands(node);
  for (ExpressionPtr& subject : subjects) subject = added_.Pin(subject);
  return subjects;
}

ExpressionPtr ExpressionBinder::BindWindow(const syntax::Expression& node) {
  const auto& call = std::get<syntax::Call>(node.node);
  if (!IsWindowName(call.name) && !IsAggregateName(call.name)) {
    std::vector<std::string> names = WindowNames();
    std::ranges::move(AggregateNames(), std::back_inserter(names));
    FailAt(node.position, ErrorKind::kBinding,
           "OVER is only for window functions and aggregates, and \"{}\" is neither{}", call.name,
           SuggestName(call.name, names));
  }
  const syntax::Window& over = *call.over;
  WindowClauses clauses{call.distinct, call.ignore_nulls, !over.order_by.empty()};
  if (over.frame) clauses.frame = {over.frame->by_rows, over.frame->start, over.frame->end};
  WindowColumn window{MakeWindowCall(call.name, BindArguments(node), clauses, node.position)};
  for (const syntax::Expression& key : over.partition_by) window.keys.push_back(Bind(key));
  for (const syntax::OrderItem& item : over.order_by) {
    if (!item.expression) continue;
    window.order.push_back(
        {window.keys.size(), item.descending, item.nulls_first.value_or(item.descending)});
    window.keys.push_back(Bind(*item.expression));
  }
  return added_.Add(std::move(window));
}

ExpressionPtr ExpressionBinder::BindCall(const syntax::Expression& node, const syntax::Call& call) {
  if (call.over != nullptr) return BindWindow(node);
  if (IsAggregateName(call.name)) return BindAggregate(node);
  if (IsWindowName(call.name)) {
    FailAt(node.position, ErrorKind::kBinding, "{} is a window function, so it needs OVER (...)",
           call.name);
  }
  if (call.distinct || call.star) {
    FailAt(node.position, ErrorKind::kBinding, "{} is only for aggregates, and \"{}\" is not one{}",
           call.star ? "*" : "DISTINCT", call.name, SuggestName(call.name, AggregateNames()));
  }
  if ((call.name == "+" || call.name == "-") && node.operands.size() == 2) {
    const syntax::Expression& left = node.operands[0];
    const syntax::Expression& right = node.operands[1];
    if (IsInterval(right)) return BindIntervalSum(left, right, call.name == "-");
    if (IsInterval(left) && call.name == "+") return BindIntervalSum(right, left, false);
  }
  std::vector<ExpressionPtr> arguments(node.operands.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    arguments[i] = BareDatePart(node, call, i);
    if (arguments[i] == nullptr) arguments[i] = Bind(node.operands[i]);
  }
  return MakeCall(call.name, std::move(arguments), context_, node.position);
}

ExpressionPtr ExpressionBinder::BindIntervalSum(const syntax::Expression& time,
                                                const syntax::Expression& interval, bool subtract) {
  ExpressionPtr sum = Bind(time);
  if (sum->type.IsNumber() || sum->type == Type::Boolean()) {
    FailAt(interval.position, ErrorKind::kBinding,
           "an INTERVAL moves a date, a time or a timestamp, not a value of type {}",
           ToString(sum->type));
  }
  if (interval.operands.size() > syntax::kMaxDepth) {
    FailAt(interval.position, ErrorKind::kUnsupported,
           "this INTERVAL has too many parts: the limit is {}", syntax::kMaxDepth / 2);
  }
  RequireStack(interval.operands.size(), interval.position);
  const std::vector<ExpressionPtr> parts = BindOperands(interval);
  for (size_t i = 0; i < parts.size(); i += 2) {
    ExpressionPtr count = parts[i + 1];
    if (subtract) count = MakeCall("-", {count}, context_, interval.position);
    sum = MakeCall("dateadd", {parts[i], count, sum}, context_, interval.position);
  }
  return sum;
}

// A pinned value is computed for all rows, so it must not fail for one that a CASE keeps from it.
ExpressionPtr ExpressionBinder::Share(const ExpressionPtr& subject) {
  const bool can_pin = IsVolatile(*subject) && (!CanFail(*subject) || ColumnsOf(*subject).empty());
  return can_pin ? added_.Pin(subject) : subject;
}

ExpressionPtr ExpressionBinder::BindLikeList(const syntax::Expression& node,
                                             const syntax::LikeList& like) {
  const std::vector<ExpressionPtr> operands = BindOperands(node);
  const ExpressionPtr subject = Share(operands.front());
  std::vector<ExpressionPtr> matches;
  for (size_t i = 1; i < operands.size() - (like.has_escape ? 1 : 0); ++i) {
    std::vector<ExpressionPtr> arguments = {subject, operands[i]};
    if (like.has_escape) arguments.push_back(operands.back());
    matches.push_back(MakeCall(like.function, std::move(arguments), context_, node.position));
  }
  return (like.all ? MakeAnd : MakeOr)(std::move(matches), node.position);
}

ExpressionPtr ExpressionBinder::BindForm(const syntax::Expression& node, syntax::Form form) {
  using enum syntax::Form;
  const Position at = node.position;
  std::vector<ExpressionPtr> operands = BindOperands(node);
  const auto take_subject = [&] {
    ExpressionPtr subject = std::move(operands.front());
    operands.erase(operands.begin());
    return subject;
  };
  switch (form) {
    case kAnd:
      return MakeAnd(std::move(operands), at);
    case kOr:
      return MakeOr(std::move(operands), at);
    case kNot:
      return MakeNot(operands[0], at);
    case kIsNull:
      return MakeIsNull(operands[0]);
    case kIsTrue:
      return MakeIsTrue(MakeCondition(operands[0], "IS TRUE", at), context_, at);
    case kIsFalse:
      return MakeIsTrue(MakeNot(MakeCondition(operands[0], "IS FALSE", at)), context_, at);
    case kIsDistinct:
      return MakeIsDistinct(operands[0], operands[1], at);
    case kBetween: {
      const ExpressionPtr subject = Share(operands[0]);
      return MakeAnd({MakeCompare(CompareOp::kGreaterEqual, subject, operands[1], at),
                      MakeCompare(CompareOp::kLessEqual, subject, operands[2], at)},
                     at);
    }
    case kIn: {
      const ExpressionPtr subject = take_subject();
      return MakeIn(subject, std::move(operands), at);
    }
    case kSimpleCase: {
      const ExpressionPtr subject = Share(take_subject());
      for (size_t i = 0; i + 1 < operands.size(); i += 2) {
        operands[i] =
            MakeCompare(CompareOp::kEqual, subject, operands[i], node.operands[i + 1].position);
      }
      break;
    }
    case kRow:
      FailAt(at, ErrorKind::kUnsupported,
             "a row of values is supported only before IN (SELECT ...)");
    case kSearchedCase:
      break;
  }
  return MakeCase(std::move(operands), at);
}

ExpressionPtr BindWithoutColumns(const syntax::Expression& node, std::string_view clause,
                                 QueryBinder& queries) {
  return ColumnlessBinder(clause, queries).Bind(node);
}

}  // namespace drumlin
