// A list of nodes, each after its arguments, which it names by their places; then the roots.
#include "engine/cluster/expression_codec.h"

#include <algorithm>
#include <unordered_map>

#include "engine/cluster/row_codec.h"
#include "functions/rebinding.h"
#include "planner/syntax/query.h"
#include "storage/partition/stored_value.h"

namespace drumlin {
namespace {

// Whatever walks an expression does so on the stack. The binder allows half of this.
constexpr size_t kMaxHeight = size_t{4} * syntax::kMaxDepth;

class NodeWriter {
 public:
  size_t Add(const Expression& node) {
    if (const auto known = places_.find(&node); known != places_.end()) return known->second;
    std::vector<size_t> arguments;
    arguments.reserve(node.arguments.size());
    for (const ExpressionPtr& argument : node.arguments) arguments.push_back(Add(*argument));
    PutFixed(node.kind, bytes_);
    PutType(node.type, bytes_);
    PutVarint(node.position ? *node.position + 1 : 0, bytes_);
    PutFlag(node.implicit, bytes_);
    PutVarint(arguments.size(), bytes_);
    for (const size_t argument : arguments) PutVarint(argument, bytes_);
    PutOwnFields(node);
    return places_.emplace(&node, places_.size()).first->second;
  }

  void AppendTo(Buffer& out) const {
    PutVarint(places_.size(), out);
    out.Append(bytes_.data(), bytes_.size());
  }

 private:
  void PutOwnFields(const Expression& node) {
    if (node.kind == ExpressionKind::kColumn) {
      PutVarint(node.column, bytes_);
      PutText(node.name, bytes_);
    } else if (node.kind == ExpressionKind::kConstant) {
      PutTypedValue(node.value, bytes_);
    } else if (node.kind == ExpressionKind::kCall) {
      PutText(node.function->name, bytes_);
      PutFlag(node.function->makes_nulls, bytes_);
      PutFlag(node.function->can_fail, bytes_);
    } else if (node.kind == ExpressionKind::kCompare) {
      PutFixed(node.op, bytes_);
    } else if (node.kind == ExpressionKind::kIn) {
      PutValues(*node.list, bytes_);
    }
  }

