// The names of types, with their synonyms and parameters.
#include <algorithm>

#include "core/error.h"
#include "core/names.h"
#include "planner/syntax/grammar.h"

namespace drumlin::syntax {
namespace {

struct TypeName {
  std::string_view name;
  Type type;  // Without parameters.
};

constexpr Type kWholeNumber = Type::Decimal(kMaxDecimalDigits, 0);

constexpr TypeName kTypeNames[] = {
    {"BOOLEAN", Type::Boolean()},
    {"BOOL", Type::Boolean()},
    {"TINYINT", Type::TinyInt()},
    {"BYTEINT", Type::TinyInt()},
    {"SMALLINT", Type::SmallInt()},
    {"INT2", Type::SmallInt()},
    {"INTEGER", Type::Integer()},
    {"INT", Type::Integer()},
    {"INT4", Type::Integer()},
    {"BIGINT", Type::BigInt()},
    {"INT8", Type::BigInt()},
    {"DECIMAL", kWholeNumber},
    {"DEC", kWholeNumber},
    {"NUMERIC", kWholeNumber},
    {"NUMBER", kWholeNumber},
    {"FLOAT", Type::Float()},
    {"FLOAT4", Type::Float()},
    {"REAL", Type::Float()},
    {"DOUBLE", Type::Double()},
    {"FLOAT8", Type::Double()},
    {"DATE", Type::Date()},
    {"TIME", Type::Time()},
    {"TIMESTAMP", Type::Timestamp()},
    {"TIMESTAMP_NTZ", Type::Timestamp()},
    {"TIMESTAMPNTZ", Type::Timestamp()},
    {"DATETIME", Type::Timestamp()},
    {"TIMESTAMP_TZ", Type::TimestampTz()},
    {"TIMESTAMPTZ", Type::TimestampTz()},
    {"TIMESTAMP_LTZ", Type::TimestampTz()},
    {"TIMESTAMPLTZ", Type::TimestampTz()},
    {"VARCHAR", Type::Varchar()},
    {"VARCHAR2", Type::Varchar()},
    {"NVARCHAR", Type::Varchar()},
    {"NVARCHAR2", Type::Varchar()},
    {"STRING", Type::Varchar()},
    {"TEXT", Type::Varchar()},
    {"CHAR", Type::Varchar()},
    {"CHARACTER", Type::Varchar()},
    {"NCHAR", Type::Varchar()},
    {"BINARY", Type::Binary()},
    {"VARBINARY", Type::Binary()},
    {"BLOB", Type::Binary()},
    {"BYTEA", Type::Binary()},
};

constexpr std::string_view kUnsupportedTypes[] = {
    "ARRAY", "GEOGRAPHY", "GEOMETRY", "INTERVAL", "JSON", "MAP", "OBJECT", "VARIANT", "VECTOR"};

const TypeName* FindTypeName(const Token& token) {
  const auto* found =
      std::ranges::find_if(kTypeNames, [&](const TypeName& type) { return token.Is(type.name); });
  return found == std::end(kTypeNames) ? nullptr : found;
}

[[noreturn]] void FailUnknownType(const TokenCursor& tokens) {
  const std::string written(tokens.Peek().text);
  if (tokens.AtAny(kUnsupportedTypes)) tokens.FailUnsupported("the type " + written);
  if (tokens.Peek().kind != TokenKind::kWord || !tokens.AtName()) tokens.FailExpected("a type");
  std::vector<std::string> names;
  for (const TypeName& type : kTypeNames) names.emplace_back(type.name);
  FailAt(tokens.position(), ErrorKind::kSyntax, "unknown type \"{}\"{}", written,
         SuggestName(written, names));
}

int ParseParameter(TokenCursor& tokens, std::string_view what, int min, int max) {
  const size_t position = tokens.position();
  const uint64_t value = tokens.ExpectCount(what);
  if (std::cmp_less(value, min) || std::cmp_greater(value, max)) {
    FailAt(position, ErrorKind::kSyntax, "expected {} from {} to {}, but found {}", what, min, max,
           value);
  }
  return static_cast<int>(value);
}

// Within the brackets.
Type ParseParameters(TokenCursor& tokens, Type type) {
  if (type.id == TypeId::kDecimal) {
    const int precision = ParseParameter(tokens, "a precision", 1, kMaxDecimalDigits);
    return Type::Decimal(precision,
                         tokens.Accept(",") ? ParseParameter(tokens, "a scale", 0, precision) : 0);
  }
  if (type.IsString()) {
    tokens.ExpectCount("a length");
  } else if (ParseParameter(tokens, "a precision", 0, kNanoseconds) > kMicroseconds) {
    type.scale = kNanoseconds;
  }
  return type;
}

bool HasClock(Type type) { return type.id == TypeId::kTime || type.IsTimestamp(); }

}  // namespace

Type ParseTypeName(TokenCursor& tokens) {
  const TypeName* name = FindTypeName(tokens.Peek());
  if (name == nullptr) FailUnknownType(tokens);
  tokens.Take();
  Type type = name->type;
  if (type == Type::Double()) tokens.Skip("PRECISION");
  if (type == Type::Varchar()) tokens.Skip("VARYING");
  if (tokens.At("(")) {
    if (type.id != TypeId::kDecimal && !type.IsString() && !HasClock(type)) {
      FailAt(tokens.position(), ErrorKind::kSyntax, "the type {} takes no parameters", name->name);
    }
    tokens.Take();
    type = ParseParameters(tokens, type);
    tokens.Expect(")");
  }
  if (HasClock(type) && tokens.Skip("WITHOUT")) {
    tokens.Expect("TIME ZONE");
  } else if (type.id == TypeId::kTimestamp && tokens.Skip("WITH")) {
    tokens.Accept("LOCAL");
    tokens.Expect("TIME ZONE");
    type.id = TypeId::kTimestampTz;
  }
  return type;
}

std::optional<Type> AcceptTypeOfLiteral(TokenCursor& tokens) {
  const bool has_zone = (tokens.At("WITH", 1) || tokens.At("WITHOUT", 1)) &&
                        (tokens.At("TIME", 2) || tokens.At("LOCAL", 2));
  const bool has_text = tokens.Peek(1).kind == TokenKind::kString || tokens.AtPlaceholder(1);
  if (!has_text && !has_zone) return std::nullopt;
  const TypeName* name = FindTypeName(tokens.Peek());
  if (name == nullptr || !(name->type == Type::Date() || HasClock(name->type))) return std::nullopt;
  return ParseTypeName(tokens);
}

}  // namespace drumlin::syntax
