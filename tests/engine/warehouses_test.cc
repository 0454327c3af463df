#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "engine/statement_cursor.h"
#include "tests/engine/database_fixture.h"

namespace drumlin {
namespace {

constexpr int64_t kSecond = 1'000'000;
constexpr uint64_t kMebibyte = 1 << 20;
constexpr const char* kScan = "SELECT COUNT(*) FROM t WHERE i % 2 = 0";

class WarehouseTest : public DatabaseFixture {
 protected:
  WarehouseTest() {
    database = Database(path, options);
    connection = Connect(database);
  }
  // The clock must outlive the thread that watches it.
  ~WarehouseTest() override {
    database = Database(path);
    connection = database.Connect();
  }

  static Connection Connect(const Database& to) {
    Connection made = to.Connect();
    made.Execute("ALTER SESSION SET USE_CACHED_RESULT = FALSE");
    return made;
  }
  // It stands for another process.
  Connection Elsewhere() const { return Connect(Database(path, options)); }

  static std::string On(Connection& other, const std::string& sql) {
    Result result = other.Execute(sql);
    return RowsOf(result);
  }

  // Those columns of the warehouse's row in SHOW WAREHOUSES.
  static std::string ShownOn(Connection& other, const std::string& name,
                             const std::vector<std::string>& columns) {
    Result result = other.Execute("SHOW WAREHOUSES LIKE '" + name + "'");
    const auto batch = result.Next();
    if (!batch) return "no row";
    std::string text;
    for (const std::string& column : columns) {
      const auto found = std::ranges::find(result.columns(), column, &ResultColumn::name);
      text += (text.empty() ? "" : ",") +
              batch->Text(0, found - result.columns().begin()).value_or("NULL");
    }
    return text;
  }
  std::string Shown(const std::string& name, const std::vector<std::string>& columns) {
    return ShownOn(connection, name, columns);
  }
  uint64_t Cached(const std::string& name) { return std::stoull(Shown(name, {"cached_bytes"})); }
  double FromCache(const std::string& sql = kScan) {
    return ProfileOf(sql).percentage_scanned_from_cache;
  }

  // Table wide, of 4 MB that do not compress.
  void MakeWide() {
    MakeNumbers("n", 1000, 1000);
    Sql("CREATE TABLE wide PARTITION_ROWS = 5000 AS SELECT HASH(a.i, b.i) AS h FROM n a, n b "
        "WHERE a.i < 500");
  }

