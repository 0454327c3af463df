// CREATE, ALTER and DROP of replication groups and failover groups.
#include "core/error.h"
#include "planner/syntax/statement_grammar.h"

namespace drumlin::syntax {
namespace {

Name ParseGroupName(TokenCursor& tokens) {
  Name name = tokens.ExpectName("a group name");
  if (tokens.At(".")) {
    FailAt(name.position, ErrorKind::kSyntax,
           "a group name has one part, as groups belong to no database or schema");
  }
  return name;
}

// A comma may also lead to the next property.
bool AcceptListComma(TokenCursor& tokens) { return !tokens.At("=", 2) && tokens.Accept(","); }

std::vector<Name> ParseDatabases(TokenCursor& tokens) {
  std::vector<Name> names;
  do {
    names.push_back(tokens.ExpectName("a database name"));
  } while (AcceptListComma(tokens));
  return names;
}

Name ParseQuoted(TokenCursor& tokens, std::string_view what) {
  const size_t position = tokens.position();
  return {tokens.ExpectString(what), position};
}

// Takes the name and its equals sign.
bool AcceptProperty(TokenCursor& tokens, std::string_view name, bool is_given) {
  const size_t position = tokens.position();
  if (!tokens.Accept(name)) return false;
  if (is_given) FailAt(position, ErrorKind::kSyntax, "{} is given twice", name);
  tokens.Expect("=");
  return true;
}

bool AcceptOneProperty(TokenCursor& tokens, GroupProperties& properties) {
  const bool has_target = properties.target.has_value();
  if (AcceptProperty(tokens, "ALLOWED_DATABASES", !properties.databases.empty())) {
    properties.databases = ParseDatabases(tokens);
  } else if (AcceptProperty(tokens, "TARGET", has_target) ||
             AcceptProperty(tokens, "ALLOWED_ACCOUNTS", has_target)) {
    properties.target = ParseQuoted(tokens, "the target's folder in quotes");
    if (AcceptListComma(tokens)) tokens.FailUnsupported("more than one target in a group");
  } else if (AcceptProperty(tokens, "REPLICATION_SCHEDULE", properties.schedule.has_value())) {
    properties.schedule = ParseQuoted(tokens, "a schedule in quotes, such as '10 MINUTE'");
  } else if (AcceptProperty(tokens, "OBJECT_TYPES", false)) {
    if (!tokens.Skip("DATABASES") || AcceptListComma(tokens)) {
      tokens.FailUnsupported("replication of anything but DATABASES");
    }
  } else {
    return false;
  }
  return true;
}

// One or more, with or without commas.
GroupProperties ParseProperties(TokenCursor& tokens) {
  GroupProperties properties;
  do {
    if (!AcceptOneProperty(tokens, properties)) tokens.FailExpected();
  } while (tokens.Skip(",") || tokens.AtName());
  return properties;
}

AlterGroup::Action ParseAction(TokenCursor& tokens, AlterGroup& alter) {
  using enum AlterGroup::Action;
  if (tokens.Accept("REFRESH")) return kRefresh;
  if (tokens.Accept("SUSPEND")) return kSuspend;
  if (tokens.Accept("RESUME")) return kResume;
  if (tokens.Accept("PRIMARY")) return kPrimary;
  if (tokens.Accept("UNSET REPLICATION_SCHEDULE")) return kUnsetSchedule;
  if (tokens.Accept("RENAME TO")) {
    alter.new_name = ParseGroupName(tokens);
    return kRename;
  }
  if (tokens.Accept("SET")) {
    alter.properties = ParseProperties(tokens);
    return kSet;
  }
  const bool adds = tokens.Accept("ADD");
  if (!adds) tokens.Expect("REMOVE");
  alter.properties.databases = ParseDatabases(tokens);
  tokens.Expect(adds ? "TO ALLOWED_DATABASES" : "FROM ALLOWED_DATABASES");
  return adds ? kAddDatabases : kRemoveDatabases;
}

}  // namespace

std::optional<GroupKind> AcceptGroupKind(TokenCursor& tokens, std::string_view noun) {
  const bool is_failover = tokens.Accept("FAILOVER");
  if (!is_failover && !tokens.Accept("REPLICATION")) return std::nullopt;
  tokens.Expect(noun);
  return is_failover ? GroupKind::kFailover : GroupKind::kReplication;
}

std::optional<Statement> AcceptCreateGroup(TokenCursor& tokens, bool or_replace) {
  const std::optional<GroupKind> kind = AcceptGroupKind(tokens);
  if (!kind) return std::nullopt;
  CreateGroup create{.kind = *kind,
                     .or_replace = or_replace,
                     .if_not_exists = AcceptIfNotExists(tokens, or_replace)};
  create.name = ParseGroupName(tokens);
  if (tokens.At("AS")) {
    FailAt(tokens.position(), ErrorKind::kUnsupported,
           "AS REPLICA OF is not needed: the group's first refresh makes it in its target");
  }
  create.properties = ParseProperties(tokens);
  if (create.properties.databases.empty() || !create.properties.target) {
    FailAt(tokens.position(), ErrorKind::kSyntax, "a group needs {}",
           create.properties.target ? "ALLOWED_DATABASES = name, ..." : "TARGET = 'folder'");
  }
  return GroupStatement(std::move(create));
}

std::optional<Statement> AcceptAlterGroup(TokenCursor& tokens) {
  const std::optional<GroupKind> kind = AcceptGroupKind(tokens);
  if (!kind) return std::nullopt;
  AlterGroup alter{.kind = *kind, .if_exists = tokens.Accept("IF EXISTS")};
  alter.name = ParseGroupName(tokens);
  alter.action = ParseAction(tokens, alter);
  return GroupStatement(std::move(alter));
}

std::optional<Statement> AcceptDropGroup(TokenCursor& tokens) {
  const std::optional<GroupKind> kind = AcceptGroupKind(tokens);
  if (!kind) return std::nullopt;
  const bool if_exists = tokens.Accept("IF EXISTS");
  return GroupStatement(DropGroup{*kind, ParseGroupName(tokens), if_exists});
}

}  // namespace drumlin::syntax
