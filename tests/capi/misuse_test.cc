// Bad handles, NULL pointers, structs of other versions, threads and callbacks.
#include <array>
#include <atomic>
#include <csignal>
#include <functional>
#include <latch>
#include <thread>
#include <tuple>

#include "tests/capi/fixture.h"

namespace drumlin {
namespace {

template <typename T>
concept Handle = requires(T value) { value.id; };

// Marks an argument that may be NULL.
constexpr std::nullptr_t kOptional = nullptr;

// Calls `function` with each handle and each pointer in turn made bad.
template <typename... Expected, typename... Arguments>
void ExpectEachIsChecked(const char* name, drumlin_status (*function)(Expected...),
                         uint64_t closed_id, Arguments... arguments) {
  std::tuple<Expected...> all(arguments...);
  const auto spoil = [&]<typename T>(T& argument) {
    const auto expect = [&](T bad, const char* part) {
      const T good = std::exchange(argument, bad);
      EXPECT_MISUSE(std::apply(function, all), part) << name;
      argument = good;
    };
    if constexpr (Handle<T>) {
      expect({0}, "is zero");
      expect({closed_id}, "drumlin_");
      expect({~uint64_t{0}}, "no handle");
      expect({argument.id + (uint64_t{1} << 24)}, "closed");
    } else if constexpr (std::is_pointer_v<T>) {
      if (argument != nullptr) expect(nullptr, "is NULL");
    }
  };
  std::apply([&](auto&... each) { (spoil(each), ...); }, all);
}

TEST_F(CApiTest, EveryFunctionChecksItsHandlesAndPointers) {
  MakeNumbers(1);
  const drumlin_result closed = Query("SELECT 1");
  drumlin_result_close(closed);
  const drumlin_result result = Query("SELECT 1");
  drumlin_plan plan;
  drumlin_table table;
  drumlin_scan scan;
  ASSERT_OK(drumlin_open_table(connection, "t", nullptr, &table));
  ASSERT_OK(drumlin_table_scan(table, nullptr, &scan));
  ASSERT_OK(drumlin_scan_plan(scan, &plan));

  struct {
    drumlin_database database;
    drumlin_connection connection;
    drumlin_result result;
    drumlin_plan plan;
    drumlin_table table;
    drumlin_scan scan;
    drumlin_column column = {sizeof column};
    drumlin_profile profile = {sizeof profile};
    drumlin_worker_profile worker = {sizeof worker};
    drumlin_planned_scan planned = {sizeof planned};
    drumlin_table_info info = {sizeof info};
    ArrowSchema schema;
    ArrowArrayStream stream;
    uint64_t number;
    int64_t rows;
    size_t count;
    int flag;
    const char* text;
    char* json;
  } out{};
  const drumlin_parameter one = drumlin_integer(1);
  const char* paths[] = {"a.csv"};
#define CHECKS(function, ...) ExpectEachIsChecked(#function, function, closed.id, __VA_ARGS__)
  CHECKS(drumlin_open, "db", kOptional, &out.database);
  CHECKS(drumlin_open_temporary, kOptional, &out.database);
  CHECKS(drumlin_database_limits, database, &out.number, &out.number);
  CHECKS(drumlin_database_close, database);
  CHECKS(drumlin_connect, database, kOptional, &out.connection);
  CHECKS(drumlin_connection_in_transaction, connection, &out.flag);
  CHECKS(drumlin_connection_use_cluster, connection, -1);
  CHECKS(drumlin_connection_cancel, connection);
  CHECKS(drumlin_connection_close, connection);
  CHECKS(drumlin_load_stream, connection, "t", &out.stream, kOptional, kOptional);
  CHECKS(drumlin_load_files, connection, "t", +paths, 1, kOptional, kOptional);
  CHECKS(drumlin_query, connection, "SELECT ?", &one, 1, &out.result);
  CHECKS(drumlin_execute, connection, "SELECT ?", &one, 1, kOptional);
  CHECKS(drumlin_execute_many, connection, "INSERT INTO t VALUES (?)", &one, 1, 1, kOptional);
  CHECKS(drumlin_result_column_count, result, &out.count);
  CHECKS(drumlin_result_column, result, 0, &out.column);
  CHECKS(drumlin_result_schema, result, &out.schema);
  CHECKS(drumlin_result_statement_id, result, &out.text);
  CHECKS(drumlin_result_rows_changed, result, &out.rows);
  CHECKS(drumlin_result_stream, result, &out.stream);
  CHECKS(drumlin_result_next_row, result, &out.flag);
  CHECKS(drumlin_result_text, result, 0, &out.text, kOptional);
  CHECKS(drumlin_result_profile, result, &out.profile);
  CHECKS(drumlin_result_worker_profile, result, 0, &out.worker);
  CHECKS(drumlin_result_profile_json, result, &out.json);
  CHECKS(drumlin_result_cancel, result);
  CHECKS(drumlin_result_close, result);
  CHECKS(drumlin_plan_query, connection, "SELECT ?", &one, 1, &out.plan);
  CHECKS(drumlin_plan_text, plan, &out.text);
  CHECKS(drumlin_plan_column_count, plan, &out.count);
  CHECKS(drumlin_plan_column, plan, 0, &out.column);
  CHECKS(drumlin_plan_scan_count, plan, &out.count);
  CHECKS(drumlin_plan_scan, plan, 0, &out.planned);
  CHECKS(drumlin_plan_predicate, plan, 0, 0, &out.text, &out.number);
  CHECKS(drumlin_plan_close, plan);
  CHECKS(drumlin_open_table, connection, "t", kOptional, &out.table);
  CHECKS(drumlin_table_describe, table, &out.info);
  CHECKS(drumlin_table_column_count, table, &out.count);
  CHECKS(drumlin_table_column, table, 0, &out.column);
  CHECKS(drumlin_table_schema, table, &out.schema);
  CHECKS(drumlin_table_close, table);
  CHECKS(drumlin_table_scan, table, kOptional, &out.scan);
  CHECKS(drumlin_scan_column_count, scan, &out.count);
  CHECKS(drumlin_scan_column, scan, 0, &out.column);
  CHECKS(drumlin_scan_schema, scan, &out.schema);
  CHECKS(drumlin_scan_merge_function, scan, 0, &out.text);
  CHECKS(drumlin_scan_plan, scan, &out.plan);
  CHECKS(drumlin_scan_split_count, scan, &out.count);
  CHECKS(drumlin_scan_read_split, scan, 0, &out.result);
  CHECKS(drumlin_scan_read, scan, &out.result);
  CHECKS(drumlin_scan_profile, scan, &out.profile);
  CHECKS(drumlin_scan_profile_json, scan, &out.json);
  CHECKS(drumlin_scan_cancel, scan);
  CHECKS(drumlin_scan_close, scan);
  CHECKS(drumlin_clustering_json, connection, "t", kOptional, &out.json);
  CHECKS(drumlin_advice_json, connection, "t", kOptional, &out.json);
#undef CHECKS

  EXPECT_MISUSE(drumlin_table_close({scan.id}), "expected a drumlin_table, but got a drumlin_scan");
  EXPECT_MISUSE(drumlin_result_close(closed), "the drumlin_result has been closed");
  EXPECT_EQ(TextOf(result), "1");
  EXPECT_OK(drumlin_result_close(result));
  EXPECT_OK(drumlin_plan_close(plan));
  EXPECT_OK(drumlin_table_close(table));
  EXPECT_OK(drumlin_scan_close(scan));
}

TEST_F(CApiTest, ThousandsOfHandlesStayApart) {
  std::vector<drumlin_connection> all(5000);
  for (drumlin_connection& each : all) ASSERT_OK(drumlin_connect(database, nullptr, &each));
  for (const drumlin_connection each : all) {
    ASSERT_OK(drumlin_connection_close(each));
    ASSERT_EQ(drumlin_connection_close(each), DRUMLIN_ERROR_USAGE);
  }
}

TEST_F(CApiTest, StructsOfOlderAndNewerVersionsFit) {
  struct {
    drumlin_open_options known = {.threads = 1, .memory_limit_bytes = 5};
    uint64_t later = 0;
  } options;
  drumlin_database other;
  EXPECT_MISUSE(drumlin_open_temporary(&options.known, &other), "struct_size is 0");
  options.known.struct_size = offsetof(drumlin_open_options, memory_limit_bytes);
  EXPECT_OK(drumlin_open_temporary(&options.known, &other));
  drumlin_database_close(other);
  options.known = {.struct_size = sizeof options};
  EXPECT_OK(drumlin_open_temporary(&options.known, &other));
  drumlin_database_close(other);
  options.later = 1;
  EXPECT_EQ(drumlin_open_temporary(&options.known, &other), DRUMLIN_ERROR_UNSUPPORTED);

  const drumlin_result result = Query("SELECT 1 AS a");
  struct {
    drumlin_column known = {.struct_size = offsetof(drumlin_column, family), .family = 77};
    uint64_t later = 77;
  } column;
  EXPECT_OK(drumlin_result_column(result, 0, &column.known));
  EXPECT_STREQ(column.known.name, "a");
  EXPECT_EQ(column.known.family, 77);
  column.known.struct_size = sizeof column;
  EXPECT_OK(drumlin_result_column(result, 0, &column.known));
  EXPECT_EQ(column.known.struct_size, sizeof column);
  EXPECT_EQ(column.known.family, DRUMLIN_FAMILY_INTEGER);
  EXPECT_EQ(column.later, 0);
  drumlin_result_close(result);
}

TEST_F(CApiTest, EachThreadHasItsOwnLastError) {
  EXPECT_EQ(Execute("SELEC"), DRUMLIN_ERROR_SYNTAX);
  const std::string message = drumlin_last_error_message();
  std::jthread([] {
    EXPECT_STREQ(drumlin_last_error_message(), "");
    EXPECT_MISUSE(drumlin_scan_close({}), "zero");
  }).join();
  EXPECT_EQ(drumlin_last_error_message(), message);
}

TEST_F(CApiTest, OfManyThreadsThatUseAndCloseAResultOneCloses) {
  MakeNumbers(2);
  for (int round = 0; round < 50; ++round) {
    const drumlin_result result = Query("SELECT i FROM t");
    std::atomic<int> closes = 0;
    std::latch start(3);
    const auto work = [&] {
      start.arrive_and_wait();
      for (int step = 0, has_row = 0; step < round * 5; ++step) {
        const drumlin_status status = drumlin_result_next_row(result, &has_row);
        EXPECT_TRUE(status == DRUMLIN_OK || status == DRUMLIN_ERROR_USAGE);
      }
      closes += drumlin_result_close(result) == DRUMLIN_OK;
    };
    std::array threads{std::jthread(work), std::jthread(work), std::jthread(work)};
    for (std::jthread& thread : threads) thread.join();
    ASSERT_EQ(closes, 1);
  }
}

// Runs `during` at the first report of progress, and so in the middle of a call.
class CallbackTest : public CApiTest {
 protected:
  CallbackTest() {
    MakeNumbers(40);
    Reconnect({.on_progress =
                   [](void* self, uint64_t /*rows*/, double /*fraction*/) {
                     auto& during = static_cast<CallbackTest*>(self)->during;
                     if (during) std::exchange(during, nullptr)();
                   },
               .on_notice =
                   [](void* self, const char* message) {
                     static_cast<CallbackTest*>(self)->notices += message;
                   },
               .user_data = this});
  }
  ~CallbackTest() override { EXPECT_FALSE(during) << "no progress was reported"; }

