// Everything at once on tables with no retention, on threads that share one open database.
// Each writer owns some rows, whose state after each of its steps is known beforehand. Whatever
// anyone reads must be a state between the last step acknowledged and the one under way.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "tests/engine/database_fixture.h"

namespace drumlin {
namespace {

constexpr int kWriters = 3;
constexpr size_t kMostRows = 12;
constexpr std::chrono::milliseconds kPause{5};
constexpr const char* kRows = "SELECT * FROM t";
// What has been consumed and what is unread add up to the table.
constexpr const char* kMirrorAndChanges = R"(
  SELECT writer, IFF(SUM(sign) = 1, id, -1), n FROM (
    SELECT *, 1 AS sign FROM mirror UNION ALL
    SELECT writer, id, n, IFF(METADATA$ACTION = 'INSERT', 1, -1) FROM changes)
  GROUP BY writer, id, n HAVING SUM(sign) <> 0)";
constexpr const char* kConsumption = R"(
  MERGE INTO mirror m
  USING (SELECT * FROM changes WHERE METADATA$ACTION = 'INSERT' OR NOT METADATA$ISUPDATE) c
  ON m.writer = c.writer AND m.id = c.id
  WHEN MATCHED AND c.METADATA$ACTION = 'DELETE' THEN DELETE
  WHEN MATCHED THEN UPDATE SET n = c.n
  WHEN NOT MATCHED THEN INSERT VALUES (c.writer, c.id, c.n))";

int FromEnvironment(const char* name, int otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoi(text) : otherwise;
}

using Rows = std::multimap<int, int>;  // n by id.
using StepCounts = std::array<int, kWriters>;

struct Step {
  std::vector<std::string> statements;
  Rows rows;  // Afterwards.
};

Step NextStep(int writer, int number, Rows rows, std::mt19937& random) {
  const int rest = static_cast<int>(random() % 3);
  const int n = static_cast<int>(random() % 100);
  const std::string where = fmt::format("WHERE writer = {} AND id % 3 = {}", writer, rest);
  const auto is_taken = [rest](const auto& row) { return row.first % 3 == rest; };
  const std::string update = fmt::format("UPDATE t SET n = {} {}", n, where);
  const std::string erase = "DELETE FROM t " + where;
  const std::string values =
      fmt::format("VALUES ({0}, {1}, {3}), ({0}, {2}, {3})", writer, 2 * number, 2 * number + 1, n);
  const auto insert = [&] { rows.insert({{2 * number, n}, {2 * number + 1, n}}); };
  switch (random() % (rows.size() < kMostRows ? 8 : 4)) {
    case 0:
      for (auto& row : rows) row.second = is_taken(row) ? n : row.second;
      return {{update}, rows};
    case 1:
      std::erase_if(rows, is_taken);
      return {{erase}, rows};
    case 2:
      return {{"BEGIN", "INSERT INTO t " + values, erase, "ROLLBACK"}, rows};
    case 3:
      insert();
      std::erase_if(rows, is_taken);
      return {{"BEGIN", "INSERT INTO t " + values, update, erase, "COMMIT"}, rows};
    case 4:
      for (auto& row : rows) row.second = row.first == 2 * number - 1 ? n : row.second;
      if (!rows.contains(2 * number - 1)) rows.emplace(2 * number - 1, n);
      return {{fmt::format("MERGE INTO t USING (SELECT {} AS w, {} AS i) ON writer = w AND id = i "
                           "WHEN MATCHED THEN UPDATE SET n = {} "
                           "WHEN NOT MATCHED THEN INSERT VALUES (w, i, {})",
                           writer, 2 * number - 1, n, n)},
              rows};
    default:
      insert();
      return {{"INSERT INTO t " + values}, rows};
  }
}

class Races : public DatabaseFixture {
 protected:
  using Actor = std::function<void(Connection&)>;

  Races() {
    std::mt19937 random(FromEnvironment("DRUMLIN_SEED", 1));
    for (int writer = 0; writer < kWriters; ++writer) {
      std::vector<Step>& steps = scripts_[writer];
      steps.resize(1);
      for (int i = 1; i <= steps_; ++i) {
        steps.push_back(NextStep(writer, i, steps.back().rows, random));
      }
    }
    const std::string rest = " PARTITION_ROWS = 4 DATA_RETENTION_TIME_IN_DAYS = 0";
    Sql("CREATE TRANSIENT TABLE t (writer INT, id INT, n INT) CLUSTER BY (n)" + rest);
    Sql("CREATE TRANSIENT TABLE mirror (writer INT, id INT, n INT)" + rest);
    Sql("CREATE STREAM changes ON TABLE t");
  }

  // Runs the writers, and each of `others` again and again until they are done.
  void Race(const std::vector<Actor>& others) {
    std::vector<std::future<void>> threads;
    const auto start = [&](const Actor& actor) {
      threads.push_back(std::async(std::launch::async, [this, actor] {
        try {
          Connection own = database.Connect();
          actor(own);
        } catch (const Error& error) {
          ADD_FAILURE() << error.what();
          is_stopped_ = true;
        }
      }));
    };
    for (int writer = 0; writer < kWriters; ++writer) {
      start([this, writer](Connection& own) { Write(own, writer); });
    }
    for (const Actor& other : others) {
      start([this, &other](Connection& own) {
        for (other(own); IsOn(); other(own)) std::this_thread::sleep_for(kPause);
      });
    }
    for (std::future<void>& thread : threads) thread.get();
  }

  StepCounts progress() const { return {done_[0].load(), done_[1].load(), done_[2].load()}; }

