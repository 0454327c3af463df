// Operators, by precedence climbing.
#include <algorithm>

#include "core/error.h"
#include "core/stack_room.h"
#include "planner/syntax/grammar.h"

namespace drumlin::syntax {
namespace {

struct Operator;

// Parses what follows the operator, which stood at `position`.
using OperatorRule = Expression (*)(TokenCursor& tokens, const Operator& op, Expression left,
                                    size_t position);

struct Operator {
  std::string_view spelling;
  Precedence precedence;
  OperatorRule rule;
  std::string_view function;  // Where it is a call.
};

constexpr std::string_view kOperatorWords[] = {"AND", "NOT", "BETWEEN", "LIKE", "ILIKE", "ESCAPE"};

Expression ParseRight(TokenCursor& tokens, Precedence of_operator) {
  return ParseExpression(tokens, static_cast<Precedence>(static_cast<int>(of_operator) + 1));
}

Expression Negated(Expression operand) {
  const size_t position = operand.position;
  return MakeNode(Form::kNot, position, Operands(std::move(operand)));
}

template <Form kForm>
Expression ParseChain(TokenCursor& tokens, const Operator& op, Expression left, size_t position) {
  std::vector<Expression> terms = Operands(std::move(left), ParseRight(tokens, op.precedence));
  while (tokens.Skip(op.spelling)) terms.push_back(ParseRight(tokens, op.precedence));
  return MakeNode(kForm, position, std::move(terms));
}

Expression ParseInSubquery(TokenCursor& tokens, Expression left, size_t position) {
  const auto* form = std::get_if<Form>(&left.node);
  const bool is_row = form != nullptr && *form == Form::kRow;
  return ParseSubquery(tokens, Subquery::Kind::kIn, position,
                       is_row ? std::move(left.operands) : Operands(std::move(left)));
}

// = ANY (query) is IN, and <> ALL (query) is NOT IN.
Expression ParseQuantified(TokenCursor& tokens, CompareOp op, Expression left, size_t position) {
  const bool all = tokens.At("ALL");
  if (op != (all ? CompareOp::kNotEqual : CompareOp::kEqual)) {
    FailAt(tokens.position(), ErrorKind::kUnsupported,
           "of ANY and ALL, only = ANY and <> ALL are supported; compare with MIN or MAX instead");
  }
  tokens.Take();
  Expression in = ParseInSubquery(tokens, std::move(left), position);
  return all ? Negated(std::move(in)) : std::move(in);
}

template <CompareOp kOp>
Expression ParseComparison(TokenCursor& tokens, const Operator& op, Expression left,
                           size_t position) {
  if ((tokens.At("ANY") || tokens.At("SOME") || tokens.At("ALL")) && tokens.At("(", 1)) {
    return ParseQuantified(tokens, kOp, std::move(left), position);
  }
  return MakeNode(Comparison{kOp}, position,
                  Operands(std::move(left), ParseRight(tokens, op.precedence)));
}

Expression ParseBinary(TokenCursor& tokens, const Operator& op, Expression left, size_t position) {
  return MakeNode(Call{std::string(op.function)}, position,
                  Operands(std::move(left), ParseRight(tokens, op.precedence)));
}

// (item, ...), with `subject` put before the items.
std::vector<Expression> ParseItemsAfter(TokenCursor& tokens, Expression subject) {
  tokens.Expect("(");
  std::vector<Expression> operands = ParseExpressionList(tokens);
  tokens.Expect(")");
  operands.insert(operands.begin(), std::move(subject));
  return operands;
}

Expression ParseLikeList(TokenCursor& tokens, const Operator& op, Expression left,
                         size_t position) {
  LikeList like{std::string(op.function), tokens.Take().Is("ALL")};
  std::vector<Expression> operands = ParseItemsAfter(tokens, std::move(left));
  like.has_escape = tokens.Skip("ESCAPE");
  if (like.has_escape) operands.push_back(ParseRight(tokens, op.precedence));
  return MakeNode(std::move(like), position, std::move(operands));
}

Expression ParseLike(TokenCursor& tokens, const Operator& op, Expression left, size_t position) {
  if ((tokens.At("ANY") || tokens.At("ALL")) && tokens.At("(", 1)) {
    return ParseLikeList(tokens, op, std::move(left), position);
  }
  std::vector<Expression> operands = Operands(std::move(left), ParseRight(tokens, op.precedence));
  if (tokens.Skip("ESCAPE")) operands.push_back(ParseRight(tokens, op.precedence));
  return MakeNode(Call{std::string(op.function)}, position, std::move(operands));
}

Expression ParseIs(TokenCursor& tokens, const Operator& op, Expression left, size_t position) {
  const bool negated = tokens.Accept("NOT");
  std::vector<Expression> operands = Operands(std::move(left));
  Form form = Form::kIsDistinct;
  if (tokens.Accept("NULL") || tokens.Skip("UNKNOWN")) {
    form = Form::kIsNull;
  } else if (tokens.Accept("TRUE")) {
    form = Form::kIsTrue;
  } else if (tokens.Accept("FALSE")) {
    form = Form::kIsFalse;
  } else {
    tokens.Expect("DISTINCT FROM");
    operands.push_back(ParseRight(tokens, op.precedence));
  }
  Expression test = MakeNode(form, position, std::move(operands));
  return negated ? Negated(std::move(test)) : std::move(test);
}

Expression ParseIn(TokenCursor& tokens, const Operator& /*op*/, Expression left, size_t position) {
  if (AtBracketedQuery(tokens)) return ParseInSubquery(tokens, std::move(left), position);
  return MakeNode(Form::kIn, position, ParseItemsAfter(tokens, std::move(left)));
}

Expression ParseBetween(TokenCursor& tokens, const Operator& op, Expression left, size_t position) {
  Expression low = ParseRight(tokens, op.precedence);
  tokens.Expect("AND");
  return MakeNode(Form::kBetween, position,
                  Operands(std::move(left), std::move(low), ParseRight(tokens, op.precedence)));
}

constexpr Operator kOperators[] = {
    {"OR", Precedence::kOr, ParseChain<Form::kOr>},
    {"AND", Precedence::kAnd, ParseChain<Form::kAnd>},
    {"IS", Precedence::kIs, ParseIs},
    {"=", Precedence::kComparison, ParseComparison<CompareOp::kEqual>},
    {"<>", Precedence::kComparison, ParseComparison<CompareOp::kNotEqual>},
    {"!=", Precedence::kComparison, ParseComparison<CompareOp::kNotEqual>},
    {"<", Precedence::kComparison, ParseComparison<CompareOp::kLess>},
    {"<=", Precedence::kComparison, ParseComparison<CompareOp::kLessEqual>},
    {">", Precedence::kComparison, ParseComparison<CompareOp::kGreater>},
    {">=", Precedence::kComparison, ParseComparison<CompareOp::kGreaterEqual>},
    {"IN", Precedence::kPredicate, ParseIn},
    {"BETWEEN", Precedence::kPredicate, ParseBetween},
    {"LIKE", Precedence::kPredicate, ParseLike, "like"},
    {"ILIKE", Precedence::kPredicate, ParseLike, "ilike"},
    {"RLIKE", Precedence::kPredicate, ParseBinary, "regexp_like"},
    {"REGEXP", Precedence::kPredicate, ParseBinary, "regexp_like"},
    {"||", Precedence::kConcatenation, ParseBinary, "||"},
    {"+", Precedence::kSum, ParseBinary, "+"},
    {"-", Precedence::kSum, ParseBinary, "-"},
    {"*", Precedence::kProduct, ParseBinary, "*"},
    {"/", Precedence::kProduct, ParseBinary, "/"},
    {"%", Precedence::kProduct, ParseBinary, "%"},
};

const Operator* FindOperator(const Token& token) {
  for (const Operator& op : kOperators) {
    if (op.spelling.size() == token.text.size() && token.Is(op.spelling)) return &op;
  }
  return nullptr;
}

void RefuseOperandSuffix(const TokenCursor& tokens) {
  const bool at_colon = tokens.AtPlaceholder()
                            ? tokens.Peek().text != "?" && IsAsciiLetter(tokens.Peek().text[1])
                            : tokens.At(":") && tokens.Peek(1).kind == TokenKind::kWord;
  if (tokens.At("[") || at_colon) {
    FailAt(tokens.position(), ErrorKind::kUnsupported,
           "a path into semi-structured data is not supported{}",
           at_colon ? "; a cast is written ::" : "");
  }
  if (tokens.At("COLLATE")) tokens.FailUnsupported("COLLATE");
  if (tokens.At("AT") && tokens.At("TIME", 1)) tokens.FailUnsupported("AT TIME ZONE");
}

Expression ParseCasts(TokenCursor& tokens, Expression operand) {
  while (tokens.At("::")) {
    const size_t position = tokens.Take().position;
    operand = MakeNode(Cast{ParseTypeName(tokens)}, position, Operands(std::move(operand)));
  }
  RefuseOperandSuffix(tokens);
  return operand;
}

Expression ParsePrefixed(TokenCursor& tokens) {
  const size_t position = tokens.position();
  if (tokens.Skip("NOT")) {
    return MakeNode(Form::kNot, position, Operands(ParseExpression(tokens, Precedence::kNot)));
  }
  if (!tokens.At("-") && !tokens.At("+")) return ParseCasts(tokens, ParseOperand(tokens));
  if (std::optional<Expression> number = AcceptLiteral(tokens)) {
    return ParseCasts(tokens, *std::move(number));
  }
  Call sign{std::string(tokens.Take().text)};
  return MakeNode(std::move(sign), position, Operands(ParseExpression(tokens, Precedence::kSign)));
}

}  // namespace

Expression ParseExpression(TokenCursor& tokens, Precedence weakest) {
  const TokenCursor::Nesting nesting(tokens, 1);
  Expression left = ParsePrefixed(tokens);
  while (true) {
    const bool negated = tokens.At("NOT");
    const Operator* op = FindOperator(tokens.Peek(negated ? 1 : 0));
    if (negated && (op == nullptr || op->precedence != Precedence::kPredicate)) {
      tokens.Take();
      tokens.AllowSuggesting(kOperatorWords);
      tokens.FailExpected(tokens.At("NULL") ? "IS before NOT NULL" : "IN, BETWEEN, LIKE or ILIKE");
    }
    if (op == nullptr || op->precedence < weakest) break;
    if (negated) tokens.Take();
    if (negated && (tokens.At("ANY", 1) || tokens.At("ALL", 1)) && tokens.At("(", 2)) {
      // Dialects differ on whether it negates each match or the whole.
      FailAt(tokens.position(), ErrorKind::kUnsupported,
             "NOT LIKE with ANY or ALL is not supported; write NOT (x LIKE ANY (...))");
    }
    const size_t position = tokens.Take().position;
    left = op->rule(tokens, *op, std::move(left), position);
    if (negated) left = Negated(std::move(left));
    left = ParseCasts(tokens, std::move(left));
  }
  tokens.AllowSuggesting(kOperatorWords);
  tokens.NoteHeight(left.height);
  return left;
}

std::vector<Expression> ParseExpressionList(TokenCursor& tokens) {
  return ParseList(tokens, [](TokenCursor& cursor) { return ParseExpression(cursor); });
}

Expression MakeNode(decltype(Expression::node) node, size_t position,
                    std::vector<Expression> operands) {
  int height = 1;
  for (const Expression& operand : operands) height = std::max(height, operand.height + 1);
  if (height > kMaxDepth) FailTooDeep(position);
  RequireStack(height, position);
  return {std::move(node), std::move(operands), position, height};
}

}  // namespace drumlin::syntax
