// Pinned tables and their scans.
#include <atomic>
#include <thread>

#include "tests/capi/fixture.h"

namespace drumlin {
namespace {

class CScanTest : public CApiTest {
 protected:
  CScanTest() {
    MakeNumbers();
    EXPECT_OK(drumlin_open_table(connection, "t", nullptr, &table));
  }
  ~CScanTest() override {
    drumlin_scan_close(scan);
    drumlin_table_close(table);
  }

  drumlin_status Scan(drumlin_scan_options options) {
    options.struct_size = sizeof options;
    drumlin_scan_close(scan);
    return drumlin_table_scan(table, &options, &scan);
  }

  size_t Splits() const {
    size_t splits = 0;
    EXPECT_OK(drumlin_scan_split_count(scan, &splits));
    return splits;
  }

  std::string Read(std::optional<size_t> split = std::nullopt) const {
    drumlin_result result;
    EXPECT_OK(split ? drumlin_scan_read_split(scan, *split, &result)
                    : drumlin_scan_read(scan, &result));
    std::string rows = TextOf(result);
    drumlin_result_close(result);
    return rows;
  }

  // Its rows and the sum of its first column. Closes it.
  static std::pair<int64_t, int64_t> Totals(drumlin_result result) {
    ArrowArrayStream stream;
    std::pair<int64_t, int64_t> totals;
    if (drumlin_result_stream(result, &stream) != DRUMLIN_OK) return {-1, -1};
    drumlin_result_close(result);
    EXPECT_EQ(SumStream(&stream, &totals.first, &totals.second), 0);
    return totals;
  }

