// Opening, loading, SQL, plans and layout.
#include <cerrno>
#include <fstream>

#include "drumlin/database.h"
#include "tests/capi/fixture.h"

namespace drumlin {
namespace {

// The C API passes these numbers on as they are.
template <typename Enum>
constexpr bool Same(std::initializer_list<std::pair<int, Enum>> pairs) {
  for (const auto& [number, value] : pairs) {
    if (number != static_cast<int>(value)) return false;
  }
  return true;
}
static_assert(Same<ErrorKind>({{DRUMLIN_ERROR_INTERNAL, ErrorKind::kInternal},
                               {DRUMLIN_ERROR_USAGE, ErrorKind::kUsage},
                               {DRUMLIN_ERROR_SYNTAX, ErrorKind::kSyntax},
                               {DRUMLIN_ERROR_BINDING, ErrorKind::kBinding},
                               {DRUMLIN_ERROR_DATA, ErrorKind::kData},
                               {DRUMLIN_ERROR_IO, ErrorKind::kIo},
                               {DRUMLIN_ERROR_CORRUPTION, ErrorKind::kCorruption},
                               {DRUMLIN_ERROR_UNSUPPORTED, ErrorKind::kUnsupported},
                               {DRUMLIN_ERROR_CONFLICT, ErrorKind::kConflict},
                               {DRUMLIN_ERROR_OUT_OF_MEMORY, ErrorKind::kOutOfMemory},
                               {DRUMLIN_ERROR_CANCELLED, ErrorKind::kCancelled}}));
static_assert(Same<Device>({{DRUMLIN_DEVICE_CPU, Device::kCpu},
                            {DRUMLIN_DEVICE_CUDA, Device::kCuda},
                            {DRUMLIN_DEVICE_CUDA_HOST, Device::kCudaHost},
                            {DRUMLIN_DEVICE_AUTO, Device::kAuto}}));

TEST_F(CApiTest, TheLibraryNamesItself) {
  EXPECT_EQ(drumlin_version(), LibraryVersion());
  EXPECT_EQ(drumlin_c_api_version(), DRUMLIN_C_API_VERSION);
  EXPECT_STREQ(drumlin_status_name(DRUMLIN_ERROR_CANCELLED), "DRUMLIN_ERROR_CANCELLED");
  EXPECT_STREQ(drumlin_status_name(DRUMLIN_ERROR_CANCELLED + 1), "unknown status");
  EXPECT_STREQ(drumlin_status_name(-1), "unknown status");
}

TEST_F(CApiTest, OpeningTakesAKeyFile) {
  const std::string key = folder / "key";
  const std::string path = folder / "db";
  std::ofstream(key) << std::string(32, 'k');
  drumlin_open_options options = {.struct_size = sizeof options, .key_file = key.c_str()};
  drumlin_database_close(database);
  ASSERT_OK(drumlin_open(path.c_str(), &options, &database));
  Reconnect({});
  MakeNumbers(1);
  EXPECT_EQ(Sql("SELECT SUM(i % 1000) FROM t"), "499500");

  drumlin_database other;
  EXPECT_EQ(drumlin_open(path.c_str(), nullptr, &other), DRUMLIN_ERROR_IO);
  EXPECT_NE(std::string(drumlin_last_error_message()).find("is encrypted"), std::string::npos);
  options.key_file = "";
  EXPECT_EQ(drumlin_open(path.c_str(), &options, &other), DRUMLIN_ERROR_USAGE);
}

TEST_F(CApiTest, OpeningTakesLimitsADeviceAndAWarehouse) {
  ASSERT_OK(Execute("CREATE WAREHOUSE small"));
  drumlin_open_options options = {.struct_size = sizeof options,
                                  .threads = 1,
                                  .memory_limit_bytes = 64 << 20,
                                  .warehouse = "small",
                                  .device = DRUMLIN_DEVICE_CUDA_HOST};
  drumlin_database_close(database);
  ASSERT_OK(drumlin_open((folder / "db").c_str(), &options, &database));
  uint64_t threads = 0;
  uint64_t memory_bytes = 0;
  EXPECT_OK(drumlin_database_limits(database, &threads, &memory_bytes));
  EXPECT_EQ(threads, 1);
  EXPECT_EQ(memory_bytes, 64 << 20);
  Reconnect({});
  EXPECT_EQ(Sql("SELECT CURRENT_WAREHOUSE()"), "small");

  drumlin_database other;
  options.device = 256;
  EXPECT_MISUSE(drumlin_open_temporary(&options, &other), "DRUMLIN_DEVICE");
  options = {.struct_size = sizeof options, .memory_limit_bytes = 5};
  EXPECT_MISUSE(drumlin_open_temporary(&options, &other), "too low");
  EXPECT_EQ(other.id, 0);
}

TEST_F(CApiTest, AStreamIsLoadedAndEachOfItsPartsReleasedOnce) {
  const auto expect_released = [](const CountingStream& counts) {
    EXPECT_EQ(counts.streams_released, 1);
    EXPECT_EQ(counts.schemas_released, counts.schemas_given);
    EXPECT_EQ(counts.arrays_released, counts.arrays_given);
  };
  const auto load = [&](drumlin_connection to, const char* table, drumlin_load_options options,
                        bool fails, drumlin_load_report* report = nullptr) {
    CountingStream counts = {.batches = 5, .batch_rows = 100, .fails = fails};
    ArrowArrayStream stream = OpenCountingStream(&counts);
    options.struct_size = sizeof options;
    const drumlin_status status = drumlin_load_stream(to, table, &stream, &options, report);
    EXPECT_EQ(stream.release, nullptr);
    expect_released(counts);
    return status;
  };

  drumlin_load_report report = {.struct_size = sizeof report};
  EXPECT_OK(load(connection, "t", {.partition_rows = 200, .cluster_by = "i"}, false, &report));
  EXPECT_EQ(report.rows, 500);
  EXPECT_EQ(report.partitions, 3);
  EXPECT_EQ(report.created, 1);
  EXPECT_EQ(Sql("SELECT LAST_QUERY_ID()"), report.statement_id);

  EXPECT_NE(load(connection, "t", {.mode = DRUMLIN_LOAD_REPLACE}, true), DRUMLIN_OK);
  EXPECT_NE(strstr(drumlin_last_error_message(), "the producer broke"), nullptr);
  EXPECT_NE(load(connection, "t", {.mode = DRUMLIN_LOAD_CREATE}, false), DRUMLIN_OK);
  EXPECT_NE(load(connection, "t", {.compression = "zip"}, false), DRUMLIN_OK);
  EXPECT_MISUSE(load({}, "t", {}, false), "zero");
  EXPECT_MISUSE(load(connection, nullptr, {}, false), "table is NULL");
  EXPECT_MISUSE(load(connection, "t", {.mode = 3}, false), "DRUMLIN_LOAD");
  report.struct_size = 0;
  EXPECT_MISUSE(load(connection, "t", {}, false, &report), "report->struct_size");
  EXPECT_EQ(Sql("SELECT COUNT(*), SUM(i) FROM t"), "500,124750");

  EXPECT_OK(load(connection, "t", {}, false));
  EXPECT_EQ(Sql("SELECT COUNT(*) FROM t"), "1000");
  EXPECT_OK(load(connection, "t", {.mode = DRUMLIN_LOAD_REPLACE}, false));
  EXPECT_EQ(Sql("SELECT COUNT(*) FROM t"), "500");

  ArrowArrayStream released = {};
  EXPECT_MISUSE(drumlin_load_stream(connection, "t", &released, nullptr, nullptr), "released");
}

TEST_F(CApiTest, AResultCanBeLoadedThroughItsOwnConnection) {
  MakeNumbers();
  const drumlin_result result = Query("SELECT i FROM t WHERE i % 2 = 0");
  ArrowArrayStream stream;
  ASSERT_OK(drumlin_result_stream(result, &stream));
  drumlin_result_close(result);
  EXPECT_OK(drumlin_load_stream(connection, "evens", &stream, nullptr, nullptr));
  EXPECT_EQ(Sql("SELECT COUNT(*), MAX(i) FROM evens"), "5000,9998");
}

TEST_F(CApiTest, FilesAreLoadedUnderTheCsvOptions) {
  const std::string path = folder / "a.csv";
  std::ofstream(path) << "a title\n03/04/2026|1,5|-|\xe9\n";
  const char* paths[] = {path.c_str()};
  const char* nulls[] = {"-"};
  drumlin_load_options options = {.struct_size = sizeof options,
                                  .skip_loaded = 1,
                                  .csv_delimiter = '|',
                                  .csv_no_header = 1,
                                  .csv_decimal_mark = ',',
                                  .csv_encoding = "windows-1252",
                                  .csv_date_order = "dmy",
                                  .csv_skip_rows = 1,
                                  .csv_null = nulls,
                                  .csv_null_count = 1};
  drumlin_load_report report = {.struct_size = sizeof report};
  ASSERT_OK(drumlin_load_files(connection, "t", paths, 1, &options, &report));
  EXPECT_EQ(report.files_loaded, 1);
  EXPECT_EQ(Sql("SELECT * FROM t"), "2026-04-03,1.5,NULL,é");
  ASSERT_OK(drumlin_load_files(connection, "t", paths, 1, &options, &report));
  EXPECT_EQ(report.files_skipped, 1);

  options.csv_all_text = 1;
  ASSERT_OK(drumlin_load_files(connection, "texts", paths, 1, &options, nullptr));
  EXPECT_EQ(Sql("SELECT * FROM texts"), "03/04/2026,1,5,NULL,é");
  options.csv_date_order = "ymd";
  EXPECT_MISUSE(drumlin_load_files(connection, "t", paths, 1, &options, nullptr), "dmy, mdy");
  paths[0] = nullptr;
  EXPECT_MISUSE(drumlin_load_files(connection, "t", paths, 1, nullptr, nullptr), "paths[0]");
}

TEST_F(CApiTest, ParametersOfEveryTypeComeBack) {
  struct Case {
    drumlin_parameter value;
    std::string text;
    std::string type;
    int family;
  };
  const auto typed = drumlin_typed_integer;
  const Case cases[] = {
      {drumlin_text(nullptr), "NULL", "NULL", DRUMLIN_FAMILY_NULL},
      {typed(DRUMLIN_PARAMETER_BOOLEAN, 2), "true", "BOOLEAN", DRUMLIN_FAMILY_BOOLEAN},
      {drumlin_integer(INT64_MIN), "-9223372036854775808", "BIGINT", DRUMLIN_FAMILY_INTEGER},
      {{.type = DRUMLIN_PARAMETER_FLOAT, .real = 0.1}, "0.1", "FLOAT", DRUMLIN_FAMILY_FLOATING},
      {drumlin_double(0.1), "0.1", "DOUBLE", DRUMLIN_FAMILY_FLOATING},
      {drumlin_decimal("-12.50"), "-12.50", "DECIMAL(4,2)", DRUMLIN_FAMILY_DECIMAL},
      {drumlin_typed_data(DRUMLIN_PARAMETER_TEXT, "a\0'b", 4), std::string("a\0'b", 4), "VARCHAR",
       DRUMLIN_FAMILY_VARCHAR},
      {drumlin_typed_data(DRUMLIN_PARAMETER_TEXT, nullptr, 0), "", "VARCHAR",
       DRUMLIN_FAMILY_VARCHAR},
      {drumlin_typed_data(DRUMLIN_PARAMETER_BINARY, "\0\x10", 2), "0010", "BINARY",
       DRUMLIN_FAMILY_BINARY},
      {typed(DRUMLIN_PARAMETER_DATE, -1), "1969-12-31", "DATE", DRUMLIN_FAMILY_DATE},
      {typed(DRUMLIN_PARAMETER_TIME_NS, 1), "00:00:00.000000001", "TIME", DRUMLIN_FAMILY_TIME},
      {typed(DRUMLIN_PARAMETER_TIMESTAMP_US, 1), "1970-01-01 00:00:00.000001", "TIMESTAMP",
       DRUMLIN_FAMILY_TIMESTAMP},
      {typed(DRUMLIN_PARAMETER_TIMESTAMP_NS, 1), "1970-01-01 00:00:00.000000001", "TIMESTAMP",
       DRUMLIN_FAMILY_TIMESTAMP},
      {typed(DRUMLIN_PARAMETER_TIMESTAMP_TZ_US, 1), "1970-01-01 00:00:00.000001+00:00",
       "TIMESTAMP_TZ", DRUMLIN_FAMILY_TIMESTAMP},
      {typed(DRUMLIN_PARAMETER_TIMESTAMP_TZ_NS, 1), "1970-01-01 00:00:00.000000001+00:00",
       "TIMESTAMP_TZ", DRUMLIN_FAMILY_TIMESTAMP},
  };
  for (const Case& one : cases) {
    const drumlin_result result = Query("SELECT ? AS v", {one.value});
    drumlin_column column = {.struct_size = sizeof column};
    ASSERT_OK(drumlin_result_column(result, 0, &column));
    EXPECT_STREQ(column.name, "v");
    EXPECT_TRUE(std::string(column.type).starts_with(one.type)) << column.type;
    EXPECT_EQ(column.family, one.family);
    EXPECT_EQ(TextOf(result), one.text);
    drumlin_result_close(result);
  }
}

TEST_F(CApiTest, ParametersGoByNameAndAreChecked) {
  const drumlin_parameter a = drumlin_named("a", drumlin_integer(2));
  EXPECT_EQ(Sql("SELECT :a * :b", {drumlin_named("b", drumlin_integer(3)), a}), "6");
  EXPECT_MISUSE(Execute("SELECT :a", {a, a}), "two parameters");
  EXPECT_MISUSE(Execute("SELECT ?", {{.type = 99}}), "DRUMLIN_PARAMETER");
  EXPECT_MISUSE(Execute("SELECT ?", {{.type = DRUMLIN_PARAMETER_TEXT, .size = 1}}), "data is NULL");
  EXPECT_MISUSE(Execute("SELECT ?", {drumlin_typed_data(DRUMLIN_PARAMETER_TEXT, "a", SIZE_MAX)}),
                "too large");
  EXPECT_EQ(Execute("SELECT ?", {drumlin_typed_integer(DRUMLIN_PARAMETER_DATE, int64_t{1} << 32)}),
            DRUMLIN_ERROR_DATA);
}

TEST_F(CApiTest, ChangesAreCountedAndManyAreAllOrNone) {
  int64_t rows = 0;
  EXPECT_OK(drumlin_execute(connection, "CREATE TABLE t (i INT, s TEXT)", nullptr, 0, &rows));
  EXPECT_EQ(rows, -1);
  const char* insert = "INSERT INTO t VALUES (?, ?)";
  drumlin_parameter sets[] = {drumlin_integer(1), drumlin_text("a"), drumlin_integer(2),
                              drumlin_null()};
  EXPECT_OK(drumlin_execute_many(connection, insert, sets, 2, 2, &rows));
  EXPECT_EQ(rows, 2);
  sets[2] = drumlin_text("two");
  EXPECT_EQ(drumlin_execute_many(connection, insert, sets, 2, 2, &rows), DRUMLIN_ERROR_DATA);
  EXPECT_MISUSE(drumlin_execute_many(connection, insert, sets, 2, SIZE_MAX, &rows), "too many");
  EXPECT_EQ(Sql("SELECT * FROM t"), "1,a;2,NULL");

  int in_transaction = 0;
  EXPECT_OK(Execute("BEGIN"));
  EXPECT_OK(drumlin_connection_in_transaction(connection, &in_transaction));
  EXPECT_EQ(in_transaction, 1);
  const drumlin_result result = Query("DELETE FROM t WHERE i = 2");
  EXPECT_OK(drumlin_result_rows_changed(result, &rows));
  EXPECT_EQ(rows, 1);
  drumlin_result_close(result);
  Reconnect({});
  EXPECT_OK(drumlin_execute(connection, "UPDATE t SET i = i + 1", nullptr, 0, &rows));
  EXPECT_EQ(rows, 2);
}

TEST_F(CApiTest, AnErrorHasAStatusAMessageAndAPlace) {
  MakeNumbers();
  EXPECT_TRUE(Gives(Execute("SELECT j FROM t"), DRUMLIN_ERROR_BINDING, "\"j\""));
  EXPECT_OK(Execute("SELECT 1"));
  EXPECT_EQ(drumlin_last_error_position(), 7);
  EXPECT_EQ(Execute("SELEC 1"), DRUMLIN_ERROR_SYNTAX);
  EXPECT_EQ(drumlin_last_error_position(), 0);
  EXPECT_TRUE(Gives(Execute("SELECT 1 / (i - 9999) FROM t"), DRUMLIN_ERROR_DATA, "zero"));

  std::string long_name;
  for (int i = 0; i < 5000; ++i) long_name += "é";
  const drumlin_parameter named = drumlin_named(long_name.c_str(), drumlin_null());
  EXPECT_MISUSE(Execute("SELECT 1", {named, named}), "é...");
  EXPECT_EQ(drumlin_last_error_position(), -1);
}

TEST_F(CApiTest, AStreamOutlivesEveryHandleAndItsResultKeepsTheProfile) {
  MakeNumbers();
  const drumlin_result result = Query("SELECT i FROM t WHERE i >= ?", {drumlin_integer(8000)});
  const char* id = nullptr;
  EXPECT_OK(drumlin_result_statement_id(result, &id));
  EXPECT_EQ(Sql("SELECT LAST_QUERY_ID()"), id);
  ArrowSchema schema;
  ASSERT_OK(drumlin_result_schema(result, &schema));
  EXPECT_STREQ(schema.children[0]->format, "l");
  schema.release(&schema);

  ArrowArrayStream stream;
  ArrowArrayStream second;
  int has_row = 0;
  ASSERT_OK(drumlin_result_stream(result, &stream));
  EXPECT_MISUSE(drumlin_result_stream(result, &second), "given its rows");
  EXPECT_EQ(second.release, nullptr);
  EXPECT_MISUSE(drumlin_result_next_row(result, &has_row), "given its rows");
  EXPECT_OK(drumlin_connection_close(connection));
  EXPECT_OK(drumlin_database_close(database));
  ASSERT_EQ(stream.get_schema(&stream, &schema), 0);
  EXPECT_STREQ(schema.children[0]->name, "i");
  schema.release(&schema);
  int64_t rows = 0;
  int64_t sum = 0;
  EXPECT_EQ(SumStream(&stream, &rows, &sum), 0);
  EXPECT_EQ(stream.release, nullptr);
  EXPECT_EQ(sum, 17'999'000);

  drumlin_profile profile = {.struct_size = sizeof profile};
  EXPECT_OK(drumlin_result_profile(result, &profile));
  EXPECT_EQ(profile.partitions_total, 10);
  EXPECT_EQ(profile.partitions_scanned, 2);
  EXPECT_GT(profile.bytes_scanned, 0);
  char* json = nullptr;
  EXPECT_OK(drumlin_result_profile_json(result, &json));
  EXPECT_NE(Taken(json).find("\"partitions_scanned\":2"), std::string::npos);
  EXPECT_OK(drumlin_result_close(result));
}

TEST_F(CApiTest, AStreamReportsAFailureAndACancel) {
  MakeNumbers();
  for (const bool cancels : {false, true}) {
    const drumlin_result result = Query("SELECT 1 / (i - 5) FROM t");
    ArrowArrayStream stream;
    ASSERT_OK(drumlin_result_stream(result, &stream));
    if (cancels) drumlin_result_cancel(result);
    EXPECT_OK(drumlin_result_close(result));
    ArrowArray array;
    EXPECT_EQ(stream.get_next(&stream, &array), cancels ? ECANCELED : EINVAL);
    EXPECT_NE(strstr(stream.get_last_error(&stream), cancels ? "cancel" : "zero"), nullptr);
    stream.release(&stream);
  }
}

TEST_F(CApiTest, TheTextCursorKeepsARowsValuesAndChecksItsPlace) {
  const drumlin_result result = Query("SELECT 'a', 'b'");
  const char* first = nullptr;
  const char* second = nullptr;
  int has_row = 0;
  EXPECT_MISUSE(drumlin_result_text(result, 0, &first, nullptr), "not on a row");
  EXPECT_OK(drumlin_result_next_row(result, &has_row));
  EXPECT_OK(drumlin_result_text(result, 0, &first, nullptr));
  EXPECT_OK(drumlin_result_text(result, 1, &second, nullptr));
  EXPECT_EQ(std::string(first) + second, "ab");
  EXPECT_MISUSE(drumlin_result_text(result, 2, &second, nullptr), "no column 2");
  ArrowArrayStream stream;
  EXPECT_MISUSE(drumlin_result_stream(result, &stream), "row by row");
  for (int i = 0; i < 2; ++i) {
    EXPECT_OK(drumlin_result_next_row(result, &has_row));
    EXPECT_EQ(has_row, 0);
  }
  EXPECT_MISUSE(drumlin_result_text(result, 0, &first, nullptr), "not on a row");
  drumlin_result_close(result);

  MakeNumbers();
  std::string expected = "0";
  for (int i = 1; i < 10'000; ++i) expected += ";" + std::to_string(i);
  EXPECT_TRUE(Sql("SELECT i FROM t") == expected);
}

TEST_F(CApiTest, APlanCountsWhatPruningSkips) {
  MakeNumbers();
  const drumlin_parameter bound = drumlin_integer(2500);
  drumlin_plan plan;
  ASSERT_OK(drumlin_plan_query(connection, "SELECT 1 / (i - i) AS x FROM t WHERE i < ?", &bound, 1,
                               &plan));
  size_t count = 0;
  EXPECT_OK(drumlin_plan_scan_count(plan, &count));
  EXPECT_EQ(count, 1);
  drumlin_planned_scan scan = {.struct_size = sizeof scan};
  ASSERT_OK(drumlin_plan_scan(plan, 0, &scan));
  EXPECT_STREQ(scan.table, "t");
  EXPECT_EQ(scan.partitions_total, 10);
  EXPECT_EQ(scan.partitions_scanned, 3);
  EXPECT_EQ(scan.rows_total, 10'000);
  EXPECT_EQ(scan.rows_scanned, 3000);
  EXPECT_EQ(scan.predicate_count, 1);
  const char* text = nullptr;
  uint64_t pruned = 0;
  EXPECT_OK(drumlin_plan_predicate(plan, 0, 0, &text, &pruned));
  EXPECT_STREQ(text, "i < 2500");
  EXPECT_EQ(pruned, 7);
  EXPECT_MISUSE(drumlin_plan_predicate(plan, 0, 1, &text, &pruned), "no predicate 1");
  EXPECT_MISUSE(drumlin_plan_scan(plan, 1, &scan), "no scan 1");
  ASSERT_OK(drumlin_plan_text(plan, &text));
  EXPECT_NE(strstr(text, "i < 2500"), nullptr);
  drumlin_column column = {.struct_size = sizeof column};
  EXPECT_OK(drumlin_plan_column_count(plan, &count));
  EXPECT_OK(drumlin_plan_column(plan, count - 1, &column));
  EXPECT_STREQ(column.name, "x");
  EXPECT_OK(drumlin_plan_close(plan));
}

TEST_F(CApiTest, ClusteringAndAdviceComeAsJson) {
  MakeNumbers();
  char* json = nullptr;
  const drumlin_clustering_options clustering = {
      .struct_size = sizeof clustering, .key = "i", .filter = "i < 4000"};
  EXPECT_OK(drumlin_clustering_json(connection, "t", &clustering, &json));
  EXPECT_NE(Taken(json).find("\"total_partition_count\":4,"), std::string::npos);

  const char* keys[] = {"i % 7"};
  const drumlin_advice_options advice = {.struct_size = sizeof advice,
                                         .workload = "SELECT * FROM t WHERE i = 5;",
                                         .try_keys = keys,
                                         .try_key_count = 1};
  EXPECT_OK(drumlin_advice_json(connection, "t", &advice, &json));
  const std::string text = Taken(json);
  EXPECT_NE(text.find("\"verdict\":\"keep\""), std::string::npos) << text;
  EXPECT_NE(text.find("i % 7"), std::string::npos) << text;
  EXPECT_EQ(drumlin_advice_json(connection, "none", &advice, &json), DRUMLIN_ERROR_BINDING);
  EXPECT_EQ(json, nullptr);
}

TEST_F(CApiTest, AdviceIsToldHowAWorkloadIsSpelt) {
  MakeNumbers();
  char* json = nullptr;
  drumlin_advice_options advice = {
      .struct_size = sizeof advice,
      .workload = "-- at: 03/04/2026\n-- weight: 1,500\nSELECT * FROM t WHERE i = 5;",
      .date_order = "dmy"};
  EXPECT_EQ(drumlin_advice_json(connection, "t", &advice, &json), DRUMLIN_ERROR_DATA);
  advice.decimal_mark = ',';
  EXPECT_OK(drumlin_advice_json(connection, "t", &advice, &json));
  EXPECT_NE(Taken(json).find("\"queries\":1,"), std::string::npos);
  advice.date_order = nullptr;
  EXPECT_EQ(drumlin_advice_json(connection, "t", &advice, &json), DRUMLIN_ERROR_DATA);
  advice.date_order = "ymd";
  EXPECT_MISUSE(drumlin_advice_json(connection, "t", &advice, &json), "not one of dmy, mdy");
}

}  // namespace
}  // namespace drumlin
