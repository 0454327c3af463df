#include <gmock/gmock.h>

#include "engine/advice/workload_binder.h"
#include "tests/engine/database_fixture.h"

namespace drumlin {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr int64_t kMarchFirst = 1'709'251'200'000'000;  // Of 2024.

// As "line|name|weight|sql".
std::vector<std::string> Read(std::string_view text) {
  std::vector<std::string> lines;
  for (const WorkloadStatement& statement : ReadWorkload(text)) {
    lines.push_back((testing::Message() << statement.line << '|' << statement.name << '|'
                                        << statement.weight << '|' << statement.sql)
                        .GetString());
  }
  return lines;
}

TEST(WorkloadFile, CommentsDescribeTheNextStatementOnly) {
  EXPECT_THAT(Read("-- A title: with a colon\n-- name: a\n--WEIGHT :2.5\nSELECT 1;\n\nSELECT 2"),
              ElementsAre("4|a|2.5|SELECT 1", "6||1|SELECT 2"));
}

TEST(WorkloadFile, ACommentOnAStatementsOwnLineDescribesThatStatement) {
  EXPECT_THAT(Read("SELECT 1; -- weight: 3\nSELECT 2; -- name: b"),
              ElementsAre("1||3|SELECT 1", "2|b|1|SELECT 2"));
}

TEST(WorkloadFile, StringsAndBlockCommentsHideSemicolonsAndLabels) {
  EXPECT_THAT(Read("SELECT ';\n-- weight: 9\n';\n/* ;\n-- weight: x\n*/ SELECT 2;"),
              ElementsAre("1||1|SELECT ';\n-- weight: 9\n'", "6||1|SELECT 2"));
}

TEST(WorkloadFile, AStatementThatIsCommentedOutTakesItsLabelsAlong) {
  EXPECT_THAT(Read("-- name: a\n-- weight: 9\n-- SELECT 1;\n-- name: b\nSELECT 2;"),
              ElementsAre("5|b|1|SELECT 2"));
}

TEST(WorkloadFile, ReadsWhatWindowsAndOldMacsSave) {
  const auto expected = ElementsAre("2|\xc3\xa9\xf0\x9f\x98\x80|1|SELECT 1");
  EXPECT_THAT(Read("\xef\xbb\xbf-- name: \xc3\xa9\xf0\x9f\x98\x80\r\nSELECT 1;\r\n"), expected);
  EXPECT_THAT(Read("--\xc2\xa0name: \xc3\xa9\xf0\x9f\x98\x80\xc2\xa0\rSELECT 1;\r"), expected);
  for (const int first_shift : {0, 8}) {
    std::string bytes;
    for (const char16_t unit : std::u16string(u"\ufeff-- name: \u00e9\U0001f600\r\nSELECT 1;")) {
      bytes +=
          {static_cast<char>(unit >> first_shift), static_cast<char>(unit >> (8 - first_shift))};
    }
    EXPECT_THAT(Read(bytes), expected);
  }
}

TEST(WorkloadFile, ReadsTimesWithAndWithoutAnOffset) {
  for (const std::string time : {"2024-03-01", "2024-03-01T00:00:00Z", "'2024-03-01 00:00:00'",
                                 "2024-02-29 16:00:00.000 -0800"}) {
    EXPECT_EQ(ReadWorkload("-- at: " + time + "\nSELECT 1")[0].at_micros, kMarchFirst) << time;
  }
}

TEST(WorkloadFile, ABadLabelNamesItsLine) {
  for (const std::string label : {"weight: -1", "weight: 1,500", "weight: nan", "weight: inf",
                                  "weight:", "at: 01/02/2024", "at: 2024-02-30"}) {
    EXPECT_TRUE(Throws([&] { ReadWorkload("SELECT 1;\n\n-- " + label + "\nSELECT 2"); },
                       ErrorKind::kData, "line 3 of the workload"))
        << label;
  }
  EXPECT_TRUE(Throws([] { ReadWorkload({"PAR1\0", 5}); }, ErrorKind::kData, "not UTF-8 text"));
}

class WorkloadBinding : public DatabaseFixture {
 protected:
  WorkloadBinding() {
    Sql("CREATE TABLE t (a INT, b INT, d DATE)");
    Sql("INSERT INTO t VALUES (1, 2, '2024-01-01'), (7, 4, '2024-01-02')");
    Sql("CREATE TABLE other (a INT)");
    Sql("INSERT INTO other VALUES (7)");
  }

  // Each query as "filter[columns]" for each of its scans, and then the reasons for skipping.
  std::vector<std::string> Describe(const std::function<BoundWorkload(WorkloadTarget&)>& bind) {
    const Storage storage(path);
    const Storage::View view(storage);
    MemoryBudget memory(1 << 30);
    WorkloadTarget target{
        view, {"t"}, view.FindTable({"t"}), ExecutionOptions{.threads = 1024, .memory = &memory}};
    const BoundWorkload workload = bind(target);
    std::vector<std::string> lines;
    for (const WorkloadQuery& query : workload.queries) {
      std::string& line = lines.emplace_back();
      for (const WorkloadScan& scan : query.scans) {
        line += (scan.filter != nullptr ? ToString(*scan.filter) : "") + "[";
        for (const size_t column : scan.columns) line += target.table->schema()[column].name;
        line += "]";
      }
    }
    for (const Advice::SkippedQuery& skipped : workload.skipped) lines.push_back(skipped.reason);
    return lines;
  }