  std::atomic<int64_t> now = SystemClock().NowMicros();
  const DatabaseOptions options = {
      .threads = 4, .memory_limit_bytes = 6144 * kMebibyte, .clock = [this] { return now.load(); }};
};

TEST_F(WarehouseTest, TheDefaultOneIsThereBeforeTheDb) {
  EXPECT_EQ(Sql("SELECT CURRENT_WAREHOUSE()"), "COMPUTE_WH");
  EXPECT_EQ(Shown("%", {"name", "state", "size", "threads", "memory_limit", "auto_suspend"}),
            "COMPUTE_WH,STARTED,NULL,4,6442450944,NULL");
  EXPECT_EQ(Sql("ALTER WAREHOUSE SUSPEND"), "Warehouse COMPUTE_WH suspended.");
  EXPECT_EQ(Shown("%", {"state", "is_default", "is_current"}), "SUSPENDED,Y,Y");
  Sql("DROP WAREHOUSE IF EXISTS w");
  Sql("ALTER WAREHOUSE IF EXISTS w SUSPEND");
  EXPECT_TRUE(Fails("CREATE WAREHOUSE compute_wh", ErrorKind::kBinding, "already exists"));
  for (const char* sql : {"DROP WAREHOUSE compute_wh", "CREATE OR REPLACE WAREHOUSE compute_wh",
                          "ALTER WAREHOUSE RENAME TO w"}) {
    EXPECT_TRUE(Fails(sql, ErrorKind::kBinding, "the default warehouse"));
  }
  EXPECT_FALSE(std::filesystem::exists(path));
}

TEST_F(WarehouseTest, SizesDoubleUpToWhatTheProcessHas) {
  const auto granted = [this](const std::string& properties) {
    Sql("CREATE OR REPLACE WAREHOUSE w " + properties);
    return Shown("w", {"size", "threads", "memory_limit"});
  };
  EXPECT_EQ(granted(""), "X-Small,1,2147483648");
  EXPECT_EQ(granted("WITH WAREHOUSE_SIZE = small"), "Small,2,4294967296");
  EXPECT_EQ(granted("WAREHOUSE_SIZE = '2X-LARGE'"), "2X-Large,4,6442450944");
  EXPECT_EQ(granted("THREADS = 3, MEMORY_LIMIT = '64MiB'"), "X-Small,3,67108864");
  std::string notices;
  connection.OnNotice([&](std::string_view notice) { notices += notice; });
  EXPECT_EQ(granted("THREADS = 9 MEMORY_LIMIT = 2000000"), "X-Small,4,2000000");
  EXPECT_EQ(notices, "THREADS is cut to 4, the most that this process may use");
}

TEST_F(WarehouseTest, PropertiesAreSetAndUnset) {
  const std::vector<std::string> columns = {"auto_suspend", "auto_resume", "disk_cache_limit",
                                            "threads", "comment"};
  Sql("CREATE WAREHOUSE w AUTO_SUSPEND = NULL AUTO_RESUME = FALSE DISK_CACHE_LIMIT = 0 "
      "COMMENT = 'it''s mine'");
  EXPECT_EQ(Shown("W", columns), "NULL,false,0,1,it's mine");
  Sql("CREATE WAREHOUSE IF NOT EXISTS w THREADS = 3");
  Sql("ALTER WAREHOUSE SET AUTO_SUSPEND = 5, DISK_CACHE_LIMIT = '1MB' WAREHOUSE_SIZE = SMALL");
  EXPECT_EQ(Shown("w", columns), "5,false,1000000,2,it's mine");
  Sql("ALTER WAREHOUSE w UNSET AUTO_SUSPEND, AUTO_RESUME, WAREHOUSE_SIZE, COMMENT");
  EXPECT_EQ(Shown("w", columns), "600,true,1000000,1,");
  Sql("ALTER WAREHOUSE compute_wh SET WAREHOUSE_SIZE = XSMALL");
  EXPECT_EQ(Shown("compute_wh", {"threads"}), "1");
  Sql("ALTER WAREHOUSE compute_wh UNSET WAREHOUSE_SIZE");
  EXPECT_EQ(Shown("compute_wh", {"threads"}), "4");
}

TEST_F(WarehouseTest, BadInputIsRefusedAndChangesNothing) {
  Sql("CREATE WAREHOUSE etl");
  const std::pair<const char*, const char*> refused[] = {
      {"ALTER WAREHOUSE SET THREADS = 2 WAREHOUSE_SIZE = HUGE", "takes XSMALL, SMALL"},
      {"ALTER WAREHOUSE SET WAREHOUSE_SIZE = ''", "takes XSMALL, SMALL"},
      {"ALTER WAREHOUSE SET THREADS = 0", "from 1 to 1024"},
      {"ALTER WAREHOUSE SET THREADS = 1.5", "a whole number"},
      {"ALTER WAREHOUSE SET MEMORY_LIMIT = 5", "from 1 MiB"},
      {"ALTER WAREHOUSE SET DISK_CACHE_LIMIT = 'much'", "0 or a size"},
      {"ALTER WAREHOUSE SET AUTO_SUSPEND = -1", "from 0 to"},
      {"ALTER WAREHOUSE SET AUTO_RESUME = NULL", "TRUE or FALSE"},
      {"ALTER WAREHOUSE SET THREAD = 2", "did you mean \"THREADS\""},
      {"ALTER WAREHOUSE RENAME TO compute_wh", "already exists"},
      {"USE WAREHOUSE elt1", "there is no warehouse \"elt1\""},
      {"DROP WAREHOUSE etls", "did you mean \"etl\""},
  };
  for (const auto& [sql, part] : refused) EXPECT_TRUE(Fails(sql, ErrorKind::kBinding, part)) << sql;
  EXPECT_TRUE(Fails("CREATE WAREHOUSE w THREADS = 1 THREADS = 2", ErrorKind::kSyntax, "twice"));
  EXPECT_TRUE(Fails("CREATE WAREHOUSE a.b", ErrorKind::kSyntax, "one part"));
  EXPECT_TRUE(Fails("CREATE WAREHOUSE w WAREHOUSE_SIZE = X-SMALL", ErrorKind::kSyntax, "quotes"));
  EXPECT_TRUE(Fails("CREATE OR REPLACE WAREHOUSE IF NOT EXISTS w", ErrorKind::kSyntax, "exclude"));
  EXPECT_TRUE(Fails("CREATE WAREHOUSE w MAX_CLUSTER_COUNT = 2", ErrorKind::kUnsupported, "MAX_"));
  EXPECT_EQ(Shown("etl", {"threads", "is_current"}), "1,Y");
  EXPECT_EQ(Shown("w", {"name"}), "no row");
}

TEST_F(WarehouseTest, ANameMayBeTheWordOfAnAction) {
  Sql("CREATE WAREHOUSE suspend");
  Sql("CREATE WAREHOUSE resume");
  Sql("ALTER WAREHOUSE suspend SUSPEND");
  Sql("ALTER WAREHOUSE RESUME IF SUSPENDED");
  EXPECT_EQ(Shown("suspend", {"state"}), "SUSPENDED");
  Sql("ALTER WAREHOUSE suspend RESUME IF SUSPENDED;");
  EXPECT_EQ(Shown("suspend", {"state"}), "STARTED");
}

TEST_F(WarehouseTest, TheProfileAndTheHistoryNameIt) {
  Sql("CREATE WAREHOUSE Loader");
  MakeNumbers("t", 10, 10);
  EXPECT_EQ(ProfileOf(kScan).warehouse, "Loader");
  EXPECT_EQ(Sql("SELECT COUNT(*) FROM information_schema.query_history WHERE "
                "warehouse_name = 'LOADER' AND query_text LIKE 'LOAD%'"),
            "1");
  EXPECT_EQ(
      Database(path, {.warehouse = "loader"}).Connect().Execute("SELECT 1").profile().warehouse,
      "Loader");
  EXPECT_TRUE(Throws([&] { Database(path, {.warehouse = "x"}).Connect(); }, ErrorKind::kBinding,
                     "no warehouse"));
}

TEST_F(WarehouseTest, SuspendingOrResizingDropsTheCacheAndOtherChangesKeepIt) {
  MakeNumbers("t", 1000, 100);
  Sql("CREATE WAREHOUSE w");
  EXPECT_EQ(FromCache(), 0);
  Sql("ALTER WAREHOUSE SET COMMENT = 'x' AUTO_SUSPEND = 60 WAREHOUSE_SIZE = XSMALL");
  Sql("ALTER WAREHOUSE w RENAME TO v");
  EXPECT_EQ(Sql("SELECT CURRENT_WAREHOUSE()"), "v");
  EXPECT_EQ(FromCache(), 100);
  for (const char* action : {"SUSPEND", "SET WAREHOUSE_SIZE = LARGE", "SET MEMORY_LIMIT = '1GB'"}) {
    Sql(std::string("ALTER WAREHOUSE ") + action);
    EXPECT_EQ(Cached("v"), 0U) << action;
    EXPECT_EQ(FromCache(), 0) << action;
    EXPECT_EQ(FromCache(), 100) << action;
    EXPECT_EQ(Shown("v", {"state", "running"}), "STARTED,0");
  }
}

TEST_F(WarehouseTest, WithoutAutoResumeOnlyWhatTouchesNoRowsRuns) {
  MakeNumbers("t", 10, 10);
  Sql("ALTER SESSION UNSET USE_CACHED_RESULT");
  Sql(kScan);
  Sql("CREATE WAREHOUSE w INITIALLY_SUSPENDED = TRUE AUTO_RESUME = FALSE");
  for (const char* sql : {"SELECT * FROM t", "INSERT INTO t VALUES (1)",
                          "DELETE FROM t WHERE i = 1", "CREATE TABLE u AS SELECT 1 AS a"}) {
    EXPECT_TRUE(Fails(sql, ErrorKind::kBinding, "\"w\" is suspended")) << sql;
  }
  EXPECT_TRUE(Throws([&] { MakeNumbers("u", 1, 1); }, ErrorKind::kBinding, "is suspended"));
  for (const char* sql : {"SHOW TABLES", "SELECT 1", "CREATE TABLE u (a INT)", "DESCRIBE t"}) {
    Sql(sql);
  }
  // Neither a definition nor the choice of a warehouse makes a result stale.
  EXPECT_TRUE(ProfileOf(kScan).result_reused);
  EXPECT_EQ(Shown("w", {"state"}), "SUSPENDED");
  Sql("ALTER WAREHOUSE RESUME");
  EXPECT_EQ(Sql("SELECT SUM(i) FROM t"), "45");
}

TEST_F(WarehouseTest, AutoSuspendCountsFromTheEndOfTheLastStatement) {
  MakeNumbers("t", 100'000, 1000);
  Sql("CREATE WAREHOUSE w AUTO_SUSPEND = 60");
  Result open = connection.Execute("SELECT i FROM t");
  now += 100 * kSecond;
  EXPECT_EQ(Shown("w", {"state", "running"}), "STARTED,1");
  RowsOf(open);
  now += 59 * kSecond;
  EXPECT_EQ(FromCache(), 100);
  now += 59 * kSecond;
  EXPECT_EQ(Shown("w", {"state"}), "STARTED");
  now += kSecond;
  EXPECT_EQ(FromCache(), 0);
  now += 60 * kSecond;
  EXPECT_EQ(Shown("w", {"state", "cached_bytes"}), "SUSPENDED,0");
}

TEST_F(WarehouseTest, AnIdleProcessSuspendsWithNoStatementToPromptIt) {
  MakeNumbers("t", 1000, 100);
  Sql("ALTER WAREHOUSE SET AUTO_SUSPEND = 60");
  const auto session = std::make_shared<Session>(std::make_shared<Engine>(path, options));
  for (StatementCursor cursor(session, kScan); cursor.Next() != nullptr;) {
  }
  EXPECT_GT(session->warehouse->Status().cached_bytes, 0U);
  now += 60 * kSecond;
  for (int i = 0; i < 6000 && session->warehouse->Status().cached_bytes > 0; ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  EXPECT_EQ(session->warehouse->Status().cached_bytes, 0U);
  EXPECT_TRUE(session->warehouse->Status().is_suspended);
}

TEST_F(WarehouseTest, DefinitionsAreSharedAndSuspensionIsNot) {
  MakeNumbers("t", 1000, 100);
  Connection other = Elsewhere();
  Sql("CREATE WAREHOUSE w");
  On(other, "USE WAREHOUSE w");
  Sql(kScan);
  On(other, "ALTER WAREHOUSE w SUSPEND");
  now += kSecond;
  EXPECT_EQ(FromCache(), 100);
  EXPECT_EQ(ShownOn(other, "w", {"state"}), "SUSPENDED");

  On(other, "ALTER WAREHOUSE w SET THREADS = 2");
  now += kSecond;
  EXPECT_EQ(FromCache(), 0);

  On(other, "DROP WAREHOUSE w");
  EXPECT_EQ(On(other, "SELECT CURRENT_WAREHOUSE()"), "COMPUTE_WH");
  now += kSecond;
  EXPECT_EQ(Sql("SELECT CURRENT_WAREHOUSE()"), "NULL");
  EXPECT_TRUE(Fails(kScan, ErrorKind::kBinding, "\"w\" has been dropped"));
  On(other, "CREATE WAREHOUSE W");
  now += kSecond;
  EXPECT_EQ(ProfileOf(kScan).warehouse, "W");
}

TEST_F(WarehouseTest, AnOpenResultOutlivesASuspensionAResizeOrADrop) {
  MakeNumbers("t", 50'000, 500);
  const std::string query = "SELECT i FROM t WHERE i % 3 > 0";
  const std::string all = Sql(query);
  Connection other = Connect(database);
  for (const std::string change : {"ALTER WAREHOUSE w SUSPEND", "ALTER WAREHOUSE w SET THREADS = 1",
                                   "DROP WAREHOUSE w", "CREATE OR REPLACE WAREHOUSE w"}) {
    Sql("CREATE OR REPLACE WAREHOUSE w THREADS = 3");
    Result open = connection.Execute(query);
    const std::string status = On(other, change);
    const bool suspends = change.ends_with("SUSPEND");
    if (suspends) {
      EXPECT_NE(status.find("may not be cold"), std::string::npos) << status;
      EXPECT_EQ(ShownOn(other, "w", {"state"}), "SUSPENDING");
    }
    EXPECT_TRUE(RowsOf(open) == all) << change;
    if (suspends) {
      EXPECT_EQ(ShownOn(other, "w", {"state", "cached_bytes"}), "SUSPENDED,0");
    }
  }
}

TEST_F(WarehouseTest, StatementsRunThroughAStormOfChanges) {
  MakeNumbers("t", 20'000, 500);
  Sql("CREATE WAREHOUSE w");
  std::atomic<bool> is_done = false;
  const auto read = [&] {
    Connection reader = Connect(database);
    On(reader, "USE WAREHOUSE w");
    do {
      EXPECT_EQ(On(reader, "SELECT COUNT(DISTINCT i % 1000), SUM(i) FROM t"), "1000,199990000");
    } while (!is_done);
  };
  std::thread first(read);
  std::thread second(read);
  Sql("USE WAREHOUSE compute_wh");
  for (int i = 0; i < 12; ++i) {
    Sql("ALTER WAREHOUSE w SET THREADS = " + std::to_string(1 + i % 4));
    if (i % 3 == 0) Sql("ALTER WAREHOUSE w SUSPEND");
  }
  is_done = true;
  first.join();
  second.join();
  EXPECT_EQ(Shown("w", {"running", "reserved_bytes"}), "0,0");
}

TEST_F(WarehouseTest, OnesLoadLeavesAnothersCacheAlone) {
  MakeNumbers("t", 1000, 100);
  MakeWide();
  Sql("CREATE WAREHOUSE reports MEMORY_LIMIT = '2MiB'");
  Sql(kScan);
  const uint64_t cached = Cached("reports");
  Sql("CREATE WAREHOUSE etl MEMORY_LIMIT = '2MiB'");
  EXPECT_EQ(FromCache(), 0);
  Sql("SELECT COUNT(*) FROM wide WHERE h % 2 = 0");
  EXPECT_GT(Cached("etl"), kMebibyte);
  EXPECT_LE(Cached("etl"), 2 * kMebibyte);
  EXPECT_EQ(FromCache(), 0);
  Sql("ALTER WAREHOUSE etl SUSPEND");
  Sql("USE WAREHOUSE reports");
  EXPECT_EQ(Cached("reports"), cached);
  EXPECT_EQ(FromCache(), 100);
}

TEST_F(WarehouseTest, TheCacheGivesWayToItsOwnStatementsAlone) {
  MakeWide();
  const std::string scan = "SELECT COUNT(*) FROM wide WHERE h % 2 = 0";
  Sql("CREATE WAREHOUSE a MEMORY_LIMIT = '6MiB' THREADS = 3");
  Sql("CREATE WAREHOUSE b MEMORY_LIMIT = '6MiB'");
  const auto engine = std::make_shared<Engine>(path, options);
  const auto run_scan = [&](const std::string& name) {
    auto session = std::make_shared<Session>(engine);
    session->settings.use_cached_result = false;
    session->warehouse = engine->warehouses().Require(name);
    for (StatementCursor cursor(session, scan); cursor.Next() != nullptr;) {
    }
    return session;
  };
  StatementRun a(run_scan("a"));
  StatementRun b(run_scan("b"));
  a.Execute([] { EXPECT_EQ(tbb::this_task_arena::max_concurrency(), 3); });
  b.Execute([] { EXPECT_EQ(tbb::this_task_arena::max_concurrency(), 1); });
  const size_t whole_table = a.cache()->memory_bytes();
  EXPECT_GE(whole_table, 4'000'000U);

  Reservation held(a.memory(), "a statement");
  held.Resize(5 * kMebibyte);
  EXPECT_LE(a.cache()->memory_bytes(), kMebibyte);
  EXPECT_GT(a.cache()->memory_bytes(), kMebibyte / 2);
  EXPECT_TRUE(Throws([&] { held.Resize(6 * kMebibyte); }, ErrorKind::kOutOfMemory, "6.0 MiB"));
  EXPECT_EQ(b.cache()->memory_bytes(), whole_table);
  EXPECT_EQ(b.memory().reserved_bytes(), 0U);

  held.Resize(4 * kMebibyte);
  run_scan("a");
  EXPECT_LE(a.cache()->memory_bytes(), 2 * kMebibyte);
  held.Resize(0);
  run_scan("a");
  EXPECT_EQ(a.cache()->memory_bytes(), whole_table);
}

}  // namespace
}  // namespace drumlin
