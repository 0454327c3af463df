// Two connections to one database: `connection` works alone, and `shared` on a cluster whose tasks
// run in a random order. One test at a time.
#pragma once

#include <gmock/gmock.h>

#include <random>

#include "tests/engine/database_fixture.h"
#include "tests/engine/test_cluster.h"

namespace drumlin {

class ClusterWritesFixture : public DatabaseFixture {
 protected:
  using Paths = std::vector<std::string>;

  ClusterWritesFixture() {
    UseCluster({.shuffled = true});
    connection.OnNotice([this](std::string_view text) { local_notices.emplace_back(text); });
    shared.OnNotice([this](std::string_view text) { shared_notices.emplace_back(text); });
  }

  void UseCluster(TestClusterOptions options) {
    cluster = std::make_shared<TestCluster>(std::move(options));
    shared.UseCluster(cluster);
  }

  // Calls `act` before the run of the `nth` task with that label, counting from 1.
  void BeforeTask(const std::string& label, int nth, const std::function<void(ClusterTask&)>& act) {
    UseCluster({.shuffled = true, .before_run = [=](ClusterTask& task) mutable {
                  if (task.label == label && --nth == 0) act(task);
                }});
  }

  // How many have been submitted since the last call, by label.
  std::map<std::string, int> Tasks() {
    std::map<std::string, int> counts;
    for (const ClusterTask& task : cluster->TakeSubmitted()) ++counts[task.label];
    return counts;
  }

  // The columns id, k, day, word and note. Ids rise from `first`, the rest is random and has NULLs.
  static std::string Csv(int rows, int first = 0) {
    std::mt19937 random(first);
    std::string csv = "id,k,day,word,note\n";
    for (int id = first; id < first + rows; ++id) {
      csv += std::to_string(id) + ",";
      csv += (random() % 50 == 0 ? "" : std::to_string(random() % 100'000)) + ",";
      csv += "2024-03-" + std::to_string(10 + random() % 20) + ",";
      csv += (random() % 20 == 0 ? "" : "w" + std::to_string(random() % 3)) + ",";
      csv += random() % 3 == 0 ? "\"two\nlines, \"\"quoted\"\"\r\n7,8\"\n" : "plain\r\n";
    }
    return csv;
  }

  // In the order in which they lie.
  bool SameRows(const std::string& a, const std::string& b) {
    return Sql("SELECT * FROM " + a) == Sql("SELECT * FROM " + b);
  }

  std::string PartitionSizes(const std::string& table) {
    return Sql("SELECT row_count FROM information_schema.partitions WHERE table_name = '" + table +
               "'");
  }

  size_t CountPartitions() {
    return std::stoul(Sql("SELECT COUNT(*) FROM information_schema.partitions"));
  }

  static std::string ErrorOf(const std::function<void()>& call) {
    try {
      call();
    } catch (const Error& error) {
      return std::to_string(static_cast<int>(error.kind())) + ": " + error.what();
    }
    return "none";
  }

  Connection shared = database.Connect();
  std::shared_ptr<TestCluster> cluster;
  std::vector<std::string> local_notices;
  std::vector<std::string> shared_notices;
};

}  // namespace drumlin
