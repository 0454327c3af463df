// SELECT, VALUES, set operations and WITH, with the clauses that order and limit them.
#include <algorithm>

#include "core/error.h"
#include "planner/syntax/grammar.h"

namespace drumlin::syntax {
namespace {

constexpr UnsupportedSyntax kUnsupportedAfterStar[] = {
    {"REPLACE", "* REPLACE"}, {"RENAME", "* RENAME"}, {"ILIKE", "* ILIKE"}};

constexpr UnsupportedSyntax kUnsupportedGroupings[] = {{"ROLLUP", "ROLLUP"}, {"CUBE", "CUBE"}};

constexpr std::string_view kSetOperatorWords[] = {"UNION", "EXCEPT", "MINUS", "INTERSECT"};
// What may follow a query in brackets, within a larger query.
constexpr std::string_view kQueryContinuations[] = {
    ")", "UNION", "EXCEPT", "MINUS", "INTERSECT", "ORDER", "LIMIT", "OFFSET", "FETCH"};

using QueryBody = decltype(Query::body);

QueryPtr WrapBody(QueryBody body, size_t position) {
  return std::make_shared<const Query>(Query{.body = std::move(body), .position = position});
}

Values ParseRows(TokenCursor& tokens) {
  return {ParseList(tokens, [](TokenCursor& cursor) {
    const size_t position = cursor.position();
    cursor.Expect("(");
    ValuesRow row{ParseExpressionList(cursor), position};
    cursor.Expect(")");
    return row;
  })};
}

bool AtStar(const TokenCursor& tokens) {
  size_t ahead = 0;
  while (ahead < 2 * kMaxTableNameParts && tokens.At(".", ahead + 1)) ahead += 2;
  return tokens.At("*", ahead);
}

Star ParseStar(TokenCursor& tokens) {
  Star star{.position = tokens.position()};
  while (!tokens.Skip("*")) {
    star.table.push_back(tokens.ExpectNamePart().text);
    tokens.Expect(".");
  }
  if (tokens.Accept("EXCLUDE")) {
    star.excluded = AcceptColumnNames(tokens);
    if (star.excluded.empty()) star.excluded.push_back(tokens.ExpectName("a column name"));
  }
  tokens.Refuse(kUnsupportedAfterStar);
  return star;
}

SelectItem ParseSelectItem(TokenCursor& tokens) {
  if (AtStar(tokens)) return ParseStar(tokens);
  const size_t first = tokens.index();
  SelectExpression item{ParseExpression(tokens)};
  item.text = tokens.TextFrom(first);
  item.alias = tokens.AcceptAlias();
  return item;
}

Expression ParseGroupKey(TokenCursor& tokens) {
  if (tokens.At("(", 1)) tokens.Refuse(kUnsupportedGroupings);
  if (tokens.At("GROUPING") && tokens.At("SETS", 1)) tokens.FailUnsupported("GROUPING SETS");
  return ParseExpression(tokens);
}

Select ParseSelect(TokenCursor& tokens) {
  Select select;
  select.distinct = tokens.Skip("DISTINCT");
  if (select.distinct && tokens.At("ON")) tokens.FailUnsupported("DISTINCT ON");
  if (!select.distinct) tokens.Skip("ALL");
  if ((tokens.Peek(1).kind == TokenKind::kNumber || tokens.AtPlaceholder(1)) &&
      tokens.Skip("TOP")) {
    select.top = tokens.ExpectCount("a number of rows");
  }
  select.items.push_back(ParseSelectItem(tokens));
  while (tokens.Accept(",") && !tokens.At("FROM")) select.items.push_back(ParseSelectItem(tokens));
  if (tokens.Accept("FROM")) select.from = ParseFromList(tokens);
  if (tokens.Accept("WHERE")) select.where = ParseExpression(tokens);
  if (tokens.Accept("GROUP BY")) {
    select.group_by_all = tokens.Skip("ALL");
    if (!select.group_by_all) select.group_by = ParseList(tokens, ParseGroupKey);
  }
  if (tokens.Accept("HAVING")) select.having = ParseExpression(tokens);
  if (tokens.Accept("QUALIFY")) select.qualify = ParseExpression(tokens);
  return select;
}

QueryBody ParseArm(TokenCursor& tokens) {
  if (tokens.At("(")) return ParseBracketedQuery(tokens);
  if (tokens.Accept("SELECT")) return ParseSelect(tokens);
  tokens.Expect("VALUES");
  return ParseRows(tokens);
}

std::optional<SetOperator> AcceptIntersect(TokenCursor& tokens) {
  return tokens.Skip("INTERSECT") ? std::optional(SetOperator::kIntersect) : std::nullopt;
}

std::optional<SetOperator> AcceptUnionOrExcept(TokenCursor& tokens) {
  if (tokens.Accept("UNION")) return SetOperator::kUnion;
  if (tokens.Skip("EXCEPT") || tokens.Skip("MINUS")) return SetOperator::kExcept;
  return std::nullopt;
}

// Arms with operators of one precedence between them.
QueryBody ParseSetChain(TokenCursor& tokens, QueryBody (*parse_arm)(TokenCursor&),
                        std::optional<SetOperator> (*accept_operator)(TokenCursor&)) {
  TokenCursor::Subtree tree(tokens);
  const size_t start = tokens.position();
  QueryBody body = parse_arm(tokens);
  SetOperation* open = nullptr;
  while (const std::optional<SetOperator> op = accept_operator(tokens)) {
    const bool all = tokens.Accept("ALL");
    if (!all) tokens.Skip("DISTINCT");
    if (tokens.At("BY")) tokens.FailUnsupported("UNION BY NAME");
    if (open == nullptr || open->op != *op || open->all != all) {
      tree.Raise(kLevelsPerQuery);
      QueryPtr left = WrapBody(std::move(body), start);
      body = SetOperation{*op, all, {std::move(left)}};
      open = &std::get<SetOperation>(body);
    }
    const size_t position = tokens.position();
    open->arms.push_back(WrapBody(parse_arm(tokens), position));
  }
  return body;
}

// INTERSECT binds more tightly than the others.
QueryBody ParseIntersection(TokenCursor& tokens) {
  return ParseSetChain(tokens, ParseArm, AcceptIntersect);
}

NamedQuery ParseNamedQuery(TokenCursor& tokens) {
  NamedQuery named{tokens.ExpectName("a name for the query")};
  named.column_aliases = AcceptColumnNames(tokens);
  tokens.Expect("AS");
  named.query = ParseBracketedQuery(tokens);
  return named;
}

bool SkipRowsWord(TokenCursor& tokens) { return tokens.Skip("ROWS") || tokens.Skip("ROW"); }

// FETCH [FIRST | NEXT] [count] [ROW | ROWS] [ONLY]
Expression ParseFetchCount(TokenCursor& tokens) {
  if (!tokens.Accept("FIRST")) tokens.Accept("NEXT");
  Expression count = MakeNode(Literal{Value::BigInt(1)}, tokens.position());
  if (!SkipRowsWord(tokens)) {
    count = ParseExpression(tokens);
    SkipRowsWord(tokens);
  }
  if (tokens.At("WITH")) tokens.FailUnsupported("WITH TIES");
  tokens.Accept("ONLY");
  return count;
}

void AcceptLimit(TokenCursor& tokens, Query& query) {
  const size_t position = tokens.position();
  if (tokens.Accept("LIMIT")) {
    query.limit =
        tokens.Skip("ALL") ? MakeNode(Literal{Value::Null()}, position) : ParseExpression(tokens);
  } else if (tokens.Skip("FETCH")) {
    query.limit = ParseFetchCount(tokens);
  }
  const auto* select = std::get_if<Select>(&query.body);
  if (query.limit && select != nullptr && select->top) {
    FailAt(position, ErrorKind::kSyntax, "a query takes TOP or a limit, not both");
  }
}

}  // namespace

bool AtQuery(const TokenCursor& tokens, size_t ahead) {
  return tokens.At("SELECT", ahead) || tokens.At("WITH", ahead) || tokens.At("VALUES", ahead) ||
         tokens.At("(", ahead);
}

QueryPtr ParseQuery(TokenCursor& tokens) {
  const TokenCursor::Nesting nesting(tokens, kLevelsPerQuery);
  auto query = std::make_shared<Query>();
  query->position = tokens.position();
  if (tokens.Accept("WITH")) {
    if (tokens.At("RECURSIVE") && !tokens.At("AS", 1)) tokens.FailUnsupported("WITH RECURSIVE");
    query->with = ParseList(tokens, ParseNamedQuery);
  }
  query->body = ParseSetChain(tokens, ParseIntersection, AcceptUnionOrExcept);
  if (tokens.Accept("ORDER BY")) query->order_by = ParseList(tokens, ParseOrderItem);
  AcceptLimit(tokens, *query);
  if (tokens.Accept("OFFSET")) {
    query->offset = ParseExpression(tokens);
    SkipRowsWord(tokens);
    if (!query->limit) AcceptLimit(tokens, *query);
  }
  if (tokens.AtAny(kSetOperatorWords)) {
    FailAt(tokens.position(), ErrorKind::kSyntax,
           "a query with its own ORDER BY or LIMIT needs brackets before {}", tokens.Peek().text);
  }
  return query;
}

bool AtBracketedQuery(const TokenCursor& tokens) {
  size_t open = 0;
  while (tokens.At("(", open) && open < kMaxDepth) ++open;
  if (open == 0 || tokens.At("(", open) || !AtQuery(tokens, open)) return false;
  size_t depth = open;
  for (size_t ahead = open; open > 1 && tokens.Peek(ahead).kind != TokenKind::kEnd; ++ahead) {
    if (tokens.At("(", ahead)) ++depth;
    if (!tokens.At(")", ahead) || --depth >= open) continue;
    --open;
    const auto follows = [&](std::string_view word) { return tokens.At(word, ahead + 1); };
    if (std::ranges::none_of(kQueryContinuations, follows)) return false;
  }
  return true;
}

QueryPtr ParseBracketedQuery(TokenCursor& tokens) {
  tokens.Expect("(");
  QueryPtr query = ParseQuery(tokens);
  tokens.Expect(")");
  return query;
}

Expression ParseSubquery(TokenCursor& tokens, Subquery::Kind kind, size_t position,
                         std::vector<Expression> operands) {
  TokenCursor::Subtree tree(tokens);
  Expression node =
      MakeNode(Subquery{kind, ParseBracketedQuery(tokens)}, position, std::move(operands));
  node.height = std::max(node.height, tree.Raise(kLevelsPerQuery));
  return node;
}

QueryPtr ParseValuesRows(TokenCursor& tokens, size_t position) {
  return WrapBody(ParseRows(tokens), position);
}

OrderItem ParseOrderItem(TokenCursor& tokens) {
  OrderItem item;
  if (!tokens.Skip("ALL")) item.expression = ParseExpression(tokens);
  if (!tokens.Accept("ASC")) item.descending = tokens.Accept("DESC");
  if (tokens.Accept("NULLS")) {
    item.nulls_first = tokens.Accept("FIRST");
    if (!*item.nulls_first) tokens.Expect("LAST");
  }
  return item;
}

std::vector<Name> AcceptColumnNames(TokenCursor& tokens) {
  if (!tokens.Skip("(")) return {};
  std::vector<Name> names =
      ParseList(tokens, [](TokenCursor& cursor) { return cursor.ExpectName("a column name"); });
  tokens.Expect(")");
  return names;
}

}  // namespace drumlin::syntax