  drumlin_table table{};
  drumlin_scan scan{};
};

TEST_F(CScanTest, ATableStaysAsItWasPinned) {
  ASSERT_OK(Execute("DELETE FROM t WHERE i > 0"));
  drumlin_table earlier;
  ASSERT_OK(drumlin_open_table(connection, "t", "BEFORE(STATEMENT => LAST_QUERY_ID())", &earlier));
  ASSERT_OK(Execute("DROP TABLE t"));
  drumlin_connection_close(connection);
  drumlin_database_close(database);
  for (const drumlin_table each : {table, earlier}) {
    drumlin_table_info info = {.struct_size = sizeof info};
    EXPECT_OK(drumlin_table_describe(each, &info));
    EXPECT_STREQ(info.name, "t");
    EXPECT_EQ(info.rows, 10'000);
    EXPECT_EQ(info.partitions, 10);
  }
  drumlin_table_close(earlier);

  size_t count = 0;
  drumlin_column column = {.struct_size = sizeof column};
  EXPECT_OK(drumlin_table_column_count(table, &count));
  EXPECT_OK(drumlin_table_column(table, count - 1, &column));
  EXPECT_STREQ(column.type, "BIGINT");
  ArrowSchema schema;
  ASSERT_OK(drumlin_table_schema(table, &schema));
  EXPECT_STREQ(schema.children[0]->name, "i");
  schema.release(&schema);

  ASSERT_OK(drumlin_table_scan(table, nullptr, &scan));
  EXPECT_OK(drumlin_table_close(table));
  drumlin_result result;
  ASSERT_OK(drumlin_scan_read(scan, &result));
  EXPECT_OK(drumlin_scan_close(scan));
  EXPECT_EQ(Totals(result).second, 49'995'000);
}

TEST_F(CScanTest, SplitsAreReadOnTheHostsThreads) {
  const drumlin_parameter least = drumlin_integer(3500);
  double fraction = 0;
  ASSERT_OK(Scan({.filter = "i >= ?",
                  .parameters = &least,
                  .parameter_count = 1,
                  .splits = 3,
                  .on_progress = [](void* last, uint64_t /*rows*/,
                                    double done) { *static_cast<double*>(last) = done; },
                  .user_data = &fraction}));
  ASSERT_LE(Splits(), 3);
  std::atomic<int64_t> sum = 0;
  std::vector<std::jthread> threads;
  threads.reserve(Splits());
  for (size_t split = 0; split < Splits(); ++split) {
    threads.emplace_back([&, split] {
      drumlin_result result;
      EXPECT_OK(drumlin_scan_read_split(scan, split, &result));
      sum += Totals(result).second;
    });
  }
  threads.clear();
  EXPECT_EQ(sum, (3500 + 9999) * 6500 / 2);
  EXPECT_EQ(fraction, 1);

  drumlin_profile profile = {.struct_size = sizeof profile};
  EXPECT_OK(drumlin_scan_profile(scan, &profile));
  EXPECT_EQ(profile.partitions_scanned, 7);
  char* json = nullptr;
  EXPECT_OK(drumlin_scan_profile_json(scan, &json));
  EXPECT_NE(Taken(json).find("\"partitions_scanned\":7"), std::string::npos);
  drumlin_plan plan;
  drumlin_planned_scan planned = {.struct_size = sizeof planned};
  EXPECT_OK(drumlin_scan_plan(scan, &plan));
  EXPECT_OK(drumlin_plan_scan(plan, 0, &planned));
  EXPECT_EQ(planned.rows_scanned, 7000);
  drumlin_plan_close(plan);
  drumlin_result result;
  EXPECT_MISUSE(drumlin_scan_read_split(scan, Splits(), &result), "no split");
}

TEST_F(CScanTest, PartialAggregatesMerge) {
  const char* groups[] = {"i >= 0"};
  const char* aggregates[] = {"COUNT(*) AS n"};
  ASSERT_OK(Scan({.group_by = groups,
                  .group_by_count = 1,
                  .aggregates = aggregates,
                  .aggregate_count = 1,
                  .splits = 4}));
  const char* merge = nullptr;
  EXPECT_OK(drumlin_scan_merge_function(scan, 0, &merge));
  EXPECT_STREQ(merge, "SUM");
  EXPECT_MISUSE(drumlin_scan_merge_function(scan, 1, &merge), "no aggregate 1");
  size_t count = 0;
  drumlin_column column = {.struct_size = sizeof column};
  EXPECT_OK(drumlin_scan_column_count(scan, &count));
  EXPECT_OK(drumlin_scan_column(scan, count - 1, &column));
  EXPECT_STREQ(column.name, "n");
  ArrowSchema schema;
  ASSERT_OK(drumlin_scan_schema(scan, &schema));
  EXPECT_EQ(schema.n_children, 2);
  schema.release(&schema);

  int rows = 0;
  for (size_t split = 0; split < Splits(); ++split) {
    rows += std::stoi(Read(split).substr(strlen("true,")));
  }
  EXPECT_EQ(rows, 10'000);
  EXPECT_EQ(Read(), "true,10000");
}

TEST_F(CScanTest, NoColumnsAndALimitOfZeroAreNotTheDefaults) {
  const char* names[] = {"i"};
  ASSERT_OK(Scan({.columns = names, .column_count = 0, .filter = "i < 5"}));
  drumlin_result result;
  ASSERT_OK(drumlin_scan_read(scan, &result));
  EXPECT_EQ(Totals(result), std::pair(int64_t{5}, int64_t{0}));
  ASSERT_OK(Scan({.columns = names, .column_count = 1, .has_limit = 1, .limit = 2}));
  EXPECT_EQ(Read(), "0;1");
  ASSERT_OK(Scan({.has_limit = 1}));
  EXPECT_EQ(Read(), "");
  EXPECT_MISUSE(Scan({.limit = 2}), "has_limit");
  EXPECT_MISUSE(Scan({.column_count = 1}), "columns is NULL");
  EXPECT_EQ(Scan({.filter = "j = 1"}), DRUMLIN_ERROR_BINDING);
}

TEST_F(CScanTest, ACancelledScanGivesNoMoreRows) {
  ASSERT_OK(Scan({}));
  drumlin_result result;
  ASSERT_OK(drumlin_scan_read_split(scan, 0, &result));
  EXPECT_OK(drumlin_scan_cancel(scan));
  int has_row = 0;
  EXPECT_EQ(drumlin_result_next_row(result, &has_row), DRUMLIN_ERROR_CANCELLED);
  drumlin_result_close(result);
}

}  // namespace
}  // namespace drumlin
