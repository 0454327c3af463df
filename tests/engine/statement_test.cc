#include <set>
#include <thread>

#include "drumlin/script.h"
#include "engine/machine_memory.h"
#include "tests/engine/database_fixture.h"

namespace drumlin {
namespace {

using StatementTest = DatabaseFixture;

TEST_F(StatementTest, ChangesGiveAStatus) {
  EXPECT_EQ(Sql("CREATE TABLE Things (a INT)"), "Table Things successfully created.");
  EXPECT_EQ(Sql("CREATE TABLE IF NOT EXISTS things (b INT)"),
            "things already exists, statement succeeded.");
  Result insert = connection.Execute("INSERT INTO things VALUES (1), (2)");
  EXPECT_TRUE(insert.is_status());
  EXPECT_EQ(insert.columns().at(0).name, "number of rows inserted");
  EXPECT_EQ(RowsOf(insert), "2");
  EXPECT_FALSE(connection.Execute("SELECT a FROM things").is_status());
  EXPECT_EQ(Sql("DROP TABLE things"), "things successfully dropped.");
  EXPECT_EQ(Sql("DROP TABLE IF EXISTS things"),
            "Drop statement executed successfully (things already dropped).");
}

TEST_F(StatementTest, CreateReplacesOnlyWhenAsked) {
  Sql("CREATE TABLE t AS SELECT 1 AS a");
  EXPECT_TRUE(Fails("CREATE TABLE T (b INT)", ErrorKind::kBinding, "already exists"));
  Sql("CREATE OR REPLACE TABLE t AS SELECT a + 1 AS b FROM t");
  EXPECT_EQ(Sql("SELECT b FROM main.public.t"), "2");
}

TEST_F(StatementTest, ShowsAndDescribesTables) {
  Sql("CREATE TABLE sales (id INT NOT NULL, price NUMBER(9,2)) PARTITION_ROWS = 2 COMPRESSION = "
      "ZSTD");
  Sql("CREATE TABLE stock (id INT)");
  Sql("INSERT INTO sales VALUES (1, 1), (2, 2), (3, 3)");
  EXPECT_EQ(Sql("DESCRIBE sales"), "id,INTEGER,N;price,DECIMAL(9,2),Y");

  const std::string shown = Sql("SHOW TABLES LIKE 'SA%'");
  EXPECT_NE(shown.find(",sales,MAIN,PUBLIC,TABLE,3,"), std::string::npos) << shown;
  EXPECT_TRUE(shown.ends_with(",2,2,ZSTD,1,14,,OFF")) << shown;
  EXPECT_TRUE(Sql("SHOW TABLES").ends_with(",stock,MAIN,PUBLIC,TABLE,0,0,0,NULL,AUTO,1,14,,OFF"));
  EXPECT_EQ(Sql("SHOW TABLES LIKE 'x'"), "");
}

TEST_F(StatementTest, UnknownNamesAreExplained) {
  Sql("CREATE TABLE flights (a INT)");
  for (const std::string verb : {"SELECT * FROM", "DESCRIBE", "DROP TABLE"}) {
    EXPECT_TRUE(Fails(verb + " flihgts", ErrorKind::kBinding, "did you mean \"flights\"?"));
  }
  EXPECT_TRUE(Fails("SELECT * FROM other.flights", ErrorKind::kBinding, "no schema \"other\""));
  EXPECT_TRUE(Fails("CREATE TABLE x.public.t (a INT)", ErrorKind::kBinding, "no database \"x\""));
}

TEST_F(StatementTest, ReadingMakesNoDatabase) {
  EXPECT_EQ(Sql("SELECT 1 + 1"), "2");
  Sql("DROP TABLE IF EXISTS t");
  EXPECT_TRUE(Fails("SELECT * FROM t", ErrorKind::kIo, path));
  EXPECT_TRUE(Fails("SHOW TABLES", ErrorKind::kIo, path));
  EXPECT_TRUE(Throws([&] { connection.Check(); }, ErrorKind::kIo, path));
  EXPECT_FALSE(database.Exists());
  EXPECT_FALSE(std::filesystem::exists(path));
}

TEST_F(StatementTest, AFailedStatementChangesNothing) {
  MakeNumbers("n", 5000, 100);
  Sql("CREATE TABLE t (x DOUBLE NOT NULL) PARTITION_ROWS = 100");
  const size_t files = CountDataFiles();
  EXPECT_TRUE(Fails("INSERT INTO t SELECT 1 / (i - 4990) FROM n", ErrorKind::kData, "zero"));
  EXPECT_TRUE(Fails("INSERT INTO t SELECT NULLIF(i, 4990) FROM n", ErrorKind::kData, "NULL"));
  EXPECT_TRUE(Fails("CREATE OR REPLACE TABLE n AS SELECT 1 / (i - 4990) AS i FROM n",
                    ErrorKind::kData, "zero"));
  EXPECT_EQ(Sql("SELECT COUNT(*) FROM t UNION ALL SELECT COUNT(*) FROM n"), "0;5000");
  EXPECT_EQ(CountDataFiles(), files);
}

TEST_F(StatementTest, AResultKeepsItsSnapshot) {
  MakeNumbers("t", 3, 1);
  Result before = connection.Execute("SELECT i FROM t UNION ALL SELECT i FROM t");
  EXPECT_EQ(Sql("INSERT INTO t SELECT i + 3 FROM t"), "3");
  Sql("DROP TABLE t");
  EXPECT_EQ(RowsOf(before), "0;1;2;0;1;2");
}

TEST_F(StatementTest, AResultOutlivesItsDatabase) {
  MakeNumbers("t", 3, 1);
  Result result = Database(path).Connect().Execute("SELECT i FROM t");
  EXPECT_EQ(RowsOf(result), "0;1;2");
  EXPECT_FALSE(result.Next());
}

TEST_F(StatementTest, AFailureNeverPassesForTheEnd) {
  MakeNumbers("t", 10, 1);
  Result result = connection.Execute("SELECT 1 / (i - 7) FROM t");
  EXPECT_TRUE(Throws([&] { RowsOf(result); }, ErrorKind::kData, "zero"));
  EXPECT_TRUE(Throws([&] { result.Next(); }, ErrorKind::kData, "zero"));
}

TEST_F(StatementTest, CellsAreExactText) {
  Result result = connection.Execute(
      "SELECT 1.50 AS d, 12345678901234567890123456789012345678, 0.1::DOUBLE, DATE '2024-02-29', "
      "TRUE, '', NULL");
  EXPECT_EQ(result.columns()[0].type, "DECIMAL(3,2)");
  EXPECT_EQ(result.columns()[0].family, TypeFamily::kDecimal);
  EXPECT_EQ(result.columns()[3].family, TypeFamily::kDate);
  EXPECT_EQ(RowsOf(result),
            "1.50,12345678901234567890123456789012345678,0.1,2024-02-29,true,,NULL");

  const ResultBatch batch = connection.Execute("SELECT 1").Next().value();
  EXPECT_TRUE(Throws([&] { batch.Text(1, 0); }, ErrorKind::kUsage, "outside"));
  EXPECT_TRUE(Throws([&] { batch.Text(0, 1); }, ErrorKind::kUsage, "outside"));
}

TEST_F(StatementTest, EachStatementHasItsOwnId) {
  std::set<std::string> ids;
  for (int i = 0; i < 100; ++i) ids.insert(connection.Execute("SELECT 1").statement_id());
  EXPECT_EQ(ids.size(), 100U);
  EXPECT_EQ(ids.begin()->size(), 36U);
}

TEST_F(StatementTest, TheProfileSaysWhatWasPruned) {
  Sql("ALTER SESSION SET USE_CACHED_RESULT = FALSE");
  MakeNumbers("t", 1000, 100);
  const std::string query = "SELECT i FROM t WHERE i >= 250 AND i + 1 <= 420";
  const StatementProfile cold = ProfileOf(query);
  EXPECT_EQ(cold.partitions_total, 10U);
  EXPECT_EQ(cold.partitions_scanned, 3U);
  EXPECT_GT(cold.bytes_scanned, 0U);
  ASSERT_EQ(cold.scans.size(), 1U);
  ASSERT_EQ(cold.scans[0].predicates.size(), 2U);
  EXPECT_EQ(cold.scans[0].predicates[0].partitions_pruned, 2U);
  EXPECT_EQ(cold.scans[0].predicates[1].partitions_pruned, 5U);

  const StatementProfile warm = ProfileOf(query);
  EXPECT_EQ(warm.bytes_scanned, cold.bytes_scanned);
  EXPECT_EQ(warm.percentage_scanned_from_cache, 100);
  EXPECT_EQ(ProfileOf("CREATE TABLE u AS " + query).partitions_scanned, 3U);
  EXPECT_EQ(ProfileOf(query + " UNION ALL " + query).partitions_total, 20U);
}

TEST_F(StatementTest, OnlyExplainAnalyzeRunsTheQuery) {
  MakeNumbers("t", 1000, 100);
  const std::string query = "SELECT i FROM t WHERE i < 150";
  EXPECT_EQ(ProfileOf("EXPLAIN " + query).bytes_scanned, 0U);
  const std::string analyzed = Sql("EXPLAIN ANALYZE " + query);
  EXPECT_NE(analyzed.find("2 of 10 partitions"), std::string::npos) << analyzed;
  EXPECT_NE(analyzed.find("Total: 150 rows"), std::string::npos) << analyzed;
}

TEST_F(StatementTest, SettingsBelongToTheirConnection) {
  MakeNumbers("t", 1000, 100);
  const std::string query = "SELECT i FROM t WHERE i = 5";
  Sql("ALTER SESSION SET use_pruning = FALSE, USE_CACHED_RESULT = FALSE, QUERY_TAG = 'x'");
  EXPECT_EQ(ProfileOf(query).partitions_scanned, 10U);
  Result other = database.Connect().Execute(query);
  RowsOf(other);
  EXPECT_EQ(other.profile().partitions_scanned, 1U);
  Sql("ALTER SESSION UNSET USE_PRUNING");
  EXPECT_EQ(ProfileOf(query).partitions_scanned, 1U);
}

TEST_F(StatementTest, DefaultPartitionRowsYieldsToTheTable) {
  Sql("CREATE TABLE plain (a INT)");
  Sql("CREATE TABLE own (a INT) PARTITION_ROWS = 2");
  Sql("ALTER SESSION SET DEFAULT_PARTITION_ROWS = 1");
  Sql("INSERT INTO plain VALUES (1), (2), (3), (4)");
  Sql("INSERT INTO own SELECT a FROM plain");
  EXPECT_EQ(ProfileOf("SELECT a FROM plain").partitions_total, 4U);
  EXPECT_EQ(ProfileOf("SELECT a FROM own").partitions_total, 2U);
}

TEST_F(StatementTest, AForcedEncodingIsUsed) {
  MakeNumbers("t", 10000, 10000);
  const auto bytes_under = [&](const std::string& encoding) {
    Sql("ALTER SESSION SET FORCE_ENCODING = " + encoding);
    Sql("CREATE OR REPLACE TABLE u COMPRESSION = NONE AS SELECT i FROM t");
    return ProfileOf("SELECT i FROM u").bytes_scanned;
  };
  EXPECT_GT(bytes_under("plain"), 2 * bytes_under("'AUTO'"));
}

TEST_F(StatementTest, ABadSettingSetsNone) {
  MakeNumbers("t", 1000, 100);
  const std::string set = "ALTER SESSION SET USE_PRUNING = FALSE, ";
  EXPECT_TRUE(Fails(set + "USE_CACHE_RESULT = TRUE", ErrorKind::kBinding, "USE_CACHED_RESULT\"?"));
  EXPECT_TRUE(Fails(set + "USE_CACHED_RESULT = 7", ErrorKind::kBinding, "TRUE or FALSE"));
  EXPECT_TRUE(Fails(set + "FORCE_ENCODING = zip", ErrorKind::kBinding, "run_length"));
  EXPECT_TRUE(Fails(set + "DEFAULT_PARTITION_ROWS = 0", ErrorKind::kBinding, "from 1"));
  EXPECT_TRUE(Fails(set + "DEFAULT_PARTITION_ROWS = 1.5", ErrorKind::kBinding, "whole"));
  EXPECT_EQ(ProfileOf("SELECT i FROM t WHERE i = 5").partitions_scanned, 1U);
}

TEST_F(StatementTest, CancelStopsOnlyWhatIsUnderWay) {
  MakeNumbers("t", 1000, 100);
  Result result = connection.Execute("SELECT i FROM t");
  connection.Cancel();
  EXPECT_TRUE(Throws([&] { result.Next(); }, ErrorKind::kCancelled, "cancelled"));

  connection.OnProgress([this](const Progress&) { connection.Cancel(); });
  EXPECT_TRUE(Fails("INSERT INTO t SELECT i FROM t", ErrorKind::kCancelled, "cancelled"));
  connection.OnProgress({});
  EXPECT_EQ(Sql("SELECT COUNT(*) FROM t"), "1000");
  EXPECT_EQ(CountDataFiles(), 10U);
}

TEST_F(StatementTest, TheMemoryLimitFailsAStatementAndNotTheNext) {
  MakeNumbers("t", 300'000, 50'000);
  connection = Database(path, {.threads = 1, .memory_limit_bytes = 2 << 20}).Connect();
  EXPECT_TRUE(
      Fails("SELECT MEDIAN(i) OVER () FROM t", ErrorKind::kOutOfMemory, "memory limit of 2.0 MiB"));
  EXPECT_EQ(Sql("SELECT i FROM t WHERE i < 2 ORDER BY i DESC"), "1;0");
}

TEST_F(StatementTest, OptionsAreResolvedAndChecked) {
  const DatabaseOptions chosen = Database(path).options();
  EXPECT_GE(chosen.threads, 1U);
  EXPECT_GT(chosen.memory_limit_bytes, 0U);
  EXPECT_LT(chosen.memory_limit_bytes, UsableMemoryBytes());
  EXPECT_EQ(Database(path, {.threads = chosen.threads + 3}).options().threads, chosen.threads + 3);
  EXPECT_TRUE(Throws([&] { Database(path, {.threads = 1 << 20}); }, ErrorKind::kUsage, "threads"));
  EXPECT_TRUE(
      Throws([&] { Database(path, {.memory_limit_bytes = 5}); }, ErrorKind::kUsage, "memory"));
}

TEST_F(StatementTest, TheTightestControlGroupSetsTheMemory) {
  WriteFile("cgroup/a/memory.max", "3000\n");
  WriteFile("cgroup/a/b/memory.max", "max\n");
  WriteFile("cgroup/a/b/c/memory.max", "5000\n");
  WriteFile("cgroup/memory/memory.limit_in_bytes", "7000\n");
  const std::string root = folder / "cgroup";
  EXPECT_EQ(ControlGroupMemoryLimit("0::/a/b/c\n", root), 3000U);
  EXPECT_EQ(ControlGroupMemoryLimit("5:cpu:/a\n4:memory:/of/the/host\n", root), 7000U);
  EXPECT_EQ(ControlGroupMemoryLimit("0::/\n", root), std::nullopt);
}

TEST_F(StatementTest, ConnectionsWorkSideBySide) {
  Sql("CREATE TABLE t (a INT)");
  {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int t = 0; t < 4; ++t) {
      threads.emplace_back([this] {
        Connection own = database.Connect();
        for (int i = 0; i < 10; ++i) {
          own.Execute("INSERT INTO t VALUES (1), (-1)");
          Result sum = own.Execute("SELECT SUM(a + 0) FROM t");
          EXPECT_EQ(RowsOf(sum), "0");
        }
      });
    }
  }
  EXPECT_EQ(Sql("SELECT COUNT(*) FROM t"), "80");
}

TEST(ScriptTest, StatementsKnowTheirPlaceHoweverTheTextArrives) {
  const std::string script = "SELECT 'é;';; SELECT 2; -- no; more\n\n  SELECT /* ; */ 3";
  for (const size_t piece : {size_t{1}, size_t{7}, script.size()}) {
    ScriptSplitter splitter;
    std::string seen;
    for (size_t at = 0; at < script.size(); at += piece) {
      splitter.Append(script.substr(at, piece));
      if (at + piece >= script.size()) splitter.Close();
      while (const auto next = splitter.Next()) {
        seen += std::to_string(next->origin.line) + ":" + std::to_string(next->origin.column) +
                " " + next->text + "|";
      }
    }
    EXPECT_EQ(seen, "1:1 SELECT 'é;'|1:15 SELECT 2|3:3 SELECT /* ; */ 3|");
  }
  EXPECT_EQ(SplitScript(script).size(), 3U);
}

TEST(ScriptTest, ACaretStandsUnderTheError) {
  const std::string sql = "SELECT a\r\n\tFROM '日本' x\r\nLIMIT 1";
  const Error error(ErrorKind::kSyntax, "wrong", sql.find('x'));
  EXPECT_EQ(FormatError(error, sql, {.line = 10, .column = 30}),
            "wrong\n"
            "  at line 11, column 12:\n"
            "     FROM '日本' x\n"
            "                 ^");
  EXPECT_EQ(FormatError(Error(ErrorKind::kSyntax, "ends", 3), "a +", {.column = 5}),
            "ends\n  at line 1, column 8:\n    a +\n       ^");
  EXPECT_EQ(FormatError(Error(ErrorKind::kIo, "nowhere"), sql), "nowhere");
}

TEST(ScriptTest, ALongLineIsCutAroundTheError) {
  const std::string sql = std::string(1000, 'a') + "X" + std::string(1000, 'b');
  EXPECT_EQ(FormatError(Error(ErrorKind::kSyntax, "wrong", 1000), sql),
            "wrong\n  at line 1, column 1001:\n    ..." + std::string(48, 'a') + "X" +
                std::string(47, 'b') + "...\n" + std::string(55, ' ') + "^");
}

}  // namespace
}  // namespace drumlin
