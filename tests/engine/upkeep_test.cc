// What Connection::Maintain rewrites, and the history of it.
#include <algorithm>
#include <iostream>

#include "tests/engine/recluster_fixture.h"

namespace drumlin {
namespace {

constexpr int kBatches = 200;

class UpkeepTest : public ReclusterFixture {
 protected:
  struct Cost {
    double bytes = 0;  // Rewritten for each one loaded.
    double rows = 0;
    double worst_depth = 0;
  };

  // Each batch's keys begin `step` after the last one's. docs/reference/reclustering.md quotes the
  // output.
  Cost LoadWithUpkeep(uint64_t rows, uint64_t span, uint64_t step) {
    Sql("CREATE TRANSIENT TABLE t (k BIGINT, v BIGINT) CLUSTER BY (k) PARTITION_ROWS = 1000 "
        "DATA_RETENTION_TIME_IN_DAYS = 0");
    const std::string size = "SELECT bytes FROM information_schema.tables WHERE table_name = 't'";
    Cost cost;
    double loaded = 0;
    for (uint64_t batch = 0; batch < kBatches; ++batch) {
      loaded -= Number(size);
      std::string csv = "k,v\n";
      for (uint64_t i = 0; i < rows; ++i) {
        csv +=
            std::to_string(batch * step + random() % span) + "," + std::to_string(next_v++) + "\n";
      }
      connection.LoadFiles("t", {WriteFile("batch.csv", csv)});
      loaded += Number(size);
      for (const ReclusterReport& rewrite : connection.Maintain().rewrites) {
        cost.bytes += static_cast<double>(rewrite.bytes_rewritten);
        cost.rows += static_cast<double>(rewrite.rows_rewritten);
      }
      cost.worst_depth = std::max(cost.worst_depth, Depth());
    }
    EXPECT_TRUE(connection.Maintain().rewrites.empty());
    EXPECT_EQ(Number("SELECT COUNT(*) FROM t"), static_cast<double>(kBatches * rows));
    cost.bytes /= loaded;
    cost.rows /= static_cast<double>(kBatches * rows);
    std::cout << "bytes " << cost.bytes << ", rows " << cost.rows << ", worst depth "
              << cost.worst_depth << "\n";
    return cost;
  }
};

class RandomUpkeepTest : public UpkeepTest, public testing::WithParamInterface<uint64_t> {};

TEST_P(RandomUpkeepTest, CostsFewRewritesAndStaysShallow) {
  const Cost cost = LoadWithUpkeep(GetParam(), kManyKeys, 0);
  EXPECT_LE(cost.bytes, 8);
  EXPECT_LE(cost.worst_depth, 8);
}

INSTANTIATE_TEST_SUITE_P(RowsInABatch, RandomUpkeepTest, testing::Values(100, 1000, 3000));

TEST_F(UpkeepTest, FullPartitionsInTimeOrderCostNothing) {
  const Cost cost = LoadWithUpkeep(1000, 11'000, 10'000);
  EXPECT_EQ(cost.bytes, 0);
  EXPECT_LE(cost.worst_depth, 2);
}

TEST_F(UpkeepTest, MergesSmallPartitionsInTheirOrderAndSeldom) {
  Sql("CREATE TABLE t (k BIGINT, v BIGINT)");
  Sql("CREATE STREAM s ON TABLE t");
  std::string expected;
  uint64_t rewritten = 0;
  for (int i = 0; i < 70; ++i) {
    Insert(1);
    expected += (i == 0 ? "" : ";") + std::to_string(i);
    for (const ReclusterReport& merge : connection.Maintain().rewrites) {
      EXPECT_EQ(merge.key, "");
      rewritten += merge.rows_rewritten;
    }
    ASSERT_EQ(Sql("SELECT v FROM t"), expected);
  }
  EXPECT_LE(Partitions(), 8);
  EXPECT_LE(rewritten, 3 * 70);
  EXPECT_EQ(Sql("SELECT COUNT(*) FROM s"), "70");
  EXPECT_EQ(Sql("SELECT COUNT(*) FROM information_schema.automatic_clustering_history"), "0");
}

TEST_F(UpkeepTest, FullPartitionsAreNotSmallHoweverFewTheirRows) {
  MakeNumbers("n", 40, 4);
  // The text compresses to nothing, so only reading it shows how wide the rows are.
  Connection tight = Database(path, {.threads = 1, .memory_limit_bytes = 16 << 20}).Connect();
  tight.Execute("CREATE TABLE wide (s VARCHAR)");
  for (int i = 0; i < 5; ++i) tight.Execute("INSERT INTO wide SELECT REPEAT('x', 25000) FROM n");
  EXPECT_TRUE(tight.Maintain().rewrites.empty());
  EXPECT_EQ(Partitions("n"), 10);
}

TEST_F(UpkeepTest, LeavesSuspendedTablesAndWhatClonesShare) {
  Create("");
  for (int i = 0; i < 6; ++i) Insert(2);
  Sql("CREATE TABLE plain_clone CLONE t");
  Sql("ALTER TABLE t CLUSTER BY (k)");
  Sql("CREATE TABLE keyed_clone CLONE t");
  Sql("ALTER TABLE t SUSPEND RECLUSTER");
  EXPECT_TRUE(connection.Maintain().rewrites.empty());

  Sql("ALTER TABLE keyed_clone RESUME RECLUSTER");
  for (int i = 0; i < 4; ++i) Sql("INSERT INTO plain_clone VALUES (1, 1)");
  EXPECT_EQ(connection.Maintain().rewrites.size(), 2);
  EXPECT_EQ(Partitions("plain_clone"), 7);
  EXPECT_LT(Partitions("keyed_clone"), 6);
  EXPECT_EQ(Partitions("t"), 6);
}

TEST_F(UpkeepTest, AKeyThatFailsSkipsOnlyItsTable) {
  Sql("CREATE TABLE bad (s VARCHAR) CLUSTER BY (CAST(s AS INTEGER))");
  for (int i = 0; i < 4; ++i) Sql("INSERT INTO bad VALUES ('1'), ('2')");
  Sql("UPDATE bad SET s = 'x' WHERE s = '2'");
  Create();
  InsertPartitions(5);
  std::string notices;
  connection.OnNotice([&](std::string_view notice) { notices += notice; });
  EXPECT_EQ(connection.Maintain().rewrites.size(), 1);
  EXPECT_TRUE(notices.starts_with("skipped table \"bad\"")) << notices;
  EXPECT_EQ(Sql("SELECT table_name, num_rows_reclustered, error_message IS NULL "
                "FROM information_schema.automatic_clustering_history"),
            "bad,0,false;t,250,true");
}

TEST_F(UpkeepTest, TheHistoryAnswersACostQueryFromAnyProcess) {
  Create();
  InsertPartitions(5);
  const ReclusterReport first = connection.Maintain().rewrites.at(0);
  std::ofstream(folder / "db/history/reclustering.jsonl", std::ios::app) << "{\"start_mic";
  Sql("CREATE DATABASE other");
  Sql("CREATE TABLE other.public.u CLONE main.public.t");
  Sql("INSERT INTO other.public.u VALUES (0, 0), (999999999, 0)");
  const ReclusterReport second = connection.Recluster("other.public.u", {});
  Sql("DROP TABLE main.public.t");

  connection = Database(path).Connect();
  EXPECT_EQ(Sql("SELECT database_name, schema_name, table_name, clustering_key, "
                "num_rows_reclustered, num_bytes_reclustered, depth_before::INT, depth_after::INT, "
                "is_automatic, end_time >= start_time "
                "FROM information_schema.automatic_clustering_history WHERE table_name = 'T'"),
            "MAIN,PUBLIC,t,k,250," + std::to_string(first.bytes_rewritten) + ",5,1,true,true");
  EXPECT_EQ(Sql("SELECT table_name, is_automatic "
                "FROM other.information_schema.automatic_clustering_history"),
            "u,false");
  const std::string costs =
      "SELECT TO_DATE(start_time) AS date, database_name, schema_name, table_name, "
      "SUM(credits_used) AS credits_used FROM snowflake.account_usage.automatic_clustering_history "
      "WHERE start_time >= DATEADD(month, -1, CURRENT_TIMESTAMP()) GROUP BY 1,2,3,4 ORDER BY 5 "
      "DESC";
  EXPECT_NEAR(Number("SELECT SUM(credits_used) FROM (" + costs + ")") * 8 * 3600,
              first.cpu_seconds + second.cpu_seconds, 1e-9);

  EXPECT_TRUE(Fails("SELECT * FROM snowflake.account_usage.logins", ErrorKind::kBinding,
                    "it has AUTOMATIC_CLUSTERING_HISTORY"));
  Sql("USE SCHEMA snowflake.account_usage");
  EXPECT_EQ(Sql("SELECT COUNT(*) FROM automatic_clustering_history"), "2");
  EXPECT_TRUE(Fails("CREATE TABLE x (i INT)", ErrorKind::kBinding, "built in"));
}

}  // namespace
}  // namespace drumlin
