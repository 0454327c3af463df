// What operators work on: names, brackets, CASE, and calls with their special spellings.
#include "core/error.h"
#include "planner/syntax/grammar.h"

namespace drumlin::syntax {
namespace {

constexpr std::string_view kCallsWithoutBrackets[] = {
    "CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP", "LOCALTIME", "LOCALTIMESTAMP"};
constexpr std::string_view kReservedFunctionNames[] = {"LIKE", "ILIKE", "RLIKE"};
constexpr size_t kMaxColumnNameParts = 4;

constexpr UnsupportedSyntax kUnsupportedOperands[] = {
    {"[", "an array constant"},
    {"{", "an object constant"},
};

// Each parses what stands between a call's brackets.
using CallRule = Expression (*)(TokenCursor& tokens, const Name& name);

Expression MakeCallNode(std::string function, const Name& name, std::vector<Expression> operands) {
  return MakeNode(Call{std::move(function)}, name.position, std::move(operands));
}

// A call that began like a special spelling may go on with commas.
Expression FinishCall(TokenCursor& tokens, const Name& name, std::vector<Expression> operands) {
  while (tokens.Accept(",")) operands.push_back(ParseExpression(tokens));
  return MakeCallNode(name.text, name, std::move(operands));
}

Expression ParsePlainCall(TokenCursor& tokens, const Name& name) {
  Call call{name.text};
  std::vector<Expression> operands;
  call.star = tokens.Skip("*");
  if (!call.star && !tokens.At(")")) {
    call.distinct = tokens.Skip("DISTINCT");
    if (!call.distinct) tokens.Skip("ALL");
    operands = ParseExpressionList(tokens);
    call.ignore_nulls = AcceptIgnoreNulls(tokens);
  }
  if (tokens.At("=>")) tokens.FailUnsupported("a named argument");
  return MakeNode(std::move(call), name.position, std::move(operands));
}

template <bool kIsTry>
Expression ParseCast(TokenCursor& tokens, const Name& name) {
  Expression operand = ParseExpression(tokens);
  tokens.Expect("AS");
  return MakeNode(Cast{ParseTypeName(tokens), kIsTry}, name.position, Operands(std::move(operand)));
}

Expression ParseExtract(TokenCursor& tokens, const Name& name) {
  const size_t position = tokens.position();
  std::string part =
      tokens.AtName() ? Unquote(tokens.Take()) : tokens.ExpectString("a date part such as YEAR");
  if (!tokens.Skip(",")) tokens.Expect("FROM");
  return MakeCallNode("date_part", name,
                      Operands(MakeNode(Literal{Value::Varchar(std::move(part))}, position),
                               ParseExpression(tokens)));
}

Expression ParseSubstring(TokenCursor& tokens, const Name& name) {
  std::vector<Expression> operands = Operands(ParseExpression(tokens));
  if (tokens.Accept("FROM")) {
    operands.push_back(ParseExpression(tokens));
  } else if (tokens.At("FOR")) {
    operands.push_back(MakeNode(Literal{Value::Exact(Type::Integer(), 1)}, name.position));
  }
  if (tokens.Accept("FOR")) operands.push_back(ParseExpression(tokens));
  return FinishCall(tokens, name, std::move(operands));
}

Expression ParsePosition(TokenCursor& tokens, const Name& name) {
  std::vector<Expression> operands = Operands(ParseExpression(tokens, Precedence::kConcatenation));
  if (tokens.Accept("IN")) operands.push_back(ParseExpression(tokens));
  return FinishCall(tokens, name, std::move(operands));
}

// TRIM([BOTH | LEADING | TRAILING] [characters] FROM text), or TRIM(text [, characters]).
Expression ParseTrim(TokenCursor& tokens, const Name& name) {
  Name function = name;
  if (!tokens.At(")", 1) && !tokens.At(",", 1)) {
    if (tokens.Skip("LEADING")) {
      function.text = "ltrim";
    } else if (tokens.Skip("TRAILING")) {
      function.text = "rtrim";
    } else {
      tokens.Skip("BOTH");
    }
  }
  std::vector<Expression> operands;
  if (!tokens.At("FROM")) operands.push_back(ParseExpression(tokens));
  if (tokens.Accept("FROM")) operands.insert(operands.begin(), ParseExpression(tokens));
  return FinishCall(tokens, function, std::move(operands));
}

struct SpecialCall {
  std::string_view name;
  CallRule rule;
};

constexpr SpecialCall kSpecialCalls[] = {
    {"CAST", ParseCast<false>},    {"TRY_CAST", ParseCast<true>}, {"EXTRACT", ParseExtract},
    {"SUBSTRING", ParseSubstring}, {"SUBSTR", ParseSubstring},    {"POSITION", ParsePosition},
    {"TRIM", ParseTrim},
};

Expression ParseCall(TokenCursor& tokens) {
  if (tokens.At("EXISTS")) {
    const size_t position = tokens.Take().position;
    return ParseSubquery(tokens, Subquery::Kind::kExists, position);
  }
  CallRule rule = ParsePlainCall;
  for (const SpecialCall& special : kSpecialCalls) {
    if (tokens.At(special.name)) rule = special.rule;
  }
  const Name name = tokens.ExpectNamePart();
  tokens.Expect("(");
  Expression call = rule(tokens, name);
  tokens.Expect(")");
  return ParseCallSuffixes(tokens, std::move(call));
}

Expression ParseCase(TokenCursor& tokens) {
  const size_t position = tokens.Take().position;
  std::vector<Expression> operands;
  const bool is_simple = !tokens.Accept("WHEN");
  if (is_simple) {
    operands.push_back(ParseExpression(tokens));
    tokens.Expect("WHEN");
  }
  for (bool more = true; more; more = tokens.Accept("WHEN")) {
    operands.push_back(ParseExpression(tokens));
    tokens.Expect("THEN");
    operands.push_back(ParseExpression(tokens));
  }
  operands.push_back(tokens.Accept("ELSE") ? ParseExpression(tokens)
                                           : MakeNode(Literal{Value::Null()}, position));
  tokens.Expect("END");
  return MakeNode(is_simple ? Form::kSimpleCase : Form::kSearchedCase, position,
                  std::move(operands));
}

Expression ParseBrackets(TokenCursor& tokens) {
  const size_t position = tokens.position();
  if (AtBracketedQuery(tokens)) return ParseSubquery(tokens, Subquery::Kind::kScalar, position);
  tokens.Take();
  Expression inner = ParseExpression(tokens);
  if (tokens.At(",")) {
    std::vector<Expression> items = Operands(std::move(inner));
    while (tokens.Accept(",")) items.push_back(ParseExpression(tokens));
    inner = MakeNode(Form::kRow, position, std::move(items));
  }
  tokens.Expect(")");
  return inner;
}

Expression ParseColumnName(TokenCursor& tokens) {
  const size_t position = tokens.position();
  ColumnName name{.is_quoted = tokens.Peek().kind == TokenKind::kQuotedName};
  name.column = tokens.ExpectNamePart().text;
  while (name.table.size() + 1 < kMaxColumnNameParts && tokens.Skip(".")) {
    name.table.push_back(std::exchange(name.column, tokens.ExpectNamePart().text));
  }
  return MakeNode(std::move(name), position);
}

}  // namespace

Expression ParseOperand(TokenCursor& tokens) {
  if (std::optional<Expression> literal = AcceptLiteral(tokens)) return *std::move(literal);
  if (tokens.At("(")) return ParseBrackets(tokens);
  if (tokens.At("CASE")) return ParseCase(tokens);
  const bool at_name = tokens.AtName();
  if (tokens.At("(", 1) && (at_name || tokens.AtAny(kReservedFunctionNames))) {
    return ParseCall(tokens);
  }
  if (tokens.AtAny(kCallsWithoutBrackets)) {
    const Name name = tokens.ExpectNamePart();
    return MakeCallNode(name.text, name, {});
  }
  if (at_name) return ParseColumnName(tokens);
  if (tokens.At("SELECT")) {
    FailAt(tokens.position(), ErrorKind::kSyntax, "a subquery needs brackets of its own");
  }
  tokens.Refuse(kUnsupportedOperands);
  tokens.FailExpected("an expression");
}

}  // namespace drumlin::syntax
