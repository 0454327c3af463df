#include <gtest/gtest.h>

#include "core/text.h"
#include "planner/syntax/parser.h"
#include "planner/syntax/statement_splitter.h"
#include "tests/planner/sql_errors.h"

namespace drumlin::syntax {
namespace {

void Parse(const std::string& sql) { ParseStatement(sql); }

Expression ParseItem(const std::string& text) {
  const auto query = std::get<QueryPtr>(ParseStatement("SELECT " + text));
  return std::get<SelectExpression>(std::get<Select>(query->body).items.at(0)).expression;
}

Value LiteralOf(const std::string& text) { return std::get<Literal>(ParseItem(text).node).value; }

// In prefix form, which shows how operators group.
std::string Shape(const Expression& expression) {
  constexpr const char* kForms[] = {"and",      "or",      "not", "null", "true", "false",
                                    "distinct", "between", "in",  "row",  "case", "switch"};
  constexpr const char* kComparisons[] = {"=", "<>", "<", "<=", ">", ">="};
  const auto& node = expression.node;
  if (const auto* literal = std::get_if<Literal>(&node)) return ToString(literal->value);
  if (const auto* name = std::get_if<ColumnName>(&node)) return name->column;
  std::string text = "(interval";
  if (const auto* call = std::get_if<Call>(&node)) text = "(" + call->name;
  if (const auto* cast = std::get_if<Cast>(&node)) text = "(" + ToString(cast->type);
  if (const auto* form = std::get_if<Form>(&node)) {
    text = std::string("(") + kForms[static_cast<int>(*form)];
  }
  if (const auto* comparison = std::get_if<Comparison>(&node)) {
    text = std::string("(") + kComparisons[static_cast<int>(comparison->op)];
  }
  for (const Expression& operand : expression.operands) text += " " + Shape(operand);
  return text + ")";
}

using Pairs = std::initializer_list<std::pair<std::string, std::string>>;

void ExpectShapes(Pairs cases) {
  for (const auto& [sql, shape] : cases) EXPECT_EQ(Shape(ParseItem(sql)), shape) << sql;
}

TEST(Parser, OperatorsGroupByPrecedence) {
  ExpectShapes({
      {"a + b * c - d", "(- (+ a (* b c)) d)"},
      {"a / b % c", "(% (/ a b) c)"},
      {"-a * b", "(* (- a) b)"},
      {"-a::INT", "(- (INTEGER a))"},
      {"a - -1", "(- a -1)"},
      {"a || b + c", "(|| a (+ b c))"},
      {"a OR b AND NOT c OR d", "(or a (and b (not c)) d)"},
      {"NOT a = b", "(not (= a b))"},
      {"a = b IS NOT NULL", "(not (null (= a b)))"},
      {"a IS NOT DISTINCT FROM b + 1 AND c", "(and (not (distinct a (+ b 1))) c)"},
      {"a BETWEEN 1 AND 2 AND b", "(and (between a 1 2) b)"},
      {"a + 1 NOT IN (2, 3) = b", "(= (not (in (+ a 1) 2 3)) b)"},
      {"a NOT LIKE b || 'x' ESCAPE '!'", "(not (like a (|| b x) !))"},
      {"a NOT RLIKE b", "(not (regexp_like a b))"},
      {"a IS NOT FALSE", "(not (false a))"},
      {"a IS NULL::INT", "(INTEGER (null a))"},
  });
}

TEST(Parser, SpecialSpellingsBecomeCalls) {
  ExpectShapes({
      {"EXTRACT(year FROM d)", "(date_part year d)"},
      {"SUBSTRING(s FROM 2 FOR 3)", "(SUBSTRING s 2 3)"},
      {"SUBSTRING(s FOR 3)", "(SUBSTRING s 1 3)"},
      {"POSITION('a' IN s)", "(POSITION a s)"},
      {"POSITION('a', s, 2)", "(POSITION a s 2)"},
      {"TRIM(LEADING 'x' FROM s)", "(ltrim s x)"},
      {"TRIM(TRAILING FROM s)", "(rtrim s)"},
      {"TRIM(both)", "(TRIM both)"},
      {"CURRENT_DATE - 7", "(- (CURRENT_DATE) 7)"},
      {"CASE a WHEN 1 THEN end END", "(switch a 1 end NULL)"},
      {"INTERVAL '1 year, -2 months 3days'", "(interval year 1 months -2 days 3)"},
      {"INTERVAL '3' DAY", "(interval DAY 3)"},
      {"INTERVAL -3 DAYS", "(interval DAYS -3)"},
      {"INTERVAL (n + 1) HOUR", "(interval HOUR (+ n 1))"},
      {"interval - 3", "(- interval 3)"},
      {"date + time + timestamp + year + value + top + left",
       "(+ (+ (+ (+ (+ (+ date time) timestamp) year) value) top) left)"},
  });
}

TEST(Parser, NumbersGetTheSmallestType) {
  const std::string nines(38, '9');
  for (const auto& [text, type] : Pairs{
           {"2147483647", "INTEGER"},
           {"-2147483648", "INTEGER"},
           {"2147483648", "BIGINT"},
           {"-9223372036854775808", "BIGINT"},
           {"9223372036854775808", "DECIMAL(19,0)"},
           {nines, "DECIMAL(38,0)"},
           {"0." + nines, "DECIMAL(38,38)"},
           {"0.05", "DECIMAL(3,2)"},
           {"-12.50", "DECIMAL(4,2)"},
       }) {
    EXPECT_EQ(ToString(LiteralOf(text).type()), type) << text;
    EXPECT_EQ(ToString(LiteralOf(text)), text);
  }
  EXPECT_EQ(LiteralOf(std::string(50, '0') + "7"), Value::Exact(Type::Integer(), 7));
  EXPECT_EQ(LiteralOf(".5"), Value::Exact(Type::Decimal(2, 1), 5));
  EXPECT_EQ(LiteralOf("5."), Value::Exact(Type::Decimal(1, 0), 5));
  EXPECT_EQ(LiteralOf(nines + "9"), Value::Double(1e39));
  EXPECT_EQ(LiteralOf("-1.5E-3"), Value::Double(-0.0015));
  EXPECT_EQ(LiteralOf("-0e0"), Value::Double(-0.0));
}

TEST(Parser, StringsResolveTheirEscapes) {
  for (const auto& [sql, text] : Pairs{
           {"'it''s'", "it's"},
           {R"('it\'s \\ \"')", R"(it's \ ")"},
           {R"('\b\f\n\r\t')", "\b\f\n\r\t"},
           {R"('a\0b')", std::string("a\0b", 3)},
           {R"('\101\x41\u0041')", "AAA"},
           {R"('\xE9\uD83D\uDE42')", "é🙂"},
           {R"('\z\é')", "zé"},
           {R"($$a'\n;$$)", R"(a'\n;)"},
           {"/* a */ '--' // b", "--"},
       }) {
    EXPECT_EQ(LiteralOf(sql), Value::Varchar(text)) << sql;
  }
  EXPECT_EQ(LiteralOf("x'00fF'"), Value::String(Type::Binary(), std::string("\0\xFF", 2)));
}

TEST(Parser, TimeLiteralsKeepEveryDigit) {
  EXPECT_EQ(LiteralOf("DATE '1970-01-03'"), Value::Exact(Type::Date(), 2));
  EXPECT_EQ(LiteralOf("TIME '00:00:01.5'"), Value::Exact(Type::Time(), 1'500'000));
  EXPECT_EQ(LiteralOf("TIMESTAMP '1970-01-01 00:00:00.000000007'"),
            Value::Exact(Type::Timestamp(kNanoseconds), 7));
  EXPECT_EQ(LiteralOf("TIMESTAMP WITH TIME ZONE '1970-01-01 01:00:00+01:00'"),
            Value::Exact(Type::TimestampTz(), 0));
}

TEST(Parser, TypesHaveSynonyms) {
  for (const auto& [text, type] : Pairs{
           {"number", "DECIMAL(38,0)"},
           {"NUMERIC(5)", "DECIMAL(5,0)"},
           {"dec(38, 38)", "DECIMAL(38,38)"},
           {"real", "FLOAT"},
           {"double precision", "DOUBLE"},
           {"character varying(10)", "VARCHAR"},
           {"varbinary", "BINARY"},
           {"datetime(3)", "TIMESTAMP"},
           {"time(7) without time zone", "TIME(9)"},
           {"timestamp(9) with local time zone", "TIMESTAMP_TZ(9)"},
       }) {
    EXPECT_EQ(ToString(ParseType(text)), type);
    EXPECT_EQ(ToString(ParseType(type)), type);
  }
}

TEST(Parser, CreateTableTakesColumnsOptionsAndAQuery) {
  const auto create = std::get<CreateTable>(ParseStatement(
      R"(create or replace table db.s."A ""b""" (x int not null, y) partition_rows = 7,
         compression = 'zstd' as select 1, 2;)"));
  EXPECT_EQ(create.table.parts, (std::vector<std::string>{"db", "s", "A \"b\""}));
  EXPECT_TRUE(create.or_replace && !create.if_not_exists && create.query != nullptr);
  ASSERT_EQ(create.columns.size(), 2U);
  EXPECT_TRUE(create.columns[0].not_null && create.columns[0].type == Type::Integer());
  EXPECT_FALSE(create.columns[1].not_null || create.columns[1].type);
  EXPECT_EQ(create.properties.partition_rows.value_or(0), 7U);
  EXPECT_EQ(create.properties.compression->text, "ZSTD");
}

TEST(Parser, OtherStatementsKeepTheirParts) {
  EXPECT_EQ(std::get<Insert>(ParseStatement("INSERT INTO t (a, b) (SELECT 1, 2)")).columns.size(),
            2U);
  EXPECT_TRUE(std::get<Insert>(ParseStatement("INSERT INTO t (SELECT 1)")).columns.empty());
  EXPECT_TRUE(std::get<Drop>(ParseStatement("DROP TABLE IF EXISTS t")).if_exists);
  EXPECT_EQ(*std::get<Show>(ParseStatement("SHOW TABLES LIKE 'a%'")).like, "a%");
  EXPECT_EQ(std::get<Describe>(ParseStatement("DESC stream")).name.parts.at(0), "stream");
  EXPECT_TRUE(std::get<Explain>(ParseStatement("EXPLAIN ANALYZE SELECT 1")).analyze);
  const auto set = std::get<AlterSession>(ParseStatement("ALTER SESSION SET a = FALSE, b = on"));
  EXPECT_EQ(*set.settings.at(0).value, Value::Boolean(false));
  EXPECT_EQ(*set.settings.at(1).value, Value::Varchar("on"));
  EXPECT_FALSE(
      std::get<AlterSession>(ParseStatement("ALTER SESSION UNSET a")).settings.at(0).value);
}

TEST(Parser, ErrorsSayWhereAndWhatWasExpected) {
  ExpectErrors(
      ErrorKind::kSyntax, Parse,
      {
          {"^", "expected SELECT"},
          {"^SELCT 1", "did you mean \"SELECT\"?"},
          {"SELECT * ^FORM t", "did you mean \"FROM\"?"},
          {"SELECT a ^FORM t", "did you mean \"FROM\"?"},
          {"SELECT a FROM t ^WHER a > 1", "did you mean \"WHERE\"?"},
          {"SELECT a FROM t ^GRUOP BY a", "did you mean \"GROUP\"?"},
          {"SELECT a FROM t WHERE a ^BETWEN 1 AND 2", "did you mean \"BETWEEN\"?"},
          {"SELECT a FROM t ORDER ^a", "expected BY, but found \"a\""},
          {"SELECT 1 +^ -- more", "expected an expression, but found the end of the statement"},
          {"SELECT (1^", "expected \")\""},
          {"SELECT a IN (^)", "expected an expression"},
          {"SELECT a NOT ^NULL", "IS before NOT NULL"},
          {"SELECT CASE WHEN a THEN b ^FROM t", "expected WHEN, ELSE or END"},
          {"SELECT 1 AS ^order", "reserved word"},
          {"SELECT ^'abc", "no closing '"},
          {R"(SELECT ^'C:\')", "is a backslash"},
          {"SELECT ^\"abc", "no closing \""},
          {"SELECT ^$$abc", "no closing $$"},
          {"SELECT 1 ^/* abc", "no closing */"},
          {"SELECT ^\"\"", "cannot be empty"},
          {"COPY INTO t FROM ^@stage", "use `drumlin load`"},
          {"SELECT ^`a`", "names are quoted with \""},
          {"SELECT ^'\xFF'", "not valid UTF-8"},
          {R"(SELECT 'a^\uD800')", "not a character"},
          {R"(SELECT 'C:^\users')", "a backslash is written"},
          {"SELECT ^X'ABC'", "pairs of hexadecimal digits"},
          {"SELECT ^0x1F", "is not a number"},
          {"CREATE WAREHOUSE w MEMORY_LIMIT = ^4GB", "'4GB' needs single quotes"},
          {"SELECT ^1e999", "too large"},
          {"SELECT 1::^VARCHR", "did you mean \"VARCHAR\"?"},
          {"SELECT 1::DECIMAL(^39)", "from 1 to 38"},
          {"SELECT 1::DECIMAL(5, ^6)", "from 0 to 5"},
          {"SELECT d + INTERVAL ^'1.5 days'", "whole counts"},
          {"SELECT d + INTERVAL '3' ^DYAS", "did you mean \"DAYS\"?"},
          {"SELECT TOP 1 a FROM t ^LIMIT 2", "not both"},
          {"SELECT 1 LIMIT 1 ^UNION ALL SELECT 2", "needs brackets"},
          {"SELECT * FROM ^a.b.c.d", "at most three parts"},
          {"SELECT 1; ^SELECT 2", "a second follows"},
          {"CREATE TABLE t^", "\"(\" or AS"},
          {"CREATE TABLE t (^a, b INT)", "needs a type"},
          {"CREATE TABLE t (a INT) PARTITION_ROWS = ^0", "at least 1"},
          {"CREATE TABLE t (a INT) ^PARTITON_ROWS = 1", "did you mean \"PARTITION_ROWS\"?"},
          {"CREATE TABLE t (a INT) COMPRESSION = ^GZIP", "AUTO, NONE, LZ4 or ZSTD"},
          {"CREATE TABLE t (a INT) COMPRESSION = LZ4 ^COMPRESSION = LZ4", "given twice"},
          {"CREATE OR REPLACE TABLE ^IF NOT EXISTS t (a INT)", "exclude each other"},
          {"ALTER SESSION SET a =^", "expected a value"},
      });
  ExpectErrors(ErrorKind::kData, Parse, {{"SELECT DATE ^'2023-02-29'", "not a valid DATE"}});
}

TEST(Parser, ValidSqlBeyondDrumlinIsNamed) {
  ExpectErrors(ErrorKind::kUnsupported, Parse,
               {
                   {"CREATE TABLE t (a INT ^PRIMARY KEY)", "primary key"},
                   {"CREATE TABLE t (a ^VARIANT)", "the type VARIANT"},
                   {"SELECT * FROM a ^ASOF JOIN b ON TRUE", "ASOF JOIN"},
                   {"SELECT * FROM a, ^LATERAL (SELECT 1)", "LATERAL"},
                   {"SELECT RANK() OVER ^w FROM t", "named window"},
                   {"SELECT SUM(a) OVER (ORDER BY a ^RANGE 1 PRECEDING)", "RANGE with an offset"},
                   {"SELECT a > ^ANY (SELECT 1)", "only = ANY and <> ALL"},
                   {"SELECT 1 UNION ^BY NAME SELECT 2", "BY NAME"},
                   {"SELECT a FROM t GROUP BY ^ROLLUP (a)", "ROLLUP"},
                   {"WITH ^RECURSIVE r AS (SELECT 1) SELECT 1", "RECURSIVE"},
                   {"SELECT a NOT ^LIKE ANY ('b')", "write NOT (x LIKE ANY"},
                   {"CREATE VIEW v AS SELECT ^?", "a view cannot hold a placeholder"},
               });
}

TEST(Parser, DeepNestingIsRefused) {
  constexpr size_t kLevels = 20'000;
  for (const std::string& sql : {
           "SELECT " + Repeated("(", kLevels),
           "SELECT " + Repeated("NOT ", kLevels),
           "SELECT " + Repeated("- ", kLevels),
           "SELECT " + Repeated("f(", kLevels),
           "SELECT " + Repeated("CASE ", kLevels),
           "SELECT " + Repeated("INTERVAL (", kLevels),
           "SELECT 1" + Repeated("+1", kLevels),
           "SELECT 1" + Repeated("::INT", kLevels),
           Repeated("(", kLevels),
           Repeated("SELECT * FROM (", kLevels),
           Repeated("WITH a AS (", kLevels),
           Repeated("SELECT a IN (", kLevels),
           "SELECT " + Repeated("f() OVER (ORDER BY ", kLevels),
           "SELECT * FROM " + Repeated("(", kLevels),
           "SELECT * FROM t" + Repeated(", t", kLevels),
           "SELECT * FROM t" + Repeated(" CROSS JOIN t", kLevels),
           "SELECT 1" + Repeated(" UNION SELECT 1 EXCEPT SELECT 1", kLevels),
           Repeated("SELECT (", 50) + "SELECT 1" + Repeated(")" + Repeated("+1", 500), 50),
       }) {
    EXPECT_EQ(KindOfError([&] { Parse(sql); }), ErrorKind::kUnsupported) << sql.substr(0, 30);
  }
}

TEST(Parser, EveryPrefixOfAStatementParsesOrIsAUserError) {
  const std::string sql =
      R"(WITH w (a) AS (VALUES (1.5e3), (X'00')) SELECT DISTINCT TOP 3 w.* EXCLUDE (a), "é" é,
         CASE WHEN a NOT BETWEEN -1 AND $$x$$ THEN 'a\u00e9''' END::DECIMAL(3, 1) /* c */
         FROM w AS v (b) WHERE d + INTERVAL '1 day' IS NOT NULL ORDER BY 1 DESC NULLS LAST)";
  Parse(sql);
  for (size_t size = 0; size < sql.size(); ++size) {
    try {
      Parse(sql.substr(0, size));
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::kSyntax) << error.what();
      EXPECT_LE(error.position().value_or(SIZE_MAX), size);
    }
  }
}

// Each as "line:offset:sql".
std::vector<std::string> Split(std::string_view script, size_t piece_bytes) {
  StatementSplitter splitter;
  std::vector<std::string> found;
  for (size_t at = 0; at <= script.size(); at += piece_bytes) {
    splitter.Append(script.substr(at, piece_bytes));
    if (at + piece_bytes > script.size()) splitter.Close();
    while (const std::optional<StatementText> next = splitter.Next()) {
      found.push_back(std::to_string(next->line) + ":" + std::to_string(next->offset) + ":" +
                      next->sql);
    }
  }
  return found;
}

TEST(StatementSplitter, KnowsQuotesAndCommentsInPiecesOfAnySize) {
  const std::string script =
      "\xEF\xBB\xBF-- one;\n"
      "a ';''\\';' \";\";;\n"
      "/* ; */ b $$;$$ /*/;*/ é; // ;\n"
      "c '\\\\'; d -- ;";
  const std::vector<std::string> expected = {"2:11:a ';''\\';' \";\"", "3:36:b $$;$$ /*/;*/ é",
                                             "4:60:c '\\\\'", "4:68:d -- ;"};
  for (size_t piece_bytes = 1; piece_bytes <= script.size(); ++piece_bytes) {
    EXPECT_EQ(Split(script, piece_bytes), expected) << piece_bytes;
  }
}

TEST(StatementSplitter, LeavesWhatIsUnclosedToTheParser) {
  EXPECT_EQ(Split("a; /* b; c", 4), (std::vector<std::string>{"1:0:a", "1:3:/* b; c"}));
  EXPECT_EQ(Split("'a; b", 4), (std::vector<std::string>{"1:0:'a; b"}));
  EXPECT_TRUE(Split(" ; /* a */ -- b", 4).empty());
}

TEST(StatementSplitter, GivesAStatementAsSoonAsItEnds) {
  StatementSplitter splitter;
  splitter.Append("SELECT 'é'\n");
  EXPECT_FALSE(splitter.Next());
  EXPECT_TRUE(splitter.has_partial_statement());
  splitter.Append("AS é;");
  EXPECT_TRUE(splitter.Next());
  splitter.Append(" -- done\n");
  EXPECT_FALSE(splitter.Next());
  EXPECT_FALSE(splitter.has_partial_statement());
}

}  // namespace
}  // namespace drumlin::syntax
