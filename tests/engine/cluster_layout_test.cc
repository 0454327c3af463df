#include "drumlin/advice.h"
#include "storage/storage.h"
#include "tests/engine/cluster_writes_fixture.h"

namespace drumlin {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

class ClusterLayoutTest : public ClusterWritesFixture {
 protected:
  // The tables a and b, alike and unsorted.
  void MakeTwins(const std::string& key, int rows = 6000) {
    for (const std::string table : {"a", "b"}) {
      connection.LoadFiles(table, {WriteFile("a.csv", Csv(rows))},
                           {.replace = true, .partition_rows = 200});
      if (!key.empty()) Sql("ALTER TABLE " + table + " CLUSTER BY (" + key + ")");
    }
  }

  void ExpectAsWellClustered() {
    EXPECT_TRUE(SameRows("a", "b"));
    const ClusteringReport local = connection.Clustering("a");
    const ClusteringReport found = connection.Clustering("b");
    EXPECT_LE(found.depth.average_depth, local.depth.average_depth * 1.1);
    EXPECT_LE(found.depth.partitions, local.depth.partitions * 1.25);
    EXPECT_EQ(connection.Recluster("b").rows_rewritten, 0U);
  }

  // Of each row, by its column id.
  std::map<int64_t, std::pair<int64_t, int64_t>> Lineage(const std::string& name) const {
    const auto table = Storage(path).FindTable({name});
    std::map<int64_t, std::pair<int64_t, int64_t>> rows;
    for (size_t partition = 0; partition < table->zones().size(); ++partition) {
      const Column ids = table->ReadColumn(partition, 0);
      const RowLineage lineage = table->ReadLineage(partition);
      for (size_t row = 0; row < ids.size(); ++row) {
        rows[ids.values<int64_t>()[row]] = {lineage.row_ids.values<int64_t>()[row],
                                            lineage.versions.values<int64_t>()[row]};
      }
    }
    return rows;
  }

  size_t Commits() const { return Storage(path).ListCommits().size(); }

