#include <sys/wait.h>
#include <unistd.h>

#include <future>
#include <thread>

#include "engine/background_reclusterer.h"
#include "engine/recluster/table_pass.h"
#include "engine/statement_cursor.h"
#include "tests/engine/recluster_fixture.h"

namespace drumlin {
namespace {

// The fixture's own connection stands for another process.
class BackgroundReclusterTest : public ReclusterFixture {
 protected:
  BackgroundReclusterTest() {
    Create();
    InsertPartitions(6);
  }

  void Run(const std::string& sql) const { const StatementCursor cursor(session, sql); }
  void TurnOn() const { Run("ALTER SESSION SET AUTO_RECLUSTER = TRUE"); }
  double SettledDepth() {
    engine->background().AwaitIdle();
    return Depth();
  }

  // The background reads the clock as a pass begins, which lets a test act at that moment.
  std::function<void()> on_background_clock;
  const std::thread::id test_thread = std::this_thread::get_id();
  std::shared_ptr<Engine> engine = std::make_shared<Engine>(
      path,
      DatabaseOptions{.threads = 1, .memory_limit_bytes = 256 << 20, .clock = [this] {
                        if (std::this_thread::get_id() != test_thread && on_background_clock) {
                          on_background_clock();
                        }
                        return SystemClock().NowMicros();
                      }});
  std::shared_ptr<Session> session = std::make_shared<Session>(engine);
};

TEST_F(BackgroundReclusterTest, RunsAfterCommitsWhileASessionWantsIt) {
  Run("SELECT 1");
  EXPECT_EQ(SettledDepth(), 6);
  TurnOn();
  EXPECT_EQ(SettledDepth(), 1);

  const auto append = [&] {
    const BackgroundReclusterer::Pause pause(engine->background());
    for (int i = 0; i < 5; ++i) Run("INSERT INTO t SELECT * FROM t WHERE v < 300");
  };
  append();
  EXPECT_LE(SettledDepth(), 4);
  const std::string passes = "SELECT COUNT(*) FROM information_schema.automatic_clustering_history";
  EXPECT_EQ(Sql(passes), "2");

  Run("ALTER SESSION UNSET AUTO_RECLUSTER");
  InsertPartitions(6);
  Run("SELECT 1");
  engine->background().AwaitIdle();
  EXPECT_EQ(Sql(passes), "2");
}

TEST_F(BackgroundReclusterTest, ACommitWakesIt) {
  Sql("ALTER TABLE t SUSPEND RECLUSTER");
  TurnOn();
  EXPECT_EQ(SettledDepth(), 6);
  Run("ALTER TABLE t RESUME RECLUSTER");
  EXPECT_EQ(SettledDepth(), 1);
}

TEST_F(BackgroundReclusterTest, WaitsOutAPauseAndATransaction) {
  std::optional<BackgroundReclusterer::Pause> pause(engine->background());
  TurnOn();
  EXPECT_EQ(SettledDepth(), 6);
  Run("BEGIN");
  Run("DELETE FROM t WHERE v = 0");
  pause.reset();
  EXPECT_EQ(SettledDepth(), 6);
  Run("ROLLBACK");
  EXPECT_EQ(SettledDepth(), 1);
}

TEST_F(BackgroundReclusterTest, GivesUpItsMemoryToStatements) {
  const StatementRun run(session);
  Reservation statement(run.memory(), "a statement");
  statement.Resize(run.memory().limit_bytes());
  TurnOn();
  EXPECT_EQ(SettledDepth(), 6);
  statement.Resize(0);
  Run("SELECT 1");
  EXPECT_EQ(SettledDepth(), 1);
  EXPECT_EQ(Sql("SELECT COUNT(error_message) FROM information_schema.automatic_clustering_history"),
            "0");
}

TEST_F(BackgroundReclusterTest, WaitsWhileItsWarehouseIsSuspended) {
  Run("CREATE WAREHOUSE upkeep INITIALLY_SUSPENDED = TRUE");
  TurnOn();
  EXPECT_EQ(SettledDepth(), 6);
  Run("ALTER WAREHOUSE COMPUTE_WH SUSPEND");
  Run("ALTER WAREHOUSE upkeep RESUME");
  EXPECT_EQ(SettledDepth(), 1);
  EXPECT_TRUE(engine->warehouses().Require("COMPUTE_WH")->Status().is_suspended);
}

TEST_F(BackgroundReclusterTest, ClosingTheSessionStopsARunningPass) {
  std::promise<void> started;
  std::promise<void> closed;
  on_background_clock = [&, is_first = true]() mutable {
    if (!std::exchange(is_first, false)) return;
    started.set_value();
    closed.get_future().wait();
  };
  TurnOn();
  started.get_future().wait();
  session->Close();
  closed.set_value();
  EXPECT_EQ(SettledDepth(), 6);
  EXPECT_EQ(CountDataFiles(), 6);
}

TEST_F(BackgroundReclusterTest, AFailureIsRecordedOnce) {
  Sql("CREATE TABLE bad (s VARCHAR) CLUSTER BY (CAST(s AS INTEGER))");
  for (int i = 0; i < 4; ++i) Sql("INSERT INTO bad VALUES ('1'), ('2')");
  Sql("UPDATE bad SET s = 'x' WHERE s = '2'");
  TurnOn();
  EXPECT_EQ(SettledDepth(), 1);
  Run("INSERT INTO bad VALUES ('3')");
  engine->background().AwaitIdle();
  EXPECT_EQ(Sql("SELECT COUNT(error_message) FROM information_schema.automatic_clustering_history"),
            "1");
}

TEST_F(BackgroundReclusterTest, AForkedChildCanCloseTheDatabase) {
  TurnOn();
  engine->background().AwaitIdle();
  const pid_t child = fork();
  if (child == 0) {
    session->Close();
    session.reset();
    engine.reset();
    _exit(0);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(SettledDepth(), 1);
}

TEST_F(BackgroundReclusterTest, WritersWithNoPatienceNeverFailBesideIt) {
  TurnOn();
  Sql("ALTER SESSION SET LOCK_TIMEOUT = 0");
  std::atomic<bool> is_done = false;
  std::jthread hurry([&] {
    while (!is_done) {
      engine->background().Update(session.get(), session->warehouse);
      engine->background().AwaitIdle();
    }
  });
  for (int i = 0; i < 60; ++i) {
    InsertPartitions(1);
    EXPECT_NO_THROW(Sql("DELETE FROM t WHERE v = " + std::to_string(i % 4 == 0 ? i : -1)));
  }
  is_done = true;
  hurry.join();
  EXPECT_EQ(Sql("SELECT COUNT(*), COUNT(DISTINCT v) FROM t"), "3285,3285");
}

TEST_F(BackgroundReclusterTest, LargeUpkeepIsCutIntoBoundedCommits) {
  InsertPartitions(34);
  const TableSummary before = engine->storage().ListTables().at(0);
  MeteredArena arena(2, MeteredArena::Priority::kNormal);
  const uint64_t commit_bytes = before.stored_bytes / 3;
  MemoryBudget memory(256 << 20);
  const ReclusterReport report =
      RunPass(*engine, arena, before.id, {.commit_bytes = commit_bytes, .memory = &memory});
  EXPECT_LE(report.depth_after, 6);
  const auto commits =
      static_cast<uint64_t>(Storage::View(engine->storage()).version() - before.version);
  EXPECT_GE(commits * commit_bytes, report.bytes_rewritten);
  EXPECT_GE(report.bytes_rewritten, before.stored_bytes * 2 / 3);
}

}  // namespace
}  // namespace drumlin