  Buffer bytes_;
  std::unordered_map<const Expression*, size_t> places_;
};

std::shared_ptr<const BoundFunction> ReadFunction(WireReader& in, const Expression& call) {
  const FunctionSignature signature{ReadText(in), call.type, ReadFlag(in)};
  std::optional<BoundFunction> function = RebindFunction(signature, call.arguments);
  RequireWellFormed(function && !function->is_volatile, "it calls no function that a worker has");
  // It decides the order of a filter's terms, which must be the client's.
  function->can_fail = ReadFlag(in);
  return std::make_shared<const BoundFunction>(*std::move(function));
}

void ReadOwnFields(WireReader& in, const Schema& input, Expression& node) {
  if (node.kind == ExpressionKind::kColumn) {
    node.column = ReadIndex(in, input.size());
    node.name = ReadText(in);
  } else if (node.kind == ExpressionKind::kConstant) {
    node.value = ReadTypedValue(in);
  } else if (node.kind == ExpressionKind::kCall) {
    node.function = ReadFunction(in, node);
  } else if (node.kind == ExpressionKind::kCompare) {
    node.op = ReadEnum(in, CompareOp::kGreaterEqual);
  } else if (node.kind == ExpressionKind::kIn) {
    node.list = std::make_shared<const std::vector<Value>>(ReadValues(in));
  }
}

bool ComparesDirectly(const Expression& left, const Expression& right) {
  if (right.kind == ExpressionKind::kConstant && !right.value.is_null()) {
    return left.type.lane() == right.type.lane();
  }
  return left.type.IsString() == right.type.IsString() &&
         left.type.IsFloating() == right.type.IsFloating();
}

bool IsListOf(Type type, const std::vector<Value>& list) {
  const auto fits = [&](const Value& value) { return value.type() == type && !value.is_null(); };
  const auto falls = [](const Value& a, const Value& b) { return Compare(a, b) >= 0; };
  return !list.empty() && std::ranges::all_of(list, fits) &&
         std::ranges::adjacent_find(list, falls) == list.end();
}

bool IsCase(const Expression& node) {
  const size_t count = node.arguments.size();
  for (size_t i = 0; i < count; ++i) {
    const bool is_condition = i % 2 == 0 && i + 1 < count;
    if (node.arguments[i]->type != (is_condition ? Type::Boolean() : node.type)) return false;
  }
  return count % 2 == 1;
}

// As ExpressionKind describes it.
bool IsWellTyped(const Expression& node, const Schema& input) {
  const std::vector<ExpressionPtr>& arguments = node.arguments;
  const bool is_boolean = node.type == Type::Boolean();
  const bool are_alike = std::ranges::all_of(
      arguments, [&](const ExpressionPtr& argument) { return argument->type == node.type; });
  switch (node.kind) {
    case ExpressionKind::kColumn:
      return arguments.empty() && node.type == input[node.column].type;
    case ExpressionKind::kConstant:
      return arguments.empty() && node.type == node.value.type();
    case ExpressionKind::kCall:
      return true;
    case ExpressionKind::kCompare:
      return is_boolean && arguments.size() == 2 && ComparesDirectly(*arguments[0], *arguments[1]);
    case ExpressionKind::kIn:
      return is_boolean && arguments.size() == 1 && IsListOf(arguments[0]->type, *node.list);
    case ExpressionKind::kIsNull:
      return is_boolean && arguments.size() == 1;
    case ExpressionKind::kNot:
      return is_boolean && are_alike && arguments.size() == 1;
    case ExpressionKind::kAnd:
    case ExpressionKind::kOr:
      return is_boolean && are_alike && arguments.size() >= 2;
    case ExpressionKind::kCase:
      return IsCase(node);
    case ExpressionKind::kCoalesce:
      break;
  }
  return are_alike && !arguments.empty();
}

}  // namespace

void PutExpressions(std::span<const ExpressionPtr> expressions, Buffer& out) {
  NodeWriter nodes;
  std::vector<size_t> roots;
  for (const ExpressionPtr& expression : expressions) roots.push_back(nodes.Add(*expression));
  nodes.AppendTo(out);
  PutVarint(roots.size(), out);
  for (const size_t root : roots) PutVarint(root, out);
}

std::vector<ExpressionPtr> ReadExpressions(WireReader& in, const Schema& input) {
  std::vector<ExpressionPtr> nodes;
  std::vector<size_t> heights;
  for (size_t left = ReadCount(in); left > 0; --left) {
    Expression node{.kind = ReadEnum(in, ExpressionKind::kCoalesce), .type = ReadValidType(in)};
    if (const uint64_t position = in.Varint(); position > 0) node.position = position - 1;
    node.implicit = ReadFlag(in);
    size_t height = 1;
    node.arguments.resize(ReadCount(in));
    for (ExpressionPtr& argument : node.arguments) {
      const size_t place = ReadIndex(in, nodes.size());
      argument = nodes[place];
      height = std::max(height, heights[place] + 1);
    }
    RequireWellFormed(height <= kMaxHeight, "an expression is nested too deeply");
    ReadOwnFields(in, input, node);
    RequireWellFormed(IsWellTyped(node, input), "the types of an expression do not fit together");
    nodes.push_back(std::make_shared<const Expression>(std::move(node)));
    heights.push_back(height);
  }
  std::vector<ExpressionPtr> roots(ReadCount(in));
  for (ExpressionPtr& root : roots) root = nodes[ReadIndex(in, nodes.size())];
  return roots;
}

void PutExpression(const ExpressionPtr& expression, Buffer& out) {
  PutExpressions({&expression, expression == nullptr ? size_t{0} : size_t{1}}, out);
}

ExpressionPtr ReadExpression(WireReader& in, const Schema& input) {
  const std::vector<ExpressionPtr> expressions = ReadExpressions(in, input);
  RequireWellFormed(expressions.size() <= 1, "it has several expressions in the place of one");
  return expressions.empty() ? nullptr : expressions[0];
}

bool CanSend(const ExpressionPtr& expression, const Schema& input) {
  Buffer bytes;
  PutExpression(expression, bytes);
  return CanRead(bytes, [&](WireReader& in) { ReadExpression(in, input); });
}

}  // namespace drumlin