  static std::string Comparable(Advice advice) {
    advice.elapsed_seconds = 0;
    return ToJson(advice);
  }
};

TEST_F(ClusterLayoutTest, ASortedLoadGivesTheOrderOfALocalOne) {
  const Paths files = {WriteFile("a.csv", Csv(6000))};
  // With NULLs, few values, one value, several parts, an expression and a curve.
  for (const std::string key :
       {"k", "word", "YEAR(day)", "day, word, k", "UPPER(word), -id", "HILBERT(k, day)"}) {
    SCOPED_TRACE(key);
    const LoadSettings settings{.replace = true, .partition_rows = 200, .cluster_by = key};
    connection.LoadFiles("a", files, settings);
    shared.LoadFiles("b", files, settings);
    EXPECT_GE(Tasks()["sort"], 5);
    ExpectAsWellClustered();
  }
  EXPECT_EQ(connection.Maintain().orphans_deleted, 0U);
  EXPECT_THAT(connection.Check().problems, IsEmpty());
}

TEST_F(ClusterLayoutTest, ACurveGetsTheRanksOfALocalLoadFromASample) {
  std::mt19937 random(1);
  std::string csv = "x,y\n";
  for (int i = 0; i < 150'000; ++i) {
    csv += std::to_string(random() % 9999) + "," + std::to_string(random() % 9999) + "\n";
  }
  const LoadSettings settings{.cluster_by = "ZORDER(x, y)"};
  connection.LoadFiles("a", {WriteFile("a.csv", csv)}, settings);
  shared.LoadFiles("b", {folder / "a.csv"}, settings);
  const Storage storage(path);
  EXPECT_TRUE(*storage.FindTable({"a"})->definition().clustering.key ==
              *storage.FindTable({"b"})->definition().clustering.key);
}

TEST_F(ClusterLayoutTest, WorkersWithLittleMemorySortInManyBatches) {
  UseCluster({.workers = 2, .worker = {.threads = 2, .memory_limit_bytes = 6 << 20}});
  const Paths files = {WriteFile("a.csv", Csv(60'000))};
  for (const std::string table : {"a", "b"}) {
    connection.LoadFiles(table, files, {.partition_rows = 4000});
    Sql("ALTER TABLE " + table + " CLUSTER BY (word, day)");
  }
  connection.Recluster("a");
  EXPECT_GT(shared.Recluster("b").cpu_seconds, 0);
  EXPECT_GE(Tasks()["sort"], 3);
  EXPECT_TRUE(SameRows("a", "b"));
}

TEST_F(ClusterLayoutTest, ASortedLoadOfNoRowOrOfABadOneIsAsLocally) {
  shared.LoadFiles("t", {WriteFile("none.csv", "x,y\n")}, {.cluster_by = "HILBERT(x, y)"});
  EXPECT_THAT(Sql("SHOW TABLES"), HasSubstr("HILBERT(x, y)"));
  const Paths files = {WriteFile("a.csv", Csv(6000))};
  const LoadSettings settings{.partition_rows = 200, .cluster_by = "1 / (id - 5000)"};
  const std::string local = ErrorOf([&] { connection.LoadFiles("u", files, settings); });
  EXPECT_THAT(local, HasSubstr("division by zero"));
  EXPECT_EQ(ErrorOf([&] { shared.LoadFiles("u", files, settings); }), local);
  EXPECT_EQ(CountDataFiles(), 0U);
}

TEST_F(ClusterLayoutTest, ReclusteringKeepsLineageAndCommitsOnce) {
  UseCluster({.twice = true, .shuffled = true});
  for (const std::string key : {"k", "ZORDER(k, day)"}) {
    MakeTwins(key);
    for (const std::string table : {"a", "b"}) {
      Sql("UPDATE " + table + " SET k = id WHERE id % 7 = 0 AND id < 3000");
      Sql("ALTER TABLE " + table + " ADD COLUMN later INT");
    }
    const auto lineage = Lineage("b");
    const ReclusterReport local = connection.Recluster("a");
    const size_t commits = Commits();
    const ReclusterReport report = shared.Recluster("b");
    EXPECT_EQ(Commits(), commits + 1);
    EXPECT_EQ(report.rows_rewritten, local.rows_rewritten);
    EXPECT_EQ(report.depth_before, local.depth_before);
    EXPECT_TRUE(Lineage("b") == lineage);
    std::map<std::string, int> tasks = Tasks();
    EXPECT_GE(tasks["sort"], 5);
    EXPECT_EQ(tasks["ranges"] > 0, key != "k");
    ExpectAsWellClustered();
  }
  EXPECT_GT(connection.Maintain().orphans_deleted, 0U);
  EXPECT_THAT(connection.Check().problems, IsEmpty());
}

TEST_F(ClusterLayoutTest, ManyBucketsAreReachedInSteps) {
  UseCluster({.workers = 36, .shuffled = true});
  const Paths files = {WriteFile("a.csv", Csv(2800))};
  connection.LoadFiles("a", files, {.cluster_by = "day"});
  shared.LoadFiles("b", files, {.partition_rows = 10, .cluster_by = "day"});
  int regroups = 0;
  for (const ClusterTask& task : cluster->TakeSubmitted()) {
    EXPECT_LE(task.parts, 64U);
    regroups += task.label == "regroup" ? 1 : 0;
  }
  EXPECT_GT(regroups, 0);
  EXPECT_TRUE(SameRows("a", "b"));
}

TEST_F(ClusterLayoutTest, SeparateOverlapsAreSeparateTasksOfOneCommit) {
  MakeTwins("FLOOR(id / 400), k");
  connection.Recluster("a");
  const size_t commits = Commits();
  Result result = shared.Execute("ALTER TABLE b RECLUSTER");
  EXPECT_EQ(Commits(), commits + 1);
  std::map<std::string, int> tasks = Tasks();
  EXPECT_GE(tasks["rewrite"], 5);
  EXPECT_EQ(tasks["deal"], 0);
  EXPECT_EQ(Sql("SELECT * FROM a ORDER BY id"), Sql("SELECT * FROM b ORDER BY id"));
  EXPECT_EQ(connection.Clustering("b").depth.average_depth, 1);
}

TEST_F(ClusterLayoutTest, MaintenanceMergesSmallPartitionsOnWorkers) {
  Sql("CREATE TABLE t (x INT)");
  for (int i = 0; i < 8; ++i) Sql("INSERT INTO t VALUES (" + std::to_string(7 - i) + ")");
  const auto lineage = Lineage("t");
  EXPECT_EQ(shared.Maintain().rewrites.at(0).partitions_added, 1U);
  EXPECT_EQ(Tasks()["rewrite"], 1);
  EXPECT_EQ(Sql("SELECT x FROM t"), "7;6;5;4;3;2;1;0");
  EXPECT_EQ(Lineage("t"), lineage);
}

TEST_F(ClusterLayoutTest, AWriterThatChangesAnInputWins) {
  MakeTwins("k");
  BeforeTask("sort", 2, [&](ClusterTask&) { Sql("DELETE FROM b WHERE id = 5"); });
  const size_t files = CountDataFiles();
  const ReclusterReport report = shared.Recluster("b");
  EXPECT_TRUE(report.stopped_by_writer);
  EXPECT_EQ(report.rows_rewritten, 0U);
  EXPECT_EQ(Sql("SELECT COUNT(*) FROM b"), "5999");
  EXPECT_EQ(CountDataFiles(), files + 1);
}

TEST_F(ClusterLayoutTest, ABudgetBoundsTheWork) {
  MakeTwins("k");
  const ReclusterReport report = shared.Recluster("b", {.budget_bytes = 20'000});
  EXPECT_TRUE(report.stopped_by_budget);
  EXPECT_GT(report.bytes_rewritten, 0U);
  EXPECT_LE(report.bytes_rewritten, 20'000U);
}

TEST_F(ClusterLayoutTest, AdviceIsTheSameAsLocally) {
  UseCluster({.twice = true, .shuffled = true});
  // Enough rows for several pieces, of which a small sample needs edge rows.
  MakeNumbers("n", 1000, 1000);
  Sql("CREATE TABLE t PARTITION_ROWS = 10000 AS SELECT a.i * 1000 + b.i AS id, "
      "ABS(HASH(a.i, b.i)) % 1000 AS x, NULLIF('s' || (a.i + b.i % 9), 's77') AS s "
      "FROM n a JOIN n b ON a.i % 5 = b.i % 5 OR a.i % 5 = (b.i + 1) % 5");
  AdviceSettings settings{.workload = "", .max_candidates = 3, .sample_rows = 5000};
  for (int i = 0; i < 10; ++i) {
    *settings.workload += "SELECT SUM(id) FROM t WHERE x = " + std::to_string(i * 91) +
                          "; SELECT SUM(x) FROM t WHERE s = 's" + std::to_string(i * 83) + "';\n";
  }
  EXPECT_EQ(Comparable(shared.Advise("t", settings)), Comparable(connection.Advise("t", settings)));
  EXPECT_GE(Tasks()["sample"], 3);

  const std::string file = folder / "t.parquet";
  connection.Export("t", file);
  EXPECT_EQ(Comparable(shared.AdviseOnFiles(file, "t", settings)),
            Comparable(connection.AdviseOnFiles(file, "t", settings)));
  EXPECT_GE(Tasks()["sample"], 1);
  BeforeTask("sample", 1, [&](ClusterTask&) { std::filesystem::remove(file); });
  EXPECT_TRUE(
      Throws([&] { shared.AdviseOnFiles(file, "t", settings); }, ErrorKind::kIo, "it cannot see"));
}

}  // namespace
}  // namespace drumlin
