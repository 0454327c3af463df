// A database with a table of many partitions, and a second connection that has a cluster.
#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "tests/engine/database_fixture.h"
#include "tests/engine/test_cluster.h"

namespace drumlin {

class ClusterFixture : public DatabaseFixture {
 protected:
  ClusterFixture() {
    Sql("ALTER SESSION SET USE_CACHED_RESULT = FALSE");
    remote.Execute("ALTER SESSION SET USE_CACHED_RESULT = FALSE");
    Use({});
  }

  void Use(TestClusterOptions options) {
    cluster = std::make_shared<TestCluster>(std::move(options));
    remote.UseCluster(cluster);
  }

  // t(i, few, name, amount, half) counts up in i. d(id, label) has a row for each `few` below 5.
  void MakeTables(int rows = 40'000, uint64_t partition_rows = 1000) {
    MakeNumbers("numbers", rows, rows);
    Sql(fmt::format(
        "CREATE TABLE t PARTITION_ROWS = {} AS SELECT i, i % 7 AS few, 'n' || (i * 7919 % 30011) "
        "AS "
        "name, (i * 31 % 1000 * 0.01)::DECIMAL(9,2) AS amount, IFF(i % 2 = 0, i / 2, NULL) AS half "
        "FROM numbers",
        partition_rows));
    Sql("CREATE TABLE d AS SELECT i AS id, 'l' || i AS label FROM numbers WHERE i < 5");
  }

  std::string Remote(const std::string& sql) {
    Result result = remote.Execute(sql);
    std::string rows = RowsOf(result);
    profile = result.profile();
    tasks = cluster->TakeSubmitted();
    return rows;
  }

  // And that workers did the work.
  void ExpectSameRows(const std::string& sql) {
    // A difference in so long a text takes minutes to print.
    EXPECT_TRUE(Remote(sql) == Sql(sql)) << sql;
    EXPECT_FALSE(tasks.empty()) << sql;
  }

  size_t CountTasks(const std::string& label) const {
    return std::ranges::count(tasks, label, &ClusterTask::label);
  }

  uint64_t SumOverWorkers(uint64_t WorkerProfile::* count) const {
    uint64_t sum = 0;
    for (const WorkerProfile& worker : profile.workers) sum += worker.*count;
    return sum;
  }

  Connection remote = database.Connect();
  std::shared_ptr<TestCluster> cluster;
  // Of the last Remote.
  StatementProfile profile;
  std::vector<ClusterTask> tasks;
};

}  // namespace drumlin
