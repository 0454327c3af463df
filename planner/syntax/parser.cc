#include "planner/syntax/parser.h"

#include <algorithm>

#include "core/error.h"
#include "planner/syntax/statement_grammar.h"

namespace drumlin::syntax {
namespace {

constexpr std::string_view kUnsupportedStatements[] = {"CALL",   "COMMENT",   "COPY", "GRANT",
                                                       "REVOKE", "SAVEPOINT", "SET"};

Statement ParseBegin(TokenCursor& tokens) {
  if (!tokens.Accept("TRANSACTION")) tokens.Skip("WORK");
  if (tokens.At("NAME")) tokens.FailUnsupported("a transaction's NAME");
  return TransactionControl::kBegin;
}

Statement ParseStart(TokenCursor& tokens) {
  if (!tokens.At("TRANSACTION")) tokens.Expect("TRANSACTION");
  return ParseBegin(tokens);
}

template <TransactionControl kControl>
Statement ParseTransactionEnd(TokenCursor& tokens) {
  if (!tokens.Skip("WORK")) tokens.Skip("TRANSACTION");
  if (tokens.At("TO")) tokens.FailUnsupported("a savepoint");
  return kControl;
}

Statement ParseAlter(TokenCursor& tokens) {
  if (tokens.Accept("TABLE")) return ParseAlterTable(tokens);
  if (tokens.Accept("WAREHOUSE")) return ParseAlterWarehouse(tokens);
  if (std::optional<Statement> group = AcceptAlterGroup(tokens)) return *group;
  RefuseObject(tokens, "ALTER");
  tokens.Expect("SESSION");
  if (tokens.Accept("SET")) {
    AlterSession alter{{ParseSetting(tokens)}};
    while (tokens.Accept(",") || tokens.AtName()) alter.settings.push_back(ParseSetting(tokens));
    return alter;
  }
  tokens.Expect("UNSET");
  return AlterSession{ParseList(tokens, ParseSettingName)};
}

bool AtStatementKeyword(const TokenCursor& tokens);

Statement ParseExplain(TokenCursor& tokens) {
  Explain explain;
  explain.analyze = tokens.Accept("ANALYZE");
  if (!explain.analyze) {
    if (tokens.Accept("UPDATE")) return ExplainChange{std::get<Update>(ParseUpdate(tokens))};
    if (tokens.Accept("DELETE")) return ExplainChange{std::get<Delete>(ParseDelete(tokens))};
    if (tokens.Accept("MERGE")) return ExplainChange{std::get<Merge>(ParseMerge(tokens))};
  }
  if (AtStatementKeyword(tokens)) {
    tokens.FailUnsupported(explain.analyze
                               ? "EXPLAIN ANALYZE of anything but a query"
                               : "EXPLAIN of anything but a query, UPDATE, DELETE or MERGE");
  }
  explain.query = ParseQuery(tokens);
  return explain;
}

struct StatementRule {
  std::string_view keyword;
  Statement (*parse)(TokenCursor& tokens);  // What follows the keyword.
};

constexpr StatementRule kStatements[] = {
    {"INSERT", ParseInsert},
    {"UPDATE", ParseUpdate},
    {"DELETE", ParseDelete},
    {"MERGE", ParseMerge},
    {"TRUNCATE", ParseTruncate},
    {"BEGIN", ParseBegin},
    {"START", ParseStart},
    {"COMMIT", ParseTransactionEnd<TransactionControl::kCommit>},
    {"ROLLBACK", ParseTransactionEnd<TransactionControl::kRollback>},
    {"CREATE", ParseCreate},
    {"ALTER", ParseAlter},
    {"DROP", ParseDrop},
    {"UNDROP", ParseUndrop},
    {"USE", ParseUse},
    {"SHOW", ParseShow},
    {"DESCRIBE", ParseDescribe},
    {"DESC", ParseDescribe},
    {"EXPLAIN", ParseExplain},
};

bool AtStatementKeyword(const TokenCursor& tokens) {
  return tokens.AtAny(kUnsupportedStatements) ||
         std::ranges::any_of(kStatements,
                             [&](const StatementRule& rule) { return tokens.At(rule.keyword); });
}

Statement ParseAnyStatement(TokenCursor& tokens) {
  if (tokens.AtAny(kUnsupportedStatements)) tokens.FailUnsupported(tokens.Peek().text);
  if (AtQuery(tokens)) return ParseQuery(tokens);
  tokens.Accept("SELECT");
  tokens.Accept("WITH");
  for (const StatementRule& rule : kStatements) {
    if (tokens.Accept(rule.keyword)) return rule.parse(tokens);
  }
  tokens.FailExpected();
}

}  // namespace

Setting ParseSettingName(TokenCursor& tokens) {
  return {tokens.ExpectName("the name of a setting")};
}

Setting ParseSetting(TokenCursor& tokens) {
  Setting setting = ParseSettingName(tokens);
  tokens.Expect("=");
  setting.value_position = tokens.position();
  const std::optional<Expression> literal =
      tokens.At("NULL") ? std::nullopt : AcceptLiteral(tokens);
  if (literal && std::holds_alternative<Literal>(literal->node)) {
    setting.value = std::get<Literal>(literal->node).value;
    if (setting.value->is_null()) {
      FailAt(setting.value_position, ErrorKind::kBinding,
             "expected a value, but the parameter is NULL");
    }
  } else if (!literal && tokens.Peek().kind == TokenKind::kWord) {
    setting.value = Value::Varchar(Unquote(tokens.Take()));
  } else {
    tokens.FailExpected("a value");
  }
  return setting;
}

Statement ParseStatement(std::string_view sql, const Parameters& parameters) {
  TokenCursor tokens(sql, parameters);
  Statement statement = ParseAnyStatement(tokens);
  if (!tokens.At(";")) tokens.ExpectEnd();
  while (tokens.At(";")) tokens.Take();
  if (tokens.Peek().kind != TokenKind::kEnd) {
    FailAt(tokens.position(), ErrorKind::kSyntax, "expected one statement, but a second follows");
  }
  tokens.RequireParametersUsed();
  return statement;
}

Expression ParseExpression(std::string_view text, const Parameters& parameters) {
  TokenCursor tokens(text, parameters);
  Expression expression = ParseExpression(tokens);
  if (tokens.Peek().kind != TokenKind::kEnd) tokens.FailExpected("the end of the expression");
  tokens.RequireParametersUsed();
  return expression;
}

TableName ParseTableName(std::string_view text) {
  TokenCursor tokens(text);
  TableName name = ParseTableName(tokens);
  tokens.ExpectEnd();
  return name;
}

Type ParseType(std::string_view text) {
  TokenCursor tokens(text);
  const Type type = ParseTypeName(tokens);
  tokens.ExpectEnd();
  return type;
}

}  // namespace drumlin::syntax
