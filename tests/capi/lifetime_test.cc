// Handles that were moved from, or inherited through fork(), in the C++ API and the C API.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <set>
#include <thread>

#include "drumlin/fork.h"
#include "drumlin/object_storage.h"
#include "drumlin/script.h"
#include "tests/capi/fixture.h"
#include "tests/engine/database_fixture.h"

static bool is_child = false;

// A child has the memory of its parent's threads but not the threads, so that would count as lost.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default"), gnu::used]] int __lsan_is_turned_off() { return is_child; }

namespace drumlin {
namespace {

// Runs `work` in a child, which then calls exit(), and gives whether all its checks held in time.
bool PassesInChild(const std::function<void()>& work) {
  fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    is_child = true;
    alarm(20);
    work();
    std::exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

struct Handles {
  explicit Handles(const Database& open) : database(open) {}

  // Calls each method that reaches the state behind a handle.
  void ExpectAllRefuse(const std::string& part) {
    ArrowSchema schema;
    ArrowArrayStream stream;
    CountingStream counts = {};
#define REFUSES(call) EXPECT_TRUE(Throws([&] { call; }, ErrorKind::kUsage, part)) << #call
    REFUSES(database.Connect());
    REFUSES(database.Exists());
    REFUSES(database.options());
    REFUSES(connection.Execute("SELECT 1"));
    REFUSES(connection.ExecuteMany("DELETE FROM t", {}));
    REFUSES(connection.Plan("SELECT 1"));
    REFUSES(connection.OpenTable("t"));
    REFUSES(connection.OpenTable("t", "AT(OFFSET => 0)"));
    REFUSES(connection.LoadFiles("t", {"a.csv"}));
    REFUSES(connection.LoadStream("t", &(stream = OpenCountingStream(&counts))));
    EXPECT_EQ(counts.streams_released, 1);
    REFUSES(connection.Export("t", "a.csv"));
    REFUSES(connection.Check());
    REFUSES(connection.Maintain());
    REFUSES(connection.Columns("t"));
    REFUSES(connection.ColumnsOfFiles("a"));
    REFUSES(connection.Clustering("t"));
    REFUSES(connection.ClusteringOfFiles("a"));
    REFUSES(connection.Recluster("t"));
    REFUSES(connection.Advise("t"));
    REFUSES(connection.AdviseOnFiles("a", "t", {.verify = 1}));
    REFUSES(connection.Measure({}));
    REFUSES(connection.ForecastRetention("t"));
    REFUSES(connection.ForecastSuspend({}));
    REFUSES(connection.Recover("t", "2020-01-01", "u"));
    REFUSES(connection.Repair("t", "id"));
    REFUSES(connection.in_transaction());
    REFUSES(connection.OnProgress({}));
    REFUSES(connection.OnNotice({}));
    REFUSES(result.statement_id());
    REFUSES(result.columns());
    REFUSES(result.is_status());
    REFUSES(result.rows_changed());
    REFUSES(result.ExportSchema(&schema));
    REFUSES(result.Next());
    REFUSES(result.ExportStream(&stream));
    REFUSES(result.profile());
    REFUSES(table.name());
    REFUSES(table.version());
    REFUSES(table.rows());
    REFUSES(table.partitions());
    REFUSES(table.stored_bytes());
    REFUSES(table.columns());
    REFUSES(table.ExportSchema(&schema));
    REFUSES(table.Scan());
    REFUSES(scan.columns());
    REFUSES(scan.ExportSchema(&schema));
    REFUSES(scan.merge_functions());
    REFUSES(scan.plan());
    REFUSES(scan.splits());
    REFUSES(scan.ReadSplit(0));
    REFUSES(scan.Read());
    REFUSES(scan.profile());
#undef REFUSES
    connection.Cancel();
    result.Cancel();
    scan.Cancel();
  }

  Database database;
  Connection connection = database.Connect();
  Result result = connection.Execute("SELECT i FROM t WHERE i < 3");
  Table table = connection.OpenTable("t");
  TableScan scan = table.Scan({.aggregates = {"SUM(i)"}});
};

using HandlesTest = DatabaseFixture;

// NOLINTBEGIN(bugprone-use-after-move): that is what these test.
TEST_F(HandlesTest, AMovedFromHandleThrowsUntilItIsAssigned) {
  MakeNumbers("t", 10, 5);
  Handles handles(database);
  Handles moved = std::move(handles);
  handles.ExpectAllRefuse("moved from");
  handles = std::move(moved);
  EXPECT_EQ(RowsOf(handles.result), "0;1;2");
  EXPECT_EQ(handles.connection.OpenTable("t").rows(), 10);
}

TEST_F(HandlesTest, AMovedFromBatchOrSplitterThrows) {
  ResultBatch batch = *connection.Execute("SELECT 1").Next();
  ScriptSplitter splitter;
  const std::pair taken(std::move(batch), std::move(splitter));
  ArrowArray array;
  for (const auto& call : std::initializer_list<std::function<void()>>{
           [&] { batch.rows(); }, [&] { batch.Text(0, 0); }, [&] { batch.ExportArray(&array); },
           [&] { splitter.Append("a"); }, [&] { splitter.Close(); }, [&] { splitter.Next(); },
           [&] { splitter.has_partial_statement(); }}) {
    EXPECT_TRUE(Throws(call, ErrorKind::kUsage, "moved from"));
  }
}
// NOLINTEND(bugprone-use-after-move)

TEST_F(HandlesTest, AChildIsRefusedAndLeavesTheParentsWorkAlone) {
  MakeNumbers("t", 10, 5);
  std::optional<Handles> handles(database);
  handles->connection.Execute("CREATE TEMPORARY TABLE kept AS SELECT 7 AS k");
  handles->connection.Execute("BEGIN");
  handles->connection.Execute("DELETE FROM t WHERE i = 9");
  std::optional temporary = Database::Temporary();
  temporary->Connect().Execute("CREATE TABLE u (i INT)");
  const ResultBatch batch = *connection.Execute("SELECT 'read before'").Next();
  ArrowArrayStream stream;
  handles->scan.Read().ExportStream(&stream);
  const auto files = [&] {
    return std::set<std::filesystem::path>(std::filesystem::recursive_directory_iterator(path), {});
  };
  const std::set before = files();

  EXPECT_TRUE(PassesInChild([&] {
    handles->ExpectAllRefuse("after fork()");
    EXPECT_TRUE(Throws([&] { Database{path}; }, ErrorKind::kUsage, "spawn or exec"));
    EXPECT_TRUE(Throws([] { Database::Temporary(); }, ErrorKind::kUsage, "spawn or exec"));
    EXPECT_TRUE(Throws([&] { InitializeDatabase(path + "2"); }, ErrorKind::kUsage, "spawn"));
    EXPECT_FALSE(PrepareForFork());
    EXPECT_EQ(batch.Text(0, 0), "read before");
    ArrowArray array;
    EXPECT_NE(stream.get_next(&stream, &array), 0);
    EXPECT_NE(strstr(stream.get_last_error(&stream), "after fork()"), nullptr);
    stream.release(&stream);
    connection = std::move(handles->connection);
    handles.reset();
    temporary.reset();
  }));

  EXPECT_EQ(files(), before);
  EXPECT_TRUE(temporary->Exists());
  EXPECT_EQ(RowsOf(handles->result), "0;1;2");
  stream.release(&stream);
  Sql("ALTER SESSION SET LOCK_TIMEOUT = 0");
  EXPECT_TRUE(Fails("DELETE FROM t WHERE i = 0", ErrorKind::kConflict, "lock"));
  handles->connection.Execute("INSERT INTO t SELECT k FROM kept");
  handles->connection.Execute("COMMIT");
  EXPECT_EQ(Sql("SELECT SUM(i) FROM t"), "43");
  EXPECT_TRUE(connection.Check().problems.empty());
}

TEST_F(HandlesTest, AChildForkedAmidWorkNeverHangs) {
  MakeNumbers("t", 20'000, 2000);
  Sql("ALTER SESSION SET USE_CACHED_RESULT = FALSE");
  const std::jthread worker([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) EXPECT_EQ(Sql("SELECT SUM(i % 2) FROM t"), "10000");
  });
  for (int round = 0; round < 60; ++round) {
    std::optional<Handles> handles(database);
    ASSERT_TRUE(PassesInChild([&] {
      EXPECT_TRUE(Fails("SELECT 1", ErrorKind::kUsage, "after fork()"));
      handles.reset();
    }));
  }
}

TEST_F(CApiTest, InAChildEveryCallButACloseFails) {
  MakeNumbers(1);
  const drumlin_result result = Query("SELECT i FROM t");
  ArrowArrayStream stream;
  ASSERT_OK(drumlin_result_stream(result, &stream));
  EXPECT_MISUSE(drumlin_prepare_for_fork(), "still open");
  int64_t rows = 0;
  int64_t sum = 0;
  EXPECT_TRUE(PassesInChild([&] {
    drumlin_database other;
    drumlin_profile profile = {.struct_size = sizeof profile};
    EXPECT_MISUSE(Execute("DROP TABLE t"), "after fork()");
    EXPECT_MISUSE(drumlin_result_profile(result, &profile), "after fork()");
    EXPECT_MISUSE(drumlin_result_cancel(result), "after fork()");
    EXPECT_MISUSE(drumlin_open_temporary(nullptr, &other), "spawn or exec");
    EXPECT_NE(SumStream(&stream, &rows, &sum), 0);
    EXPECT_OK(drumlin_result_close(result));
    EXPECT_OK(drumlin_connection_close(connection));
    EXPECT_OK(drumlin_database_close(database));
  }));
  EXPECT_EQ(SumStream(&stream, &rows, &sum), 0);
  EXPECT_EQ(rows, 1000);
  drumlin_result_close(result);
}

TEST_F(CApiTest, AChildOpensADatabaseOnlyOnceTheParentsThreadsHaveEnded) {
  MakeNumbers();
  const auto insert = [&](size_t threads) {
    Connection session = Database(folder / "db", {.threads = threads}).Connect();
    session.Execute("INSERT INTO t SELECT MAX(i % 100000) + 1 FROM t");
    return session.OpenTable("t").rows();
  };
  insert(1);
  drumlin_connection_close(connection);
  drumlin_database_close(database);
  EXPECT_TRUE(PassesInChild(
      [&] { EXPECT_TRUE(Throws([&] { insert(2); }, ErrorKind::kUsage, "spawn or exec")); }));
  ASSERT_OK(drumlin_prepare_for_fork());
  EXPECT_TRUE(PassesInChild([&] { EXPECT_EQ(insert(2), 10'002); }));
  EXPECT_EQ(insert(2), 10'003);
}

}  // namespace
}  // namespace drumlin
