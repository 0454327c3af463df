// The rules for statements. Each takes its tokens from the cursor, or throws.
#pragma once

#include <span>
#include <string_view>

#include "planner/syntax/grammar.h"
#include "planner/syntax/statement.h"

namespace drumlin::syntax {

// Each takes what follows the statement's first keyword.
Statement ParseInsert(TokenCursor& tokens);
Statement ParseUpdate(TokenCursor& tokens);
Statement ParseDelete(TokenCursor& tokens);
Statement ParseTruncate(TokenCursor& tokens);
Statement ParseMerge(TokenCursor& tokens);
Statement ParseCreate(TokenCursor& tokens);
Statement ParseDrop(TokenCursor& tokens);
Statement ParseUndrop(TokenCursor& tokens);
Statement ParseUse(TokenCursor& tokens);
Statement ParseShow(TokenCursor& tokens);
Statement ParseDescribe(TokenCursor& tokens);
// What follows ALTER TABLE.
Statement ParseAlterTable(TokenCursor& tokens);
// Each takes what follows WAREHOUSE.
Statement ParseCreateWarehouse(TokenCursor& tokens, bool or_replace);
Statement ParseAlterWarehouse(TokenCursor& tokens);
Statement ParseDropWarehouse(TokenCursor& tokens);
Statement ParseUseWarehouse(TokenCursor& tokens);
// Each is empty, and takes nothing, unless REPLICATION or FAILOVER comes next.
std::optional<Statement> AcceptCreateGroup(TokenCursor& tokens, bool or_replace);
std::optional<Statement> AcceptAlterGroup(TokenCursor& tokens);
std::optional<Statement> AcceptDropGroup(TokenCursor& tokens);
std::optional<GroupKind> AcceptGroupKind(TokenCursor& tokens, std::string_view noun = "GROUP");

// It is an error after OR REPLACE.
bool AcceptIfNotExists(TokenCursor& tokens, bool or_replace);
// NAME = value, and the name alone.
Setting ParseSetting(TokenCursor& tokens);
Setting ParseSettingName(TokenCursor& tokens);

// The keyword of one of `kinds`. Any other object is refused as "`verb` OBJECT".
ObjectKind ParseObjectKind(TokenCursor& tokens, std::string_view verb,
                           std::span<const ObjectKind> kinds);
TableName ParseObjectName(TokenCursor& tokens, ObjectKind kind);
// Fails if the keyword of any kind of object comes next.
void RefuseObject(const TokenCursor& tokens, std::string_view verb);

// Its type is optional.
ColumnDefinition ParseColumnDefinition(TokenCursor& tokens);
void RequireTypes(std::span<const ColumnDefinition> columns);
// Any number of NAME = value, with or without commas. Returns whether there was one.
bool AcceptTableProperties(TokenCursor& tokens, TableProperties& properties);
TableProperty ParseTablePropertyName(TokenCursor& tokens);
// CLUSTER BY and its key, or nothing if they do not come next.
std::optional<KeyText> AcceptClusterBy(TokenCursor& tokens);

}  // namespace drumlin::syntax