  testing::AssertionResult IsPossible(Result result, StepCounts before, StepCounts after) const {
    std::array<Rows, kWriters> found;
    while (const auto batch = result.Next()) {
      for (size_t row = 0; row < batch->rows(); ++row) {
        const auto number = [&](size_t column) { return std::stoi(*batch->Text(row, column)); };
        found.at(number(0)).emplace(number(1), number(2));
      }
    }
    for (int writer = 0; writer < kWriters; ++writer) {
      const auto first = scripts_[writer].begin();
      const auto end = first + std::min(after[writer] + 1, steps_) + 1;
      if (std::ranges::find(first + before[writer], end, found[writer], &Step::rows) != end) {
        continue;
      }
      return testing::AssertionFailure()
             << fmt::format("writer {} had {} in no step from {} to {}", writer, found[writer],
                            before[writer], after[writer] + 1);
    }
    return testing::AssertionSuccess();
  }

  testing::AssertionResult Reads(Connection& own, const char* sql) const {
    const StepCounts before = progress();
    Result result = own.Execute(sql);
    return IsPossible(std::move(result), before, progress());
  }

  // `open` gives what will later give the rows.
  void Hold(Connection& own, const std::function<std::function<Result()>(Connection&)>& open) {
    // The shared cache could stand in for a deleted file.
    Connection holder = Database(path, {.threads = 1}).Connect();
    holder.Execute("ALTER SESSION SET USE_CACHED_RESULT = FALSE");
    const StepCounts before = progress();
    const std::function<Result()> finish = open(holder);
    const StepCounts after = progress();
    OutliveChanges(own);
    EXPECT_TRUE(IsPossible(finish(), before, after));
  }

  void CloneTwice(Connection& own) {
    const StepCounts before = progress();
    own.Execute("CREATE TRANSIENT TABLE child CLONE t");
    const StepCounts after = progress();
    own.Execute("CREATE TRANSIENT TABLE grandchild CLONE child");
    own.Execute("DELETE FROM child WHERE id % 2 = 0");
    own.Execute("DROP TABLE child");
    OutliveChanges(own);
    own.Recluster("grandchild");
    Result result = own.Execute("SELECT * FROM grandchild");
    own.Execute("DROP TABLE grandchild");
    own.Maintain();
    EXPECT_TRUE(IsPossible(std::move(result), before, after));
  }

  static void Consume(Connection& own) {
    try {
      own.Execute(kConsumption);
    } catch (const Error& error) {
      if (std::string_view(error.what()).find("consumed") == std::string_view::npos) throw;
    }
  }

  int steps_ = FromEnvironment("DRUMLIN_SOAK", 0) == 1 ? 400 : 15;

 private:
  bool IsOn() const { return !is_stopped_ && std::ranges::min(progress()) < steps_; }

  void Write(Connection& own, int writer) {
    if (writer == 0) own.Execute("ALTER SESSION SET AUTO_RECLUSTER = TRUE");
    for (int i = 1; i <= steps_ && !is_stopped_; ++i) {
      for (const std::string& sql : scripts_[writer][i].statements) own.Execute(sql);
      done_[writer] = i;
    }
  }

  // Returns once the files that were in use have been replaced, and are due for deletion.
  void OutliveChanges(Connection& own) const {
    const auto total = [this] {
      const StepCounts now = progress();
      return std::accumulate(now.begin(), now.end(), 0);
    };
    for (const int due = total() + kWriters; IsOn() && total() < due;) {
      std::this_thread::sleep_for(kPause);
    }
    own.Maintain();
  }

  std::array<std::vector<Step>, kWriters> scripts_;
  std::array<std::atomic<int>, kWriters> done_ = {};
  std::atomic<bool> is_stopped_ = false;
};

TEST_F(Races, LoseDoubleAndReviveNoRow) {
  const auto open_result = [](Connection& holder) {
    auto result = std::make_shared<Result>(holder.Execute(kRows));
    return [result] { return std::move(*result); };
  };
  const auto pin_table = [](Connection& holder) {
    return [table = holder.OpenTable("t")] { return table.Scan().Read(); };
  };
  Race({[&](Connection& own) { EXPECT_TRUE(Reads(own, kRows)); },
        [&](Connection& own) { EXPECT_TRUE(Reads(own, kMirrorAndChanges)); },
        [&](Connection& own) {
          Hold(own, open_result);
          Hold(own, pin_table);
        },
        [&](Connection& own) { CloneTwice(own); }, Consume, Consume,
        [](Connection& own) { own.Recluster("t"); },
        [](Connection& own) {
          own.Maintain();
          EXPECT_TRUE(own.Check().problems.empty());
        }});
  Consume(connection);
  EXPECT_EQ(progress(), (StepCounts{steps_, steps_, steps_}));
  EXPECT_TRUE(Reads(connection, kRows));
  EXPECT_TRUE(Reads(connection, "SELECT * FROM mirror"));
  connection.Maintain();
  EXPECT_EQ(Sql("SELECT SUM(active_bytes) FROM information_schema.table_storage_metrics"),
            std::to_string(connection.Check().stored_bytes));
}

TEST_F(Races, AreJudgedByWhatNoticesAPlantedRow) {
  steps_ = 8;
  Race({});
  ASSERT_TRUE(Reads(connection, kRows));
  for (const char* fault :
       {"DELETE FROM t WHERE id = (SELECT MAX(id) FROM t)", "INSERT INTO t SELECT * FROM t LIMIT 1",
        "INSERT INTO t VALUES (0, 0, 0)"}) {
    Sql("BEGIN");
    Sql(fault);
    EXPECT_FALSE(Reads(connection, kRows)) << fault;
    Sql("ROLLBACK");
  }
}

}  // namespace
}  // namespace drumlin
