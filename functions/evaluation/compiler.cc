#include "functions/evaluation/compiler.h"

#include <algorithm>

namespace drumlin::evaluation {
namespace {

// The divisions fall back on their kernels where bounds are wide.
bool IsCostlyCall(Intrinsic intrinsic) {
  using enum Intrinsic;
  return intrinsic == kNone || intrinsic == kLike || intrinsic == kDivideDown ||
         intrinsic == kRoundDown || intrinsic == kRemainder;
}

bool IsCostlyItself(const Expression& expression) {
  switch (expression.kind) {
    case ExpressionKind::kCall:
      return IsCostlyCall(expression.function->intrinsic);
    case ExpressionKind::kCompare:
      return expression.arguments[0]->type.IsString();
    case ExpressionKind::kIn:
      return expression.arguments[0]->type.lane() != Lane::kInt64 ||
             expression.list->size() > kMaxShortList;
    default:
      return false;
  }
}

template <typename T>
void AppendBytes(const T& value, std::string& out) {
  out.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

// Equal for two expressions only if they do the same to the same arguments.
std::string Describe(const Expression& expression) {
  std::string text;
  AppendBytes(expression.kind, text);
  AppendBytes(expression.op, text);
  AppendBytes(expression.type, text);
  const Value& value = expression.value;
  if (expression.kind == ExpressionKind::kColumn) {
    AppendBytes(expression.column, text);
  } else if (expression.kind == ExpressionKind::kIn) {
    AppendBytes(reinterpret_cast<uintptr_t>(expression.list.get()), text);
  } else if (expression.kind == ExpressionKind::kCall) {
    text += expression.function->name;
    if (expression.function->is_volatile)
      AppendBytes(reinterpret_cast<uintptr_t>(&expression), text);
  } else if (expression.kind == ExpressionKind::kConstant && !value.is_null()) {
    text += '=';
    if (value.type().IsString()) {
      text += value.string();
    } else if (value.type().IsFloating()) {
      AppendBytes(value.floating(), text);
    } else {
      AppendBytes(value.exact(), text);
    }
  }
  return text;
}

}  // namespace

Traits TraitFinder::Find(const Expression& expression) {
  if (expression.kind == ExpressionKind::kColumn) return {.column = expression.column};
  if (expression.kind == ExpressionKind::kConstant) return {};
  if (const auto found = known_.find(&expression); found != known_.end()) return found->second;
  Traits traits{.costly = IsCostlyItself(expression)};
  if (expression.function && expression.function->is_volatile) traits.column = Traits::kManyColumns;
  for (const ExpressionPtr& argument : expression.arguments) {
    const Traits inner = Find(*argument);
    traits.costly |= inner.costly;
    if (inner.column == Traits::kNoColumn || inner.column == traits.column) continue;
    traits.column = traits.column == Traits::kNoColumn ? inner.column : Traits::kManyColumns;
  }
  return known_[&expression] = traits;
}

Node* Compiler::Compile(const ExpressionPtr& expression) {
  const auto found = by_expression_.find(expression.get());
  if (found != by_expression_.end()) return found->second;
  const Traits traits = traits_.Find(*expression);
  Node* node = nullptr;
  if (!in_domain_node_ && traits.costly && traits.column < Traits::kManyColumns) {
    in_domain_node_ = true;
    node = Own(NewDomainNode(*scope_, expression, traits.column, CompileDirect(*expression)));
    in_domain_node_ = false;
  } else {
    node = CompileDirect(*expression);
  }
  by_expression_[expression.get()] = node;
  undo_.emplace_back([this, key = expression.get()] { by_expression_.erase(key); });
  return node;
}

Node* Compiler::CompileDirect(const Expression& expression) {
  const Scope& scope = *scope_;
  switch (expression.kind) {
    case ExpressionKind::kAnd:
    case ExpressionKind::kOr:
      return Own(NewLogicNode(scope, expression.kind == ExpressionKind::kAnd,
                              CompileBranches(expression)));
    case ExpressionKind::kCase:
      return Own(NewCaseNode(scope, expression.type, CompileBranches(expression)));
    case ExpressionKind::kCoalesce:
      return Own(NewCoalesceNode(scope, expression.type, CompileBranches(expression)));
    default:
      return CompileStrict(expression);
  }
}

// An expression whose arguments all see the rows that it sees.
Node* Compiler::CompileStrict(const Expression& expression) {
  Signature signature{Describe(expression), {}};
  for (const ExpressionPtr& argument : expression.arguments) {
    signature.second.push_back(Compile(argument));
  }
  const auto [entry, is_new] = by_signature_.try_emplace(std::move(signature));
  if (is_new) {
    entry->second = Own(NewStrictNode(expression, entry->first.second));
    undo_.emplace_back([this, place = entry] { by_signature_.erase(place); });
  }
  return entry->second;
}

NodePtr Compiler::NewStrictNode(const Expression& expression, const std::vector<Node*>& arguments) {
  switch (expression.kind) {
    case ExpressionKind::kColumn:
      return NewColumnNode(*scope_, expression.column);
    case ExpressionKind::kConstant:
      return NewConstantNode(*scope_, expression.value);
    case ExpressionKind::kCompare:
      return NewCompareNode(*scope_, expression.op, arguments[0], arguments[1]);
    case ExpressionKind::kIn:
      return NewInNode(*scope_, expression, arguments[0]);
    case ExpressionKind::kIsNull:
      return NewIsNullNode(*scope_, arguments[0]);
    case ExpressionKind::kNot:
      return NewNotNode(*scope_, arguments[0]);
    default:
      return NewCallNode(*scope_, expression, arguments);
  }
}

// The first branch sees every row, and each later one sees some of the rows of the one before, so
// it may share that one's nodes. The result of a WHEN is the exception: what follows sees others.
std::vector<Branch> Compiler::CompileBranches(const Expression& expression) {
  std::vector<Branch> branches{{Compile(expression.arguments[0]), nullptr}};
  Scope* const own = scope_;
  const size_t own_nodes = undo_.size();
  for (size_t i = 1; i < expression.arguments.size(); ++i) {
    Scope* const outer = scope_;
    const size_t outer_nodes = undo_.size();
    Scope* const scope = OpenScope();
    branches.push_back({Compile(expression.arguments[i]), scope});
    if (expression.kind == ExpressionKind::kCase && i % 2 == 1) CloseScopes(outer, outer_nodes);
  }
  CloseScopes(own, own_nodes);
  return branches;
}

Scope* Compiler::OpenScope() {
  scopes_.push_back(std::make_unique<Scope>(Scope{.context = scope_->context}));
  return scope_ = scopes_.back().get();
}

void Compiler::CloseScopes(Scope* outer, size_t kept) {
  for (; undo_.size() > kept; undo_.pop_back()) undo_.back()();
  scope_ = outer;
}

Node* Compiler::Own(NodePtr node) { return nodes_.emplace_back(std::move(node)).get(); }

}  // namespace drumlin::evaluation
