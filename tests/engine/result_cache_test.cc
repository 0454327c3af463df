// When a result is reused, and above all when it is not.
#include <gmock/gmock.h>

#include <thread>

#include "engine/results/result_reuse.h"
#include "functions/builder.h"
#include "tests/engine/retention_fixture.h"

namespace drumlin {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSum = "SELECT SUM(i) FROM t WHERE i % 2 = 1";

// "ran: 1,a" or "reused: 1,a".
std::string AskIn(Connection& connection, const std::string& sql) {
  Result result = connection.Execute(sql);
  const std::string rows = RowsOf(result);
  return (result.profile().result_reused ? "reused: " : "ran: ") + rows;
}

class ResultCacheTest : public RetentionFixture {
 protected:
  ResultCacheTest() {
    Sql("CREATE TABLE t (i INTEGER) DATA_RETENTION_TIME_IN_DAYS = 1");
    Sql("INSERT INTO t VALUES (1), (2), (3)");
  }

  std::string Ask(const std::string& sql) { return AskIn(connection, sql); }

  void ExpectRunsOnce(const std::string& sql, const std::string& rows) {
    EXPECT_EQ(Ask(sql), "ran: " + rows) << sql;
    EXPECT_EQ(Ask(sql), "reused: " + rows) << sql;
  }

  void ExpectAlwaysRuns(const std::string& sql) {
    for (int run = 0; run < 2; ++run) EXPECT_FALSE(ProfileOf(sql).result_reused) << sql;
  }

  // The files that hold any.
  std::vector<fs::path> Entries() const {
    std::vector<fs::path> entries;
    std::error_code absent;
    for (const auto& file : fs::directory_iterator(folder / "db/results", absent)) {
      if (file.path().filename() != "tally") entries.push_back(file.path());
    }
    return entries;
  }

