// CREATE TABLE, VIEW, STREAM, SCHEMA and DATABASE.
#include "core/error.h"
#include "planner/syntax/statement_grammar.h"

namespace drumlin::syntax {
namespace {

constexpr ObjectKind kCreatable[] = {ObjectKind::kTable, ObjectKind::kView, ObjectKind::kStream,
                                     ObjectKind::kSchema, ObjectKind::kDatabase};
constexpr std::string_view kTemporaryWords[] = {"TEMPORARY", "TEMP", "VOLATILE"};

constexpr UnsupportedSyntax kUnsupportedNamespaceOptions[] = {
    {"COMMENT", "a COMMENT"},
    {"DATA_RETENTION_TIME_IN_DAYS", "DATA_RETENTION_TIME_IN_DAYS on anything but a table"},
    {"MAX_DATA_EXTENSION_TIME_IN_DAYS", "MAX_DATA_EXTENSION_TIME_IN_DAYS on anything but a table"},
};

constexpr UnsupportedSyntax kUnsupportedStreamOptions[] = {
    {"COMMENT", "a stream's COMMENT"},
    {"INSERT_ONLY", "INSERT_ONLY (for a table, use APPEND_ONLY)"},
};

// What every CREATE starts with.
struct Head {
  bool or_replace = false;
  Persistence persistence = Persistence::kPermanent;
  ObjectKind kind = ObjectKind::kTable;
  bool if_not_exists = false;
  TableName name;
};

Persistence AcceptPersistence(TokenCursor& tokens) {
  if (tokens.Accept("TRANSIENT")) return Persistence::kTransient;
  if (tokens.Skip("LOCAL") || tokens.Skip("GLOBAL")) {
    if (!tokens.AtAny(kTemporaryWords)) tokens.FailExpected("TEMPORARY");
  }
  if (!tokens.AtAny(kTemporaryWords)) return Persistence::kPermanent;
  tokens.Take();
  return Persistence::kTemporary;
}

bool CanBe(ObjectKind kind, Persistence persistence) {
  if (kind == ObjectKind::kTable || persistence == Persistence::kPermanent) return true;
  return persistence == Persistence::kTransient &&
         (kind == ObjectKind::kSchema || kind == ObjectKind::kDatabase);
}

Head ParseHead(TokenCursor& tokens, bool or_replace) {
  Head head{.or_replace = or_replace};
  const size_t first = tokens.index();
  const size_t start = tokens.position();
  head.persistence = AcceptPersistence(tokens);
  head.kind = ParseObjectKind(tokens, "CREATE", kCreatable);
  if (!CanBe(head.kind, head.persistence)) {
    FailAt(start, ErrorKind::kUnsupported, "CREATE {} is not supported", tokens.TextFrom(first));
  }
  head.if_not_exists = AcceptIfNotExists(tokens, or_replace);
  head.name = ParseObjectName(tokens, head.kind);
  return head;
}

std::optional<CloneSource> AcceptClone(TokenCursor& tokens, ObjectKind kind) {
  if (!tokens.Accept("CLONE")) return std::nullopt;
  return CloneSource{ParseObjectName(tokens, kind), AcceptTimePoint(tokens)};
}

// Properties, with any CLUSTER BY before, among or after them.
void AcceptTableClauses(TokenCursor& tokens, CreateTable& create) {
  AcceptTableProperties(tokens, create.properties);
  const size_t position = tokens.position();
  std::optional<KeyText> key = AcceptClusterBy(tokens);
  if (!key) return;
  if (create.cluster_by) FailAt(position, ErrorKind::kSyntax, "CLUSTER BY is given twice");
  create.cluster_by = std::move(key);
  const bool after_comma = tokens.Skip(",");
  const size_t next = tokens.index();
  AcceptTableClauses(tokens, create);
  if (after_comma && tokens.index() == next) tokens.FailExpected();
}

Statement ParseTable(TokenCursor& tokens, const Head& head) {
  CreateTable create{head.name, head.or_replace, head.if_not_exists, head.persistence};
  AcceptTableClauses(tokens, create);
  create.clone = AcceptClone(tokens, ObjectKind::kTable);
  if (!create.clone && tokens.Accept("LIKE")) create.like = ParseTableName(tokens);
  if (create.clone || create.like) {
    AcceptTableClauses(tokens, create);
    if (create.clone && create.cluster_by) {
      FailAt(create.cluster_by->position, ErrorKind::kUnsupported,
             "a clone has its source's clustering key; ALTER TABLE ... CLUSTER BY changes it");
    }
    return create;
  }
  if (tokens.Accept("(")) {
    create.columns = ParseList(tokens, ParseColumnDefinition);
    tokens.Expect(")");
    AcceptTableClauses(tokens, create);
  }
  if (tokens.Accept("AS")) {
    create.query = ParseQuery(tokens);
    return create;
  }
  if (create.columns.empty()) tokens.FailExpected();
  RequireTypes(create.columns);
  return create;
}

Statement ParseView(TokenCursor& tokens, const Head& head) {
  CreateView create{head.name, head.or_replace, head.if_not_exists, AcceptColumnNames(tokens)};
  if (tokens.At("COMMENT")) tokens.FailUnsupported("a view's COMMENT");
  tokens.Expect("AS");
  const TokenCursor::StoredText stored(tokens, "a view");
  const size_t first = tokens.index();
  create.query = ParseQuery(tokens);
  create.text = tokens.SourceFrom(first);
  return create;
}

// NAME = TRUE | FALSE
bool AcceptFlag(TokenCursor& tokens, std::string_view name, std::optional<bool>& flag) {
  const size_t position = tokens.position();
  if (!tokens.Accept(name)) return false;
  if (flag) FailAt(position, ErrorKind::kSyntax, "{} is given twice", name);
  tokens.Expect("=");
  flag = tokens.Accept("TRUE");
  if (!*flag) tokens.Expect("FALSE");
  return true;
}

Statement ParseStream(TokenCursor& tokens, const Head& head) {
  CreateStream create{head.name, head.or_replace, head.if_not_exists};
  create.is_clone = tokens.Accept("CLONE");
  if (create.is_clone) {
    create.source = ParseObjectName(tokens, ObjectKind::kStream);
    return create;
  }
  tokens.Expect("ON");
  constexpr ObjectKind kSources[] = {ObjectKind::kTable};
  create.source = ParseObjectName(tokens, ParseObjectKind(tokens, "a stream ON", kSources));
  create.point = AcceptTimePoint(tokens);
  std::optional<bool> append_only;
  std::optional<bool> show_initial_rows;
  while (AcceptFlag(tokens, "APPEND_ONLY", append_only) ||
         AcceptFlag(tokens, "SHOW_INITIAL_ROWS", show_initial_rows)) {
    tokens.Skip(",");
  }
  tokens.Refuse(kUnsupportedStreamOptions);
  create.append_only = append_only.value_or(false);
  create.show_initial_rows = show_initial_rows.value_or(false);
  return create;
}

Statement ParseNamespace(TokenCursor& tokens, const Head& head) {
  CreateNamespace create{.kind = head.kind,
                         .name = head.name,
                         .or_replace = head.or_replace,
                         .if_not_exists = head.if_not_exists,
                         .transient = head.persistence == Persistence::kTransient,
                         .clone = AcceptClone(tokens, head.kind)};
  tokens.Refuse(kUnsupportedNamespaceOptions);
  return create;
}

}  // namespace

bool AcceptIfNotExists(TokenCursor& tokens, bool or_replace) {
  const size_t position = tokens.position();
  const bool if_not_exists = tokens.Accept("IF NOT EXISTS");
  if (or_replace && if_not_exists) {
    FailAt(position, ErrorKind::kSyntax, "OR REPLACE and IF NOT EXISTS exclude each other");
  }
  return if_not_exists;
}

Statement ParseCreate(TokenCursor& tokens) {
  const bool or_replace = tokens.Accept("OR REPLACE");
  if (tokens.Accept("WAREHOUSE")) return ParseCreateWarehouse(tokens, or_replace);
  if (std::optional<Statement> group = AcceptCreateGroup(tokens, or_replace)) return *group;
  const Head head = ParseHead(tokens, or_replace);
  if (head.kind == ObjectKind::kTable) return ParseTable(tokens, head);
  if (head.kind == ObjectKind::kView) return ParseView(tokens, head);
  if (head.kind == ObjectKind::kStream) return ParseStream(tokens, head);
  return ParseNamespace(tokens, head);
}

}  // namespace drumlin::syntax
