// Numbers, strings, dates, times and intervals, and the type that each literal gets.
#include <algorithm>

#include "core/ascii.h"
#include "core/error.h"
#include "core/text.h"
#include "planner/syntax/grammar.h"

namespace drumlin::syntax {
namespace {

// The units that may stand after INTERVAL's count, outside the quotes.
constexpr std::string_view kIntervalUnits[] = {
    "YEAR",        "YEARS",        "QUARTER",    "QUARTERS",   "MONTH",       "MONTHS",
    "WEEK",        "WEEKS",        "DAY",        "DAYS",       "HOUR",        "HOURS",
    "MINUTE",      "MINUTES",      "SECOND",     "SECONDS",    "MILLISECOND", "MILLISECONDS",
    "MICROSECOND", "MICROSECONDS", "NANOSECOND", "NANOSECONDS"};

Value WholeNumber(Int128 value, int digits) {
  if (FitsInt32(value)) return Value::Exact(Type::Integer(), value);
  return Value::Exact(FitsInt64(value) ? Type::BigInt() : Type::Decimal(digits, 0), value);
}

// Empty with an exponent or with more digits than a DECIMAL holds.
std::optional<Value> ExactNumber(std::string_view text, bool negative) {
  if (text.find_first_of("eE") != std::string_view::npos) return std::nullopt;
  text.remove_prefix(std::min(text.find_first_not_of('0'), text.size()));
  const size_t point = text.find('.');
  const bool has_point = point != std::string_view::npos;
  if (text.size() - (has_point ? 1 : 0) > kMaxDecimalDigits) return std::nullopt;
  Int128 value = 0;
  for (const char c : text) {
    if (c != '.') value = value * 10 + (c - '0');
  }
  if (negative) value = -value;
  if (!has_point) return WholeNumber(value, static_cast<int>(text.size()));
  const auto scale = static_cast<int>(text.size() - point - 1);
  const int precision = std::min(std::max(static_cast<int>(point), 1) + scale, kMaxDecimalDigits);
  return Value::Exact(Type::Decimal(precision, scale), value);
}

Value Number(const Token& token, bool negative) {
  if (std::optional<Value> exact = ExactNumber(token.text, negative)) return *std::move(exact);
  const std::optional<double> value = ParseFloating(token.text, Type::Double());
  if (!value) FailAt(token.position, ErrorKind::kSyntax, "this number is too large for a DOUBLE");
  return Value::Double(negative ? -*value : *value);
}

// The sign is part of the literal, so that each type's least value has that type. Zero stays a
// negation, as -0.0::DOUBLE has a sign that the DECIMAL -0.0 lacks.
bool AtNegativeNumber(const TokenCursor& tokens) {
  return tokens.At("-") && tokens.Peek(1).kind == TokenKind::kNumber &&
         !(tokens.At("::", 2) &&
           tokens.Peek(1).text.find_first_not_of("0.") == std::string_view::npos);
}

// In nanoseconds only if microseconds would lose digits.
Value DateOrTime(TokenCursor& tokens, Type type) {
  const size_t position = tokens.position();
  const std::string text = tokens.ExpectString("a string");
  if (type != Type::Date() && !ParseExact(text, type, ExtraDigits::kRefuse)) {
    const Type finer = {type.id, 0, kNanoseconds};
    if (ParseExact(text, finer, ExtraDigits::kRound)) type = finer;
  }
  const std::optional<Int128> stored = ParseExact(text, type, ExtraDigits::kRound);
  if (!stored) {
    FailAt(position, ErrorKind::kData, "'{}' is not a valid {}", text, ToString(type));
  }
  return Value::Exact(type, *stored);
}

std::optional<Value> AcceptValue(TokenCursor& tokens) {
  switch (tokens.Peek().kind) {
    case TokenKind::kNumber:
      return Number(tokens.Take(), false);
    case TokenKind::kString:
      return Value::Varchar(Unquote(tokens.Take()));
    case TokenKind::kBytes:
      return Value::String(Type::Binary(), Unquote(tokens.Take()));
    case TokenKind::kPlaceholder:
      return tokens.TakePlaceholder();
    default:
      break;
  }
  if (AtNegativeNumber(tokens)) {
    tokens.Take();
    return Number(tokens.Take(), true);
  }
  if (tokens.Skip("NULL")) return Value::Null();
  if (tokens.Skip("TRUE")) return Value::Boolean(true);
  if (tokens.Skip("FALSE")) return Value::Boolean(false);
  if (const std::optional<Type> type = AcceptTypeOfLiteral(tokens)) {
    return DateOrTime(tokens, *type);
  }
  return std::nullopt;
}

// '1 year, 2 months', as pairs of unit and count.
std::vector<Expression> IntervalParts(const std::string& text, size_t position) {
  std::vector<Expression> parts;
  std::string_view rest = TrimAsciiBlanks(text);
  const auto take = [&](auto belongs) {
    const std::string_view run(rest.begin(), std::ranges::find_if_not(rest, belongs));
    rest = TrimAsciiBlanks(rest.substr(run.size()));
    return run;
  };
  while (parts.empty() || !rest.empty()) {
    const std::string_view sign = take([](char c) { return c == '+' || c == '-'; });
    const std::string_view digits = take(IsAsciiDigit);
    const std::string_view unit = take(IsAsciiLetter);
    take([](char c) { return c == ','; });
    const std::optional<Value> count = ExactNumber(digits, sign == "-");
    if (sign.size() > 1 || digits.empty() || unit.empty() || !count) {
      FailAt(position, ErrorKind::kSyntax,
             "'{}' is not an interval: expected whole counts with units, as in '1 year, 2 months'",
             text);
    }
    parts.push_back(MakeNode(Literal{Value::Varchar(std::string(unit))}, position));
    parts.push_back(MakeNode(Literal{*count}, position));
  }
  return parts;
}

bool AtIntervalUnit(const TokenCursor& tokens, size_t ahead) {
  return std::ranges::any_of(kIntervalUnits, [&](auto unit) { return tokens.At(unit, ahead); });
}

// INTERVAL is also a fine name for a column.
bool AtInterval(const TokenCursor& tokens) {
  if (!tokens.At("INTERVAL")) return false;
  const TokenKind next = tokens.Peek(1).kind;
  if (next == TokenKind::kString || next == TokenKind::kNumber || tokens.At("(", 1)) return true;
  const bool has_count = tokens.Peek(2).kind == TokenKind::kNumber || tokens.AtPlaceholder(2);
  return tokens.AtPlaceholder(1) || (tokens.At("-", 1) && has_count && AtIntervalUnit(tokens, 3));
}

std::string ExpectIntervalUnit(TokenCursor& tokens) {
  tokens.AllowSuggesting(kIntervalUnits);
  if (!tokens.AtAny(kIntervalUnits)) tokens.FailExpected("a unit such as DAY");
  return Unquote(tokens.Take());
}

Expression ParseInterval(TokenCursor& tokens) {
  const TokenCursor::Nesting nesting(tokens, 1);
  const size_t position = tokens.Take().position;
  if (tokens.Peek().kind == TokenKind::kString ||
      (tokens.AtPlaceholder() && !AtIntervalUnit(tokens, 1))) {
    const size_t text_position = tokens.position();
    std::string text = tokens.ExpectString("a string such as '3 days', or a unit after the count");
    if (std::ranges::none_of(text, IsAsciiLetter)) text += " " + ExpectIntervalUnit(tokens);
    return MakeNode(Interval{}, position, IntervalParts(text, text_position));
  }
  const bool is_negated = tokens.AtPlaceholder(1) && tokens.Skip("-");
  Expression count = ParseOperand(tokens);
  if (is_negated) count = MakeNode(Call{"-"}, position, Operands(std::move(count)));
  Expression unit = MakeNode(Literal{Value::Varchar(ExpectIntervalUnit(tokens))}, position);
  return MakeNode(Interval{}, position, Operands(std::move(unit), std::move(count)));
}

}  // namespace

std::optional<Expression> AcceptLiteral(TokenCursor& tokens) {
  if (AtInterval(tokens)) return ParseInterval(tokens);
  const size_t position = tokens.position();
  std::optional<Value> value = AcceptValue(tokens);
  if (!value) return std::nullopt;
  return MakeNode(Literal{*std::move(value)}, position);
}

}  // namespace drumlin::syntax