  std::vector<std::string> Bind(const std::string& text) {
    return Describe([&](WorkloadTarget& t) { return BindWorkload(ReadWorkload(text), t); });
  }

  std::vector<std::string> Recent(size_t limit) {
    return Describe([&](WorkloadTarget& t) { return RecentQueries(QueryHistory(path), t, limit); });
  }
};

TEST_F(WorkloadBinding, TakesFiltersAndColumnsFromThePlan) {
  EXPECT_THAT(Bind("SELECT SUM(b) FROM (SELECT a AS x, b, d FROM t) WHERE x > 1 + 1;"
                   "SELECT COUNT(*) FROM prod.sales.T;"
                   "SELECT a FROM t WHERE a = 1 UNION ALL SELECT b FROM t WHERE b = 2;"
                   "SELECT b FROM t WHERE a = (SELECT MAX(a) FROM t);"
                   "\n-- at: 2024-03-01 10:00:00\nSELECT 1 FROM t WHERE d = CURRENT_DATE - 1"),
              ElementsAre("a > 2[ab]", "[]", "a = 1[a]b = 2[b]", "[a]a = 7[ab]",
                          "d = DATE '2024-02-29'[d]"));
}

TEST_F(WorkloadBinding, PlansChangesWithoutMakingThem) {
  EXPECT_THAT(Bind("UPDATE t SET b = b + 1 WHERE a = 1; DELETE FROM t WHERE a > 0;"
                   "INSERT INTO other SELECT a FROM t WHERE b = 4;"
                   "DELETE FROM other USING t WHERE t.b = other.a AND t.d IS NULL; DROP TABLE t"),
              ElementsAre("a = 1[ab]", "a > 0[a]", "b = 4[ab]", testing::StartsWith("d IS NULL"),
                          "line 1: it does not read \"t\""));
  EXPECT_EQ(Sql("SELECT SUM(b), (SELECT COUNT(*) FROM other) FROM t"), "6,1");
}

TEST_F(WorkloadBinding, AJoinThatDropsRowsFiltersByItsKeys) {
  Sql("INSERT INTO t SELECT x.a, y.b, z.d FROM t x, t y, t z, t w, t v");
  Sql("INSERT INTO other VALUES (70), (700)");
  EXPECT_THAT(Bind("SELECT d FROM t JOIN other ON t.a = other.a WHERE other.a % 100 > 0;"
                   "SELECT 1 FROM (SELECT b AS x FROM t) WHERE x IN (SELECT a FROM other);"
                   "SELECT 1 FROM t LEFT JOIN other ON t.a = other.a;"
                   "SELECT 1 FROM t WHERE b NOT IN (SELECT a FROM other)"),
              ElementsAre(HasSubstr("a IN (7, 70)[ad]"), "b IN (7, 70, 700)[b]", "[a]", "[b]"));
}

TEST_F(WorkloadBinding, SaysWhereAndWhyAStatementIsSkipped) {
  EXPECT_THAT(Bind("SELECT a\nFROM t\nWHERE nope = 1;\nSELEC 1;\nSELECT 1 FROM other;\n"
                   "SELECT 1 FROM missing;\n-- weight: 0\nSELECT 1 FROM t"),
              ElementsAre(HasSubstr("line 3: unknown column \"nope\""), HasSubstr("line 4: "),
                          "line 5: it does not read \"t\"", HasSubstr("line 6: it reads \"missing"),
                          "line 8: its weight is 0"));
}

TEST_F(WorkloadBinding, TheHistoryFollowsViewsJoinsAndSchemas) {
  Sql("CREATE VIEW v AS SELECT a AS x FROM t WHERE b = 2");
  Sql("SELECT COUNT(*) FROM v WHERE x = 3");
  Sql("SELECT other.a FROM t LEFT JOIN other ON t.a = other.a WHERE t.b = 5");
  Sql("EXPLAIN SELECT a FROM t WHERE a = 8");
  EXPECT_TRUE(Fails("SELECT a / 0 FROM t", ErrorKind::kData, "zero"));
  Sql("CREATE SCHEMA s");
  Sql("USE SCHEMA s");
  Sql("CREATE TABLE t (a INT)");
  Sql("SELECT a FROM t WHERE a = 9");
  Sql("SELECT a FROM public.t WHERE a = 10");
  EXPECT_THAT(Recent(10), ElementsAre("b = 2 AND a = 3[ab]", "b = 5[ab]", "a = 10[a]"));
  EXPECT_THAT(Recent(1), ElementsAre("a = 10[a]"));
}

TEST_F(WorkloadBinding, AQueryOfTheHistoryKeepsItsOwnDate) {
  Sql("CREATE VIEW today AS SELECT * FROM t WHERE d = CURRENT_DATE");
  Sql("SELECT b FROM t");
  Sql("ALTER TABLE t DROP COLUMN b");
  Database(path, {.clock = [] { return kMarchFirst; }}).Connect().Execute("SELECT a FROM today");
  EXPECT_THAT(Recent(10),
              ElementsAre("d = DATE '2024-03-01'[ad]", HasSubstr("unknown column \"b\"")));
}

}  // namespace
}  // namespace drumlin