  Connection Open(const std::string& at) { return Database(at, database.options()).Connect(); }
};

TEST_F(ResultCacheTest, ReusesAResultWithoutScanningAnything) {
  const std::string sql = "SELECT i FROM t WHERE i > (SELECT MIN(i + i % 2) FROM t) ORDER BY i";
  EXPECT_EQ(ProfileOf(sql).scans.size(), 2);
  const StatementProfile again = ProfileOf(sql);
  EXPECT_TRUE(again.result_reused);
  EXPECT_TRUE(again.scans.empty());
  EXPECT_EQ(again.partitions_scanned + again.bytes_scanned, 0);
  EXPECT_EQ(Sql("SELECT result_reused, rows_produced, bytes_scanned > 0 FROM "
                "information_schema.query_history WHERE query_text LIKE 'SELECT i FROM%' "
                "ORDER BY 1"),
            "false,1,true;true,1,false");
  Connection elsewhere = Open(path);
  EXPECT_EQ(AskIn(elsewhere, sql), "reused: 3");
}

TEST_F(ResultCacheTest, GivesBackEveryTypeNullAndName) {
  MakeNumbers("n", 2500, 1100);
  const std::string sql =
      "SELECT i AS \"Größe\", NULLIF(i % 3, 0) AS i, NULL, i % 2 = 0, i::DECIMAL(38,7) / 1 AS d, "
      "IFF(i % 5 = 0, NULL, i)::DECIMAL(38,7), i::FLOAT, '2020-01-01'::DATE + i::INTEGER, "
      "TO_TIMESTAMP(i, 9), IFF(i % 7 = 0, NULL, REPEAT('é', i % 4)), 'ab'::BINARY FROM n";
  Result first = connection.Execute(sql);
  const std::string rows = RowsOf(first);
  Result second = connection.Execute(sql);
  EXPECT_TRUE(second.profile().result_reused);
  EXPECT_EQ(RowsOf(second), rows);
  ASSERT_EQ(second.columns().size(), first.columns().size());
  for (size_t i = 0; i < first.columns().size(); ++i) {
    EXPECT_EQ(second.columns()[i].name, first.columns()[i].name);
    EXPECT_EQ(second.columns()[i].type, first.columns()[i].type);
  }
  ExpectRunsOnce("SELECT i FROM t WHERE i > 9", "");
}

TEST_F(ResultCacheTest, MissesOnEveryNewVersion) {
  Sql("CREATE TABLE other AS SELECT 9::INTEGER AS i");
  ExpectRunsOnce(kSum, "4");
  const std::pair<const char*, const char*> changes[] = {
      {"INSERT INTO t VALUES (1), (3)", "8"}, {"ALTER TABLE t CLUSTER BY (i)", "8"},
      {"ALTER TABLE t RECLUSTER", "8"},       {"UPDATE t SET i = 5 WHERE i = 2", "13"},
      {"DELETE FROM t WHERE i = 1", "11"},    {"ALTER TABLE t ADD COLUMN j INTEGER", "11"},
      {"ALTER TABLE t SWAP WITH other", "9"}, {"CREATE OR REPLACE TABLE t AS SELECT 7 AS i", "7"},
      {"TRUNCATE TABLE t", "NULL"},
  };
  for (const auto& [change, sum] : changes) {
    SCOPED_TRACE(change);
    Sql(change);
    ExpectRunsOnce(kSum, sum);
  }
  EXPECT_EQ(Entries().size(), 1);
  Sql("INSERT INTO other VALUES (1, 1)");
  EXPECT_EQ(Ask(kSum), "reused: NULL");
  Sql("DROP TABLE t");
  EXPECT_TRUE(Fails(kSum, ErrorKind::kBinding, "\"t\""));
}

TEST_F(ResultCacheTest, FollowsViewsAndTablesThatOnlyASubqueryReads) {
  Sql("CREATE TABLE bound AS SELECT 1 AS low");
  Sql("CREATE VIEW inner_view AS SELECT i FROM t WHERE i > (SELECT low FROM bound)");
  Sql("CREATE VIEW v AS SELECT SUM(i) AS s FROM inner_view");
  ExpectRunsOnce("SELECT * FROM v", "5");
  Sql("UPDATE bound SET low = 2");
  ExpectRunsOnce("SELECT * FROM v", "3");
  Sql("CREATE OR REPLACE VIEW inner_view AS SELECT i FROM t");
  ExpectRunsOnce("SELECT * FROM v", "6");
  Sql("DROP VIEW v");
  Sql("CREATE TABLE v AS SELECT 8 AS s");
  ExpectRunsOnce("SELECT * FROM v", "8");
}

TEST_F(ResultCacheTest, ResolvesNamesAsTheSessionDoes) {
  Sql("CREATE SCHEMA s");
  Sql("CREATE TABLE s.t AS SELECT 11 AS i");
  Sql("USE SCHEMA public");
  ExpectRunsOnce(kSum, "4");
  Sql("USE SCHEMA s");
  ExpectRunsOnce(kSum, "11");
  Sql("USE SCHEMA public");
  EXPECT_EQ(Ask(kSum), "reused: 4");
  Sql("CREATE TEMPORARY TABLE t AS SELECT 21 AS i");
  ExpectRunsOnce(kSum, "21");
  Connection other = database.Connect();
  EXPECT_EQ(AskIn(other, kSum), "ran: 4");
}

// The clock stands still, so both futures have the same ids, versions, times and sizes.
TEST_F(ResultCacheTest, MissesInAFolderThatWasRestoredAndChangedAgain) {
  for (const char* row : {"5", "7", "9"}) Sql(std::string("INSERT INTO t VALUES (") + row + ")");
  const std::string restored = folder / "restored";
  fs::copy(path, restored, fs::copy_options::recursive);
  Sql("DELETE FROM t WHERE i = 5");
  ExpectRunsOnce(kSum, "20");
  const fs::path entry = Entries().at(0);
  const fs::path copy = restored / fs::relative(entry, path);
  fs::create_directory(copy.parent_path());
  fs::copy(entry, copy);
  fs::last_write_time(copy, fs::last_write_time(entry));
  AskIn(connection = Open(restored), "DELETE FROM t WHERE i = 7");
  EXPECT_EQ(Ask(kSum), "ran: 18");
}

TEST_F(ResultCacheTest, NeverReusesWhatMayChangeByItself) {
  Sql("CREATE VIEW recent AS SELECT i FROM t WHERE CURRENT_DATE > '2000-01-01'");
  Sql("CREATE STREAM s ON TABLE t");
  Advance(10 * kSecond);
  for (const char* sql : {
           "SELECT CURRENT_TIMESTAMP(0) FROM t",
           "SELECT * FROM recent",
           "SELECT i FROM t WHERE i < (SELECT YEAR(SYSDATE()))",
           "SELECT i FROM t WHERE i IN (SELECT UNIFORM(1, 3, RANDOM()))",
           "SELECT (SELECT MAX(RANDOM(7)) FROM t)",
           "SELECT i FROM t ORDER BY RANDOM()",
           "SELECT i FROM t LIMIT DAY(CURRENT_DATE)",
           "SELECT LAST_QUERY_ID() FROM t",
           "SELECT CURRENT_SCHEMA() FROM t",
           "SELECT SYSTEM$STREAM_HAS_DATA('s') FROM t",
           "SELECT SYSTEM$CLUSTERING_DEPTH('t', '(i)') FROM t",
           "SELECT COUNT(*) FROM t, information_schema.tables",
           "SELECT i FROM t UNION ALL SELECT i FROM s",
           "SELECT i FROM t CHANGES(INFORMATION => DEFAULT) AT(STREAM => 's')",
           "SELECT i FROM t CHANGES(INFORMATION => DEFAULT) AT(TIMESTAMP => '2020-09-13 12:26:45')",
           "SELECT i FROM t AT(STREAM => 's')",
           "SELECT i FROM t AT(OFFSET => -1)",
           "SELECT i FROM t AT(TIMESTAMP => CURRENT_TIMESTAMP)",
           "EXPLAIN ANALYZE SELECT i FROM t",
           "SHOW TABLES",
       }) {
    ExpectAlwaysRuns(sql);
  }
  EXPECT_THAT(Entries(), testing::IsEmpty());
}

// A function of no arguments that is added later is covered too.
TEST_F(ResultCacheTest, AgreesWithARunForEveryFunctionOfNoArguments) {
  Connection uncached = database.Connect();
  uncached.Execute("ALTER SESSION SET USE_CACHED_RESULT = FALSE");
  std::vector<std::string> reused;
  for (const std::string& name : ScalarFunctionNames()) {
    const std::string sql = "SELECT " + name + "() FROM t LIMIT 1";
    if (Fails(sql, ErrorKind::kBinding, "") || Fails(sql, ErrorKind::kSyntax, "")) continue;
    Advance(kDay - kSecond);
    const std::string answer = Ask(sql);
    if (!answer.starts_with("reused")) continue;
    reused.push_back(name);
    EXPECT_EQ("ran" + answer.substr(answer.find(':')), AskIn(uncached, sql)) << name;
  }
  EXPECT_THAT(reused, testing::ElementsAre("PI"));
}

TEST_F(ResultCacheTest, ReusesTimeTravelOnlyWhileItIsInReach) {
  const std::string sql =
      "SELECT * FROM t AT(STATEMENT => '" + Sql("SELECT LAST_QUERY_ID()") + "')";
  Advance(kSecond);
  Sql("DELETE FROM t");
  ExpectRunsOnce(sql, "1;2;3");
  Sql("ALTER TABLE t ADD COLUMN j INTEGER");
  Advance(kDay / 2);
  ExpectRunsOnce(sql, "1,NULL;2,NULL;3,NULL");
  Advance(kDay / 2 + kSecond);
  EXPECT_TRUE(Fails(sql, ErrorKind::kBinding, "earliest"));
}

TEST_F(ResultCacheTest, KeepsUncommittedChangesOutBothWays) {
  ExpectRunsOnce(kSum, "4");
  Sql("BEGIN");
  EXPECT_EQ(Ask(kSum), "reused: 4");
  Sql("INSERT INTO t VALUES (5)");
  EXPECT_EQ(Ask(kSum), "ran: 9");
  EXPECT_EQ(Ask(kSum), "ran: 9");
  Sql("ROLLBACK");
  EXPECT_EQ(Ask(kSum), "reused: 4");
}

TEST_F(ResultCacheTest, StoresALateReadUnderTheVersionThatItSaw) {
  Result early = connection.Execute(kSum);
  Sql("INSERT INTO t VALUES (5)");
  EXPECT_EQ(RowsOf(early), "4");
  EXPECT_EQ(Ask(kSum), "ran: 9");
}

TEST_F(ResultCacheTest, StoresOnlyWhatWasReadToItsEnd) {
  MakeNumbers("n", 20'000, 100);
  EXPECT_TRUE(connection.Execute("SELECT i FROM n").Next());
  Result cancelled = connection.Execute("SELECT i FROM n");
  EXPECT_TRUE(cancelled.Next());
  connection.Cancel();
  EXPECT_TRUE(Throws([&] { RowsOf(cancelled); }, ErrorKind::kCancelled, "cancelled"));
  EXPECT_TRUE(Fails("SELECT 1 / (19999 - i) FROM n", ErrorKind::kData, "zero"));
  EXPECT_THAT(Entries(), testing::IsEmpty());
}

TEST_F(ResultCacheTest, ObeysTheSettings) {
  Sql("ALTER SESSION SET USE_CACHED_RESULT = FALSE");
  ExpectAlwaysRuns(kSum);
  EXPECT_FALSE(fs::exists(folder / "db/results"));
  Sql("ALTER SESSION UNSET USE_CACHED_RESULT");
  ExpectRunsOnce(kSum, "4");
  EXPECT_GT(ProfileOf(std::string("EXPLAIN ANALYZE ") + kSum).bytes_scanned, 0);
  Sql("ALTER SESSION SET QUERY_TAG = 'other'");
  EXPECT_EQ(Ask(kSum), "reused: 4");
  Sql("ALTER SESSION SET USE_PRUNING = FALSE");
  ExpectRunsOnce(kSum, "4");
  Sql("ALTER SESSION SET USE_CACHED_RESULT = FALSE");
  ExpectAlwaysRuns(kSum);
}

TEST_F(ResultCacheTest, LivesADayFromItsLastUseAndAtMost31) {
  Sql(kSum);
  Advance(kDay);
  EXPECT_EQ(Ask(kSum), "ran: 4");
  for (int day = 1; day <= 31; ++day) {
    Advance(kDay - 1);
    ASSERT_EQ(Ask(kSum), "reused: 4") << day;
  }
  Advance(31);
  ExpectRunsOnce(kSum, "4");
}

TEST_F(ResultCacheTest, MaintenanceRemovesWhatHasExpired) {
  Sql("SELECT i FROM t");
  Advance(kDay / 2);
  Sql(kSum);
  EXPECT_EQ(connection.Maintain().cached_results_deleted, 0);
  Advance(kDay / 2);
  EXPECT_EQ(connection.Maintain().cached_results_deleted, 1);
  EXPECT_EQ(Entries().size(), 1);
  EXPECT_EQ(Ask(kSum), "reused: 4");
}

TEST_F(ResultCacheTest, NeverFailsAQueryForWantOfItsFolder) {
  WriteFile("db/results", "a file in the folder's place");
  ExpectAlwaysRuns(kSum);
  EXPECT_EQ(connection.Maintain().cached_results_deleted, 0);
  fs::remove(folder / "db/results");
  ExpectRunsOnce(kSum, "4");
  fs::remove_all(folder / "db/results");
  ExpectRunsOnce(kSum, "4");
}

TEST_F(ResultCacheTest, BoundsAnEntryByTheMemoryLimit) {
  MakeNumbers("n", 20'000, 1000);
  connection = Database(path, {.threads = 2, .memory_limit_bytes = 2 << 20}).Connect();
  ExpectAlwaysRuns("SELECT i FROM n");
  ProfileOf("SELECT i FROM n LIMIT 10000");
  EXPECT_TRUE(ProfileOf("SELECT i FROM n LIMIT 10000").result_reused);
}

TEST(ResultWorthTest, StoresALargeResultOnlyIfItWasSlowToCompute) {
  using std::chrono::milliseconds;
  EXPECT_TRUE(IsWorthStoring(1 << 20, milliseconds(0)));
  EXPECT_FALSE(IsWorthStoring(8 << 20, milliseconds(20)));
  EXPECT_TRUE(IsWorthStoring(8 << 20, milliseconds(200)));
}

TEST_F(ResultCacheTest, NeverGivesAReaderLessThanWasCommitted) {
  constexpr int kInserts = 25;
  std::atomic<int> committed = 3;
  const auto read = [&] {
    Connection own = Open(path);
    for (int seen = 0; seen < 3 + kInserts;) {
      const int least = committed;
      Result result = own.Execute("SELECT COUNT(*) FROM t");
      seen = std::stoi(RowsOf(result));
      ASSERT_GE(seen, least);
    }
  };
  const std::jthread first(read);
  const std::jthread second(read);
  for (int i = 0; i < kInserts; ++i, ++committed) Sql("INSERT INTO t VALUES (0)");
}

}  // namespace
}  // namespace drumlin
