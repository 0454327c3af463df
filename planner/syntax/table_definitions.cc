// What CREATE TABLE and ALTER TABLE share: the definitions of columns, and a table's properties.
#include "core/error.h"
#include "planner/syntax/key.h"
#include "planner/syntax/statement_grammar.h"

namespace drumlin::syntax {
namespace {

constexpr uint64_t kMaxDays = 90;

constexpr UnsupportedSyntax kUnsupportedColumnOptions[] = {
    {"AUTOINCREMENT", "AUTOINCREMENT"},
    {"CHECK", "a CHECK constraint"},
    {"COLLATE", "COLLATE"},
    {"COMMENT", "a column's COMMENT"},
    {"CONSTRAINT", "a named constraint"},
    {"DEFAULT", "a column's DEFAULT"},
    {"FOREIGN", "a foreign key"},
    {"IDENTITY", "IDENTITY"},
    {"PRIMARY", "a primary key"},
    {"REFERENCES", "a foreign key"},
    {"UNIQUE", "a UNIQUE constraint"},
};

constexpr UnsupportedSyntax kUnsupportedTableOptions[] = {
    {"COMMENT", "a table's COMMENT"},
    {"COPY", "COPY GRANTS"},
};

constexpr std::string_view kCompressions[] = {"AUTO", "NONE", "LZ4", "ZSTD"};

constexpr std::pair<std::string_view, TableProperty> kProperties[] = {
    {"PARTITION_ROWS", TableProperty::kPartitionRows},
    {"COMPRESSION", TableProperty::kCompression},
    {"DATA_RETENTION_TIME_IN_DAYS", TableProperty::kRetentionDays},
    {"MAX_DATA_EXTENSION_TIME_IN_DAYS", TableProperty::kMaxExtensionDays},
};

uint64_t ParsePartitionRows(TokenCursor& tokens) {
  const size_t position = tokens.position();
  const uint64_t rows = tokens.ExpectCount("a number of rows");
  if (rows == 0) FailAt(position, ErrorKind::kSyntax, "PARTITION_ROWS must be at least 1");
  return rows;
}

Name ParseCompression(TokenCursor& tokens) {
  const Token token = tokens.Peek();
  const bool is_string = token.kind == TokenKind::kString || tokens.AtPlaceholder();
  const std::string quoted = is_string ? tokens.ExpectString("the name of a compression") : "";
  for (const std::string_view name : kCompressions) {
    const bool is_quoted = Token{TokenKind::kWord, quoted, token.position}.Is(name);
    if (is_string ? is_quoted : tokens.Accept(name)) return {std::string(name), token.position};
  }
  if (!is_string) tokens.FailExpected();
  FailAt(token.position, ErrorKind::kSyntax,
         "expected AUTO, NONE, LZ4 or ZSTD, but found the string '{}'", quoted);
}

Days ParseDays(TokenCursor& tokens, std::string_view property) {
  const size_t position = tokens.position();
  const bool is_negative = tokens.Skip("-");
  const uint64_t days = tokens.ExpectCount("a number of days");
  if (is_negative || days > kMaxDays) {
    FailAt(position, ErrorKind::kSyntax, "{} must be from 0 to {}", property, kMaxDays);
  }
  return {static_cast<int>(days), position};
}

std::optional<TableProperty> AcceptPropertyName(TokenCursor& tokens) {
  tokens.Refuse(kUnsupportedTableOptions);
  for (const auto& [keyword, property] : kProperties) {
    if (tokens.Accept(keyword)) return property;
  }
  return std::nullopt;
}

// Returns whether it had a value already.
bool ParseValue(TokenCursor& tokens, TableProperty property, std::string_view name,
                TableProperties& properties) {
  switch (property) {
    case TableProperty::kPartitionRows:
      return std::exchange(properties.partition_rows, ParsePartitionRows(tokens)).has_value();
    case TableProperty::kCompression:
      return std::exchange(properties.compression, ParseCompression(tokens)).has_value();
    case TableProperty::kRetentionDays:
      return std::exchange(properties.retention_days, ParseDays(tokens, name)).has_value();
    case TableProperty::kMaxExtensionDays:
      return std::exchange(properties.max_extension_days, ParseDays(tokens, name)).has_value();
  }
  return false;
}

// Every table tracks its changes, so scripts that turn that on run unchanged.
bool SkipChangeTracking(TokenCursor& tokens) {
  if (!tokens.Skip("CHANGE_TRACKING")) return false;
  tokens.Expect("=");
  if (tokens.At("FALSE")) tokens.FailUnsupported("turning CHANGE_TRACKING off");
  tokens.Expect("TRUE");
  return true;
}

bool AcceptProperty(TokenCursor& tokens, TableProperties& properties) {
  if (SkipChangeTracking(tokens)) return true;
  const Token name = tokens.Peek();
  const std::optional<TableProperty> property = AcceptPropertyName(tokens);
  if (!property) return false;
  tokens.Expect("=");
  if (ParseValue(tokens, *property, name.text, properties)) {
    FailAt(name.position, ErrorKind::kSyntax, "{} is given twice", name.text);
  }
  return true;
}

}  // namespace

ColumnDefinition ParseColumnDefinition(TokenCursor& tokens) {
  // A table's constraint stands where a column would.
  if (tokens.At("KEY", 1) || tokens.At("(", 1) || tokens.At("CONSTRAINT")) {
    tokens.Refuse(kUnsupportedColumnOptions);
  }
  ColumnDefinition column{tokens.ExpectName("a column name")};
  if (tokens.At(",") || tokens.At(")")) return column;
  column.type = ParseTypeName(tokens);
  column.not_null = tokens.Accept("NOT NULL");
  if (!column.not_null) tokens.Skip("NULL");
  tokens.Refuse(kUnsupportedColumnOptions);
  return column;
}

void RequireTypes(std::span<const ColumnDefinition> columns) {
  for (const ColumnDefinition& column : columns) {
    if (!column.type) {
      FailAt(column.name.position, ErrorKind::kSyntax, "column \"{}\" needs a type",
             column.name.text);
    }
  }
}

bool AcceptTableProperties(TokenCursor& tokens, TableProperties& properties) {
  if (!AcceptProperty(tokens, properties)) return false;
  while (true) {
    const bool after_comma = tokens.Skip(",");
    if (AcceptProperty(tokens, properties)) continue;
    if (after_comma && !tokens.At("CLUSTER")) tokens.FailExpected();
    return true;
  }
}

TableProperty ParseTablePropertyName(TokenCursor& tokens) {
  const std::optional<TableProperty> property = AcceptPropertyName(tokens);
  if (!property) tokens.FailExpected();
  return *property;
}

std::optional<KeyText> AcceptClusterBy(TokenCursor& tokens) {
  if (!tokens.Accept("CLUSTER BY")) return std::nullopt;
  const size_t first = tokens.index();
  const size_t position = tokens.position();
  if (tokens.At("LINEAR") || IsCurveName(tokens.Peek().text)) tokens.Take();
  tokens.Expect("(");
  ParseKeyTerms(tokens);
  tokens.Expect(")");
  return KeyText{tokens.SourceFrom(first), position};
}

}  // namespace drumlin::syntax
