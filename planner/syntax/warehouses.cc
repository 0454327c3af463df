// CREATE, ALTER, DROP, USE and SHOW of warehouses.
#include "core/error.h"
#include "planner/syntax/statement_grammar.h"

namespace drumlin::syntax {
namespace {

Name ParseWarehouseName(TokenCursor& tokens) {
  Name name = tokens.ExpectName("a warehouse name");
  if (tokens.At(".")) {
    FailAt(name.position, ErrorKind::kSyntax,
           "a warehouse name has one part, as warehouses belong to no database or schema");
  }
  return name;
}

Setting ParseProperty(TokenCursor& tokens) {
  if (tokens.At("=", 1) && tokens.At("-", 3)) {
    FailAt(tokens.Peek(2).position, ErrorKind::kSyntax,
           "a value with a hyphen needs single quotes, as in 'X-SMALL'");
  }
  if (!tokens.At("NULL", 2)) return ParseSetting(tokens);
  Setting property = ParseSettingName(tokens);
  tokens.Expect("=");
  property.value_position = tokens.Take().position;
  property.value = Value::Null(Type::Varchar());
  return property;
}

// One or more, with or without commas.
std::vector<Setting> ParseProperties(TokenCursor& tokens) {
  std::vector<Setting> properties = {ParseProperty(tokens)};
  while (tokens.Accept(",") || tokens.AtName()) properties.push_back(ParseProperty(tokens));
  return properties;
}

// Whether the name is left out. A warehouse may itself be called by the first word of an action.
bool AtAction(const TokenCursor& tokens) {
  const auto is_last = [&](size_t ahead) {
    return tokens.At(";", ahead + 1) || tokens.Peek(ahead + 1).kind == TokenKind::kEnd;
  };
  if (tokens.At("SUSPEND")) return is_last(0);
  if (tokens.At("RESUME")) return is_last(0) || tokens.At("IF", 1);
  if (tokens.At("RENAME")) return tokens.At("TO", 1);
  if (tokens.At("SET")) return tokens.At("=", 2);
  return tokens.At("UNSET") && (is_last(1) || tokens.At(",", 2));
}

AlterWarehouse::Action ParseAction(TokenCursor& tokens) {
  if (tokens.At("ABORT")) tokens.FailUnsupported("ABORT ALL QUERIES");
  if (tokens.Accept("SUSPEND")) return AlterWarehouse::Suspend{};
  if (tokens.Accept("RESUME")) return AlterWarehouse::Resume{tokens.Accept("IF SUSPENDED")};
  if (tokens.Accept("RENAME TO")) return AlterWarehouse::Rename{ParseWarehouseName(tokens)};
  if (tokens.Accept("SET")) return ParseProperties(tokens);
  tokens.Expect("UNSET");
  return ParseList(tokens, ParseSettingName);
}

}  // namespace

Statement ParseCreateWarehouse(TokenCursor& tokens, bool or_replace) {
  CreateWarehouse create{.or_replace = or_replace,
                         .if_not_exists = AcceptIfNotExists(tokens, or_replace)};
  create.name = ParseWarehouseName(tokens);
  if (tokens.Accept("WITH") || tokens.AtName()) create.properties = ParseProperties(tokens);
  return create;
}

Statement ParseAlterWarehouse(TokenCursor& tokens) {
  AlterWarehouse alter{.if_exists = tokens.Accept("IF EXISTS")};
  if (!AtAction(tokens)) alter.name = ParseWarehouseName(tokens);
  alter.action = ParseAction(tokens);
  return alter;
}

Statement ParseDropWarehouse(TokenCursor& tokens) {
  const bool if_exists = tokens.Accept("IF EXISTS");
  return DropWarehouse{ParseWarehouseName(tokens), if_exists};
}

Statement ParseUseWarehouse(TokenCursor& tokens) {
  return UseWarehouse{ParseWarehouseName(tokens)};
}

}  // namespace drumlin::syntax
