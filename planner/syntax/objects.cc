// The kinds of object and their names, and DROP, UNDROP, USE, SHOW and DESCRIBE.
#include <algorithm>

#include "core/error.h"
#include "planner/syntax/statement_grammar.h"

namespace drumlin::syntax {
namespace {

using enum ObjectKind;

struct ObjectSpelling {
  ObjectKind kind;
  std::string_view keyword;
  std::string_view plural;
  std::string_view expectation;
  std::string_view full_name;
};

constexpr ObjectSpelling kObjects[] = {
    {kTable, "TABLE", "TABLES", "a table name", "database.schema.table"},
    {kView, "VIEW", "VIEWS", "a view name", "database.schema.view"},
    {kStream, "STREAM", "STREAMS", "a stream name", "database.schema.stream"},
    {kSchema, "SCHEMA", "SCHEMAS", "a schema name", "database.schema"},
    {kDatabase, "DATABASE", "DATABASES", "a database name", "database"},
};

// What else CREATE, DROP, ALTER, SHOW and DESCRIBE work on in Snowflake.
constexpr std::string_view kUnsupportedObjects[] = {
    "COLUMNS",      "DYNAMIC",    "EXTERNAL",  "FUNCTION", "FUNCTIONS", "INDEX",
    "MATERIALIZED", "PARAMETERS", "PROCEDURE", "ROLE",     "SECURE",    "SEQUENCE",
    "STAGE",        "TASK",       "TASKS",     "USER",     "WAREHOUSE", "WAREHOUSES"};

const ObjectSpelling& SpellingOf(ObjectKind kind) {
  return *std::ranges::find(kObjects, kind, &ObjectSpelling::kind);
}

// Whether a word that may be a keyword has a name after it, and so is not itself the name.
bool AtKeywordBeforeName(const TokenCursor& tokens) {
  const TokenKind next = tokens.Peek(1).kind;
  return tokens.Peek().kind == TokenKind::kWord &&
         (next == TokenKind::kWord || next == TokenKind::kQuotedName);
}

bool AtStatementEnd(const TokenCursor& tokens) {
  return tokens.At(";") || tokens.Peek().kind == TokenKind::kEnd;
}

ObjectKind ParsePlural(TokenCursor& tokens) {
  for (const ObjectSpelling& object : kObjects) {
    if (tokens.Accept(object.plural)) return object.kind;
  }
  RefuseObject(tokens, "SHOW");
  tokens.FailExpected();
}

std::optional<std::string> AcceptLike(TokenCursor& tokens) {
  if (!tokens.Accept("LIKE")) return std::nullopt;
  return tokens.ExpectString("a pattern in quotes");
}

void ParseScope(TokenCursor& tokens, Show& show) {
  if (!tokens.At(".", 1) && tokens.Accept("ACCOUNT")) {
    show.scope = Show::Scope::kAccount;
    return;
  }
  const bool says_database = tokens.Accept("DATABASE");
  const bool says_schema = !says_database && show.kind != kSchema && tokens.Accept("SCHEMA");
  const bool is_database = says_database || show.kind == kSchema;
  show.scope = is_database ? Show::Scope::kDatabase : Show::Scope::kSchema;
  if ((says_database || says_schema) && AtStatementEnd(tokens)) return;
  show.scope_name = ParseObjectName(tokens, is_database ? kDatabase : kSchema);
}

}  // namespace

void RefuseObject(const TokenCursor& tokens, std::string_view verb) {
  const auto is_next = [&](const ObjectSpelling& object) { return tokens.At(object.keyword); };
  if (tokens.AtAny(kUnsupportedObjects) || std::ranges::any_of(kObjects, is_next)) {
    tokens.FailUnsupported(std::string(verb) + " " + std::string(tokens.Peek().text));
  }
}

ObjectKind ParseObjectKind(TokenCursor& tokens, std::string_view verb,
                           std::span<const ObjectKind> kinds) {
  for (const ObjectKind kind : kinds) {
    if (tokens.Accept(SpellingOf(kind).keyword)) return kind;
  }
  RefuseObject(tokens, verb);
  tokens.FailExpected();
}

TableName ParseObjectName(TokenCursor& tokens, ObjectKind kind) {
  const ObjectSpelling& object = SpellingOf(kind);
  const Name first = tokens.ExpectName(object.expectation);
  TableName name{{first.text}, first.position};
  while (tokens.Skip(".")) name.parts.push_back(tokens.ExpectNamePart().text);
  constexpr std::string_view kPartCounts[] = {"one part", "at most two parts",
                                              "at most three parts"};
  const auto dots = static_cast<size_t>(std::ranges::count(object.full_name, '.'));
  if (name.parts.size() > dots + 1) {
    FailAt(name.position, ErrorKind::kSyntax, "{} has {}: {}", object.expectation,
           kPartCounts[dots], object.full_name);
  }
  return name;
}

Statement ParseDrop(TokenCursor& tokens) {
  if (tokens.Accept("WAREHOUSE")) return ParseDropWarehouse(tokens);
  if (std::optional<Statement> group = AcceptDropGroup(tokens)) return *group;
  constexpr ObjectKind kKinds[] = {kTable, kView, kStream, kSchema, kDatabase};
  Drop drop{ParseObjectKind(tokens, "DROP", kKinds)};
  drop.if_exists = tokens.Accept("IF EXISTS");
  drop.name = ParseObjectName(tokens, drop.kind);
  drop.restrict = !tokens.Skip("CASCADE") && tokens.Skip("RESTRICT");
  return drop;
}

Statement ParseUndrop(TokenCursor& tokens) {
  constexpr ObjectKind kKinds[] = {kTable, kSchema, kDatabase};
  const ObjectKind kind = ParseObjectKind(tokens, "UNDROP", kKinds);
  return Undrop{kind, ParseObjectName(tokens, kind)};
}

Statement ParseUse(TokenCursor& tokens) {
  if (AtKeywordBeforeName(tokens) && tokens.Accept("WAREHOUSE")) return ParseUseWarehouse(tokens);
  constexpr ObjectKind kKinds[] = {kDatabase, kSchema};
  ObjectKind kind = tokens.At(".", 1) ? kSchema : kDatabase;
  if (tokens.At("DATABASE") || tokens.At("SCHEMA") || AtKeywordBeforeName(tokens)) {
    kind = ParseObjectKind(tokens, "USE", kKinds);
  }
  return Use{kind, ParseObjectName(tokens, kind)};
}

Statement ParseShow(TokenCursor& tokens) {
  if (tokens.Accept("WAREHOUSES")) return ShowWarehouses{AcceptLike(tokens)};
  if (const std::optional<GroupKind> kind = AcceptGroupKind(tokens, "GROUPS")) {
    return GroupStatement(ShowGroups{*kind, AcceptLike(tokens)});
  }
  Show show{ParsePlural(tokens)};
  show.history = show.kind != kView && show.kind != kStream && tokens.Accept("HISTORY");
  show.like = AcceptLike(tokens);
  if (show.kind != kDatabase && tokens.Accept("IN")) ParseScope(tokens, show);
  return show;
}

Statement ParseDescribe(TokenCursor& tokens) {
  if (AtQuery(tokens)) tokens.FailUnsupported("DESCRIBE of a query");
  constexpr ObjectKind kKinds[] = {kTable, kView, kStream};
  const bool has_keyword = tokens.At("TABLE") || AtKeywordBeforeName(tokens);
  const ObjectKind kind = has_keyword ? ParseObjectKind(tokens, "DESCRIBE", kKinds) : kTable;
  return Describe{kind, ParseObjectName(tokens, kind)};
}

}  // namespace drumlin::syntax