  void OnAnotherThread(const std::function<void()>& work) {
    during = [work] { std::jthread(work).join(); };
  }

  static constexpr const char* kCopy = "CREATE TABLE u AS SELECT * FROM t";
  std::function<void()> during;
  std::string notices;
};

TEST_F(CallbackTest, ANoticeArrives) {
  EXPECT_OK(Execute("CREATE WAREHOUSE w THREADS = 64"));
  EXPECT_NE(notices.find("THREADS is cut to 2"), std::string::npos) << notices;
}

TEST_F(CallbackTest, ASecondCallOnAConnectionIsRefused) {
  OnAnotherThread([&] { EXPECT_MISUSE(Execute("SELECT 1"), "in use by another call"); });
  EXPECT_OK(Execute(kCopy));
  EXPECT_EQ(Sql("SELECT COUNT(*) FROM u"), "40000");
}

TEST_F(CallbackTest, ACallEndsWellThoughItsHandlesAreClosedMeanwhile) {
  OnAnotherThread([&] {
    EXPECT_OK(drumlin_connection_close(connection));
    EXPECT_OK(drumlin_database_close(database));
    EXPECT_MISUSE(Execute("SELECT 1"), "closed");
  });
  EXPECT_OK(Execute(kCopy));
  ASSERT_OK(drumlin_open((folder / "db").c_str(), nullptr, &database));
  ASSERT_OK(drumlin_connect(database, nullptr, &connection));
  EXPECT_EQ(Sql("SELECT COUNT(*) FROM u"), "40000");
}

TEST_F(CallbackTest, ASecondReaderOfAResultIsRefused) {
  const drumlin_result result = Query("SELECT SUM(i % 3) FROM t");
  OnAnotherThread([&] {
    int has_row = 0;
    drumlin_profile profile = {.struct_size = sizeof profile};
    EXPECT_MISUSE(drumlin_result_next_row(result, &has_row), "being read by another call");
    EXPECT_MISUSE(drumlin_result_profile(result, &profile), "being read by another call");
  });
  EXPECT_EQ(TextOf(result), "39999");
  drumlin_result_close(result);
}

TEST_F(CallbackTest, ACallbackCanOnlyCancel) {
  during = [&] {
    EXPECT_MISUSE(Execute("SELECT 1"), "a callback may cancel");
    EXPECT_MISUSE(drumlin_connection_close(connection), "a callback may cancel");
    EXPECT_OK(drumlin_connection_cancel(connection));
  };
  EXPECT_EQ(Execute(kCopy), DRUMLIN_ERROR_CANCELLED);
  EXPECT_EQ(Execute("SELECT * FROM u"), DRUMLIN_ERROR_BINDING);
}

TEST_F(CallbackTest, ASignalHandlerOnAnotherThreadCancels) {
  static drumlin_connection target;
  target = connection;
  const auto previous = std::signal(SIGUSR1, [](int) { drumlin_connection_cancel(target); });
  OnAnotherThread([] { std::raise(SIGUSR1); });
  EXPECT_EQ(Execute(kCopy), DRUMLIN_ERROR_CANCELLED);
  std::signal(SIGUSR1, previous);
  EXPECT_OK(Execute(kCopy));
}

TEST_F(CallbackTest, WhatACallbackThrowsBecomesAStatus) {
  during = [] { throw std::bad_alloc(); };
  EXPECT_EQ(Execute(kCopy), DRUMLIN_ERROR_OUT_OF_MEMORY);
  during = [] { throw std::logic_error("the host's own"); };
  EXPECT_TRUE(Gives(Execute(kCopy), DRUMLIN_ERROR_INTERNAL, "the host's own"));
  during = [] { throw 7; };
  EXPECT_TRUE(Gives(Execute(kCopy), DRUMLIN_ERROR_INTERNAL, "unknown type"));
  EXPECT_OK(Execute(kCopy));
}

}  // namespace
}  // namespace drumlin
