// Queries on a cluster give the answers, the order, the errors and the counts of local ones.
#include "tests/cluster/cluster_fixture.h"

namespace drumlin {
namespace {

using testing::HasSubstr;
using testing::Not;

using ClusterQueryTest = ClusterFixture;

// None stops early, so each reads the same partitions wherever it runs.
constexpr const char* kQueries[] = {
    "SELECT * FROM t WHERE i BETWEEN 1500 AND 9000",
    "SELECT name, amount * 2 FROM t WHERE few = 3 AND name LIKE '%77%'",
    "SELECT i FROM t WHERE few = 1 AND i < 5000 UNION ALL SELECT id FROM d UNION ALL "
    "SELECT i FROM t WHERE i > 38000",
    "SELECT COUNT(*), SUM(amount), MIN(name), MAX(i), COUNT(half) FROM t WHERE i >= 1234",
    "SELECT few, SUM(i), AVG(amount), HASH_AGG(name), HLL(name), ROUND(STDDEV(i), 3) FROM t "
    "GROUP BY few ORDER BY few",
    "SELECT COUNT(DISTINCT name), COUNT(DISTINCT few, half), SUM(DISTINCT amount), SUM(i) FROM t",
    "SELECT few, COUNT(DISTINCT name) FROM t GROUP BY few ORDER BY few",
    "SELECT MEDIAN(half), MEDIAN(DISTINCT amount) FROM t",
    "SELECT few = 1, MEDIAN(i), COUNT(*) FROM t GROUP BY 1 ORDER BY 1",
    "SELECT name, SUM(i), COUNT(DISTINCT few) FROM t GROUP BY name HAVING COUNT(*) > 1 ORDER BY 1",
    "SELECT n, COUNT(*) FROM (SELECT name, COUNT(*) AS n FROM t GROUP BY name) GROUP BY n ORDER BY "
    "n",
    "SELECT COUNT(*), SUM(s) FROM (SELECT s FROM (SELECT name, SUM(i) AS s FROM t GROUP BY name) "
    "GROUP BY s)",
    "SELECT HASH_AGG(*) FROM (SELECT DISTINCT half FROM t)",
    "SELECT label, SUM(amount) FROM t JOIN d ON few = id GROUP BY label ORDER BY label",
    "SELECT i, label FROM t LEFT JOIN d ON few = id WHERE i % 50 = 0",
    "SELECT COUNT(*) FROM t JOIN (SELECT id * 3000 AS k FROM d) ON i = k",
    "SELECT COUNT(*) FROM t WHERE few NOT IN (SELECT id FROM d) OR i < 10",
    "SELECT COUNT(*), COUNT(i) FROM t FULL JOIN d ON i = id - 2",
    "SELECT MAX(r) FROM (SELECT RANK() OVER (PARTITION BY few ORDER BY name) AS r FROM t)",
    "WITH w AS (SELECT i, name FROM t WHERE few = 2) SELECT COUNT(*) FROM w a, w b "
    "WHERE a.name = b.name",
};

std::string CountsOf(const StatementProfile& profile) {
  std::string text;
  for (const TableProfile& scan : profile.scans) {
    text +=
        fmt::format("{}: {} {} {} {}\n", scan.table, scan.partitions_total, scan.partitions_scanned,
                    scan.partitions_from_statistics, scan.bytes_scanned);
    for (const PredicateProfile& term : scan.predicates) {
      text += fmt::format("  {}: {}\n", term.text, term.partitions_pruned);
    }
  }
  return text;
}

TEST_F(ClusterQueryTest, GivesLocalAnswersAndCountsHoweverTasksAreRun) {
  MakeTables();
  for (const bool unruly : {false, true}) {
    Use({.worker = {.threads = unruly ? 2U : 1U},
         .twice = unruly,
         .shuffled = unruly,
         .misplaced = unruly});
    for (const char* sql : kQueries) {
      ExpectSameRows(sql);
      EXPECT_EQ(CountsOf(profile), CountsOf(ProfileOf(sql))) << sql;
      EXPECT_EQ(SumOverWorkers(&WorkerProfile::bytes_scanned), profile.bytes_scanned) << sql;
      EXPECT_EQ(SumOverWorkers(&WorkerProfile::tasks), tasks.size()) << sql;
    }
  }
}

TEST_F(ClusterQueryTest, AnswersFromStatisticsAndPrunesWithNoTask) {
  MakeTables();
  for (const char* sql : {"SELECT COUNT(*), SUM(i), MAX(amount) FROM t WHERE i >= 2000",
                          "SELECT name FROM t WHERE i < 0",
                          "SELECT few, COUNT(DISTINCT name) FROM t WHERE i < 0 GROUP BY few",
                          "SELECT COUNT(*) FROM t JOIN (SELECT -5 AS k) ON i = k"}) {
    EXPECT_EQ(Remote(sql), Sql(sql));
    EXPECT_TRUE(tasks.empty()) << sql;
    EXPECT_TRUE(profile.on_cluster);
    EXPECT_EQ(CountsOf(profile), CountsOf(ProfileOf(sql))) << sql;
  }
  ExpectSameRows("SELECT COUNT(*), SUM(i) FROM t WHERE i >= 2500");
  EXPECT_EQ(tasks.size(), 1);
  EXPECT_EQ(profile.partitions_from_statistics, 37);
}

TEST_F(ClusterQueryTest, MergesFewGroupsInATreeAndExchangesMany) {
  MakeTables();
  Use({.workers = 20});
  ExpectSameRows("SELECT few, SUM(amount) FROM t GROUP BY few ORDER BY few");
  EXPECT_GE(CountTasks("merge"), 2);
  EXPECT_EQ(CountTasks("exchange"), 0);
  EXPECT_EQ(std::ranges::count(tasks, true, &ClusterTask::wanted), CountTasks("merge"));

  Use({.workers = 3});
  ExpectSameRows("SELECT name, SUM(i) AS s FROM t GROUP BY name ORDER BY s DESC, name LIMIT 5");
  EXPECT_EQ(CountTasks("exchange"), 3);
  EXPECT_THAT(Remote("EXPLAIN ANALYZE SELECT name, SUM(i) FROM t GROUP BY name ORDER BY 2 LIMIT 5"),
              HasSubstr("exchange the groups by hash and finish them"));
}

TEST_F(ClusterQueryTest, StopsEarlyUnderALimitOrABound) {
  MakeTables();
  ExpectSameRows("SELECT i FROM t LIMIT 3 OFFSET 2");
  EXPECT_EQ(profile.partitions_scanned, 1);
  ExpectSameRows("SELECT i FROM t WHERE few = 0 LIMIT 700 OFFSET 10");
  EXPECT_LE(profile.partitions_scanned, 21);
  ExpectSameRows("SELECT i, name FROM t ORDER BY i DESC LIMIT 10");
  EXPECT_EQ(profile.partitions_scanned, 1);
  ExpectSameRows("SELECT name, i FROM t ORDER BY amount DESC, name, i LIMIT 1500");
  ExpectSameRows("SELECT i FROM t JOIN d ON few = id ORDER BY label || name, i LIMIT 4");
}

TEST_F(ClusterQueryTest, RaisesTheErrorsOfALocalQueryAndNoOthers) {
  MakeTables();
  const auto error_of = [](Connection& session, const std::string& sql) {
    try {
      Result result = session.Execute(sql);
      RowsOf(result);
    } catch (const Error& error) {
      return fmt::format("{} at {}", error.what(), error.position().value_or(0));
    }
    return std::string();
  };
  for (const char* sql : {"SELECT SUM(1 / (i - 30500)) FROM t", "SELECT 1 / (i - 30500) FROM t",
                          "SELECT i FROM t WHERE 1 / (i - 30500) > 0 ORDER BY name LIMIT 1"}) {
    EXPECT_THAT(error_of(remote, sql), HasSubstr("division by zero"));
    EXPECT_EQ(error_of(remote, sql), error_of(connection, sql));
  }
  // The second wave has the bad row, and in one worker's hands so has its one task.
  Use({.workers = 1});
  ExpectSameRows("SELECT 1 / (i - 4500) FROM t LIMIT 1200");
  ExpectSameRows(
      "SELECT COUNT(q) FROM (SELECT i, 1 / few AS q FROM t) FULL JOIN d ON i = id + 100000 "
      "WHERE i % 7 > 0");
}

TEST_F(ClusterQueryTest, KeepsVolatileFunctionsOnTheClient) {
  MakeTables(3000);
  Use({.twice = true});
  EXPECT_EQ(Remote("SELECT COUNT(DISTINCT UUID_STRING()), COUNT(DISTINCT RANDOM(1)) FROM t"),
            "3000,3000");
  ExpectSameRows("SELECT SUM(RANDOM(5) % 1000) FROM t WHERE few = 1");
  EXPECT_THAT(Remote("EXPLAIN SELECT RANDOM() FROM t"),
              HasSubstr("runs on the client: it calls a volatile function"));
}

TEST_F(ClusterQueryTest, ReadsThePastClonesStreamsAndATransactionsOwnFiles) {
  MakeTables(3000);
  const std::string before = Sql("SELECT HASH_AGG(i, name) FROM t");
  Sql("CREATE TABLE copy CLONE t");
  Sql("CREATE STREAM s ON TABLE t");
  const std::string id = connection.Execute("DELETE FROM t WHERE few = 2").statement_id();
  Sql("ALTER TABLE t ADD COLUMN extra INT");
  EXPECT_EQ(Remote("SELECT HASH_AGG(i, name) FROM t BEFORE(STATEMENT => '" + id + "')"), before);
  EXPECT_FALSE(tasks.empty());
  EXPECT_EQ(Remote("SELECT HASH_AGG(i, name) FROM copy"), before);
  ExpectSameRows("SELECT SUM(i + ZEROIFNULL(extra)) FROM t");
  EXPECT_EQ(Remote("SELECT COUNT(*) FROM s WHERE few = 2"), "429");

  remote.Execute("BEGIN");
  remote.Execute("INSERT INTO copy SELECT * FROM copy WHERE i < 10");
  remote.Execute("UPDATE copy SET few = 9 WHERE i IN (SELECT id FROM d)");
  EXPECT_EQ(Remote("SELECT SUM(i % 100) FROM copy WHERE few = 9"), "20");
  EXPECT_FALSE(tasks.empty());
  remote.Execute("ROLLBACK");
  EXPECT_EQ(Remote("SELECT HASH_AGG(i, name) FROM copy"), before);
}

TEST_F(ClusterQueryTest, ExplainsWhereEachStepRunsWithoutAskingTheCluster) {
  MakeTables(3000);
  const std::string sql =
      "EXPLAIN SELECT label, RANK() OVER (ORDER BY SUM(i)) FROM t JOIN d ON few = id GROUP BY 1";
  const std::string plan = Remote(sql);
  EXPECT_TRUE(tasks.empty());
  EXPECT_THAT(plan, HasSubstr("runs on the client: a window needs its rows in one place"));
  EXPECT_THAT(plan, HasSubstr("whose states are merged in a tree; the client finishes it"));
  EXPECT_THAT(plan, HasSubstr("runs on the workers, to which its right side is broadcast"));
  remote.UseCluster(nullptr);
  EXPECT_THAT(Remote(sql), Not(HasSubstr("runs on")));
  EXPECT_FALSE(profile.on_cluster);
  EXPECT_THAT(ToJson(profile), Not(HasSubstr("workers")));
}

class SmallClientTest : public ClusterFixture {
 protected:
  SmallClientTest() {
    MakeTables();
    remote = Database(path, {.threads = 2, .memory_limit_bytes = 4 << 20}).Connect();
    remote.Execute("ALTER SESSION SET USE_CACHED_RESULT = FALSE");
    Use({});
  }
};

TEST_F(SmallClientTest, AsksForALargeResultAWaveAtATime) {
  Result result = remote.Execute("SELECT i, REPEAT(name, 10), name, name, name, amount FROM t");
  ASSERT_TRUE(result.Next().has_value());
  EXPECT_FALSE(cluster->TakeSubmitted().empty());
  EXPECT_LT(result.profile().partitions_scanned, 40);
  RowsOf(result);
  EXPECT_FALSE(cluster->TakeSubmitted().empty());
  EXPECT_EQ(result.profile().partitions_scanned, 40);
}

TEST_F(SmallClientTest, ReadsForItselfWhatWouldNotFitInAPart) {
  const std::string sql = "SELECT i, REPEAT('x', IFF(i BETWEEN 5000 AND 5999, 2000, 1)) FROM t";
  ExpectSameRows(sql);
  EXPECT_EQ(CountsOf(profile), CountsOf(ProfileOf(sql)));
  EXPECT_LT(SumOverWorkers(&WorkerProfile::bytes_scanned), profile.bytes_scanned);
  EXPECT_THAT(Remote("EXPLAIN ANALYZE " + sql), HasSubstr("that workers handed back"));
}

TEST_F(SmallClientTest, TakesManyGroupsInSharesThatFit) {
  Use({.workers = 1});
  ExpectSameRows("SELECT i, MIN(name), MAX(name) FROM t GROUP BY i ORDER BY i");
  EXPECT_GE(CountTasks("exchange"), 3);
}

TEST_F(SmallClientTest, JoinsOnTheClientWhereTheRightSideProvesLarge) {
  const std::string sql =
      "SELECT COUNT(*), SUM(LENGTH(wide || name || label)) FROM t JOIN d ON few = d.id LEFT JOIN "
      "(SELECT i AS k, MAX(REPEAT(name, 100)) AS wide FROM t WHERE i < 1000 GROUP BY i) ON half = "
      "k";
  EXPECT_THAT(Remote("EXPLAIN " + sql), Not(HasSubstr("may be broadcast")));
  ExpectSameRows(sql);
  EXPECT_EQ(CountsOf(profile), CountsOf(ProfileOf(sql)));
  EXPECT_THAT(Remote("EXPLAIN ANALYZE " + sql), HasSubstr("its right side proved to be over"));
  EXPECT_THAT(Remote("EXPLAIN SELECT COUNT(*) FROM t a JOIN t b USING (name)"),
              HasSubstr("its right side is likely to be over"));
}

TEST_F(ClusterQueryTest, WorkersSpillAndSaySo) {
  MakeTables(120'000, 60'000);
  Use({.workers = 1, .worker = {.threads = 1, .memory_limit_bytes = 1 << 20}});
  for (const char* sql :
       {"SELECT HASH_AGG(*) FROM (SELECT name, few, SUM(i) FROM t GROUP BY name, few)",
        "SELECT MEDIAN(i), MEDIAN(i * 2), MEDIAN(i * 3) FROM t"}) {
    ExpectSameRows(sql);
    EXPECT_GT(profile.bytes_spilled_to_local_storage, 0) << sql;
  }
}

}  // namespace
}  // namespace drumlin
