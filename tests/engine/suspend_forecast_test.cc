#include <gmock/gmock.h>

#include <random>

#include "tests/engine/retention_fixture.h"

namespace drumlin {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class SuspendForecastTest : public RetentionFixture {
 protected:
  SuspendForecast Forecast(const std::string& arrivals, uint64_t auto_suspend = 60) {
    return connection.ForecastSuspend({.arrivals = arrivals,
                                       .auto_suspend_seconds = {auto_suspend},
                                       .cold_seconds = 7,
                                       .warm_seconds = 2});
  }

  testing::AssertionResult Refuses(const std::string& arrivals, const std::string& part) {
    return Throws([&] { Forecast(arrivals); }, ErrorKind::kData, part);
  }

  testing::AssertionResult Refuses(const SuspendSettings& settings, ErrorKind kind,
                                   const std::string& part) {
    return Throws([&] { connection.ForecastSuspend(settings); }, kind, part);
  }
};

TEST_F(SuspendForecastTest, BillsIdleTimeAndAtLeastAMinute) {
  // The first start runs to 7 s and the second to 12 s; each then waits 10 s.
  const SuspendCost cost = Forecast("0\n100\n110", 10).settings.at(0);
  EXPECT_EQ(cost.cold_starts, 2);
  EXPECT_EQ(cost.billed_seconds, 120);
  EXPECT_EQ(cost.idle_seconds, 120 - 7 - 7 - 2);
  EXPECT_DOUBLE_EQ(cost.mean_latency_seconds, 16.0 / 3);
  EXPECT_EQ(Forecast("0\n100\n110", 300).settings.at(0).billed_seconds, 112 + 300);
}

TEST_F(SuspendForecastTest, TheWaitCountsFromTheEndOfTheLastQuery) {
  EXPECT_EQ(Forecast("0\n66.9").settings.at(0).cold_starts, 1);
  EXPECT_EQ(Forecast("0\n67").settings.at(0).cold_starts, 2);
}

TEST_F(SuspendForecastTest, NoQueryEndsBeforeTheColdOne) {
  const SuspendCost cost = Forecast("0\n0\n3\n6").settings.at(0);
  EXPECT_EQ(cost.mean_latency_seconds, (7 + 7 + 4 + 2) / 4.0);
  EXPECT_EQ(cost.billed_seconds, 8 + 60);
}

TEST_F(SuspendForecastTest, P95IsColdOnceOverOneQueryInTwentyIs) {
  std::string arrivals;
  for (int i = 0; i < 19; ++i) arrivals += std::to_string(10 * i) + "\n";
  EXPECT_EQ(Forecast(arrivals).settings.at(0).p95_latency_seconds, 7);
  EXPECT_EQ(Forecast(arrivals + "190").settings.at(0).p95_latency_seconds, 2);
}

TEST_F(SuspendForecastTest, AgreesWithAWarehouseThatTicksEachSecond) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 100; ++round) {
    const int patience = 1 + static_cast<int>(random() % 100);
    std::string arrivals;
    uint64_t starts = 0;
    int billed = 0;
    int uptime = 0;
    int work_left = 0;
    int wait_left = 0;
    for (int second = 0; second < 2000 || wait_left > 0; ++second) {
      if (second == 0 || (second < 2000 && random() % 40 == 0)) {
        arrivals.insert(0, std::to_string(second) + "\n");
        starts += wait_left == 0 ? 1 : 0;
        work_left = wait_left == 0 ? 7 : std::max(work_left, 2);
        wait_left = patience;
      }
      if (wait_left == 0) continue;
      ++uptime;
      --(work_left > 0 ? work_left : wait_left);
      if (wait_left == 0) billed += std::max(60, std::exchange(uptime, 0));
    }
    const SuspendCost cost = Forecast(arrivals, patience).settings.at(0);
    EXPECT_EQ(cost.cold_starts, starts);
    EXPECT_EQ(cost.billed_seconds, billed);
  }
}

TEST_F(SuspendForecastTest, ReadsTimesAsPeopleSaveThem) {
  using std::string_literals::operator""s;
  const std::string texts[] = {
      "\xef\xbb\xbf"
      "10\r\n\r\n 100.0 \r\n",
      "10\r1e2\r",
      "\xff\xfe"
      "0\0\n\0"
      "9\0"
      "0\0"s,
      "# A comment\nseconds,,\n\"10\",,\n,,\n100 # The last\n",
      "2024-03-01 09:30:00\n2024-03-01T10:31:30+01:00",
      "-- at: 2024-03-01 09:30:00\nSELECT 1;\nSELECT 2; --AT : 2024-03-01 09:31:30"};
  for (const std::string& text : texts) {
    const SuspendForecast forecast = Forecast(text);
    EXPECT_EQ(forecast.queries, 2) << text;
    EXPECT_EQ(forecast.span_seconds, 90) << text;
  }
}

TEST_F(SuspendForecastTest, NamesTheLineOfABadTime) {
  EXPECT_TRUE(Refuses("1\n\n2;5\n", "line 3 of the arrivals"));
  EXPECT_TRUE(Refuses("1.2.3\n4\n", "line 1"));
  EXPECT_TRUE(Refuses("1\nsoon\n", "not \"soon\""));
  EXPECT_TRUE(Refuses("nan\n1\n", "line 1"));
  EXPECT_TRUE(Refuses("1\n-1\n", "line 2"));
  EXPECT_TRUE(Refuses("1709251200000\n", "seconds from 0 to 1e11"));
  EXPECT_TRUE(Refuses("1\n2024-03-01 09:30:00\n", "seconds, as above"));
  EXPECT_TRUE(Refuses("\n-- at: noon\nSELECT 1", "line 2 of the workload"));
  EXPECT_TRUE(Refuses("SELECT 1;\nSELECT 2;", "`-- at:`"));
  EXPECT_TRUE(Refuses("", "no time"));
  EXPECT_TRUE(Refuses(std::string(4, '\0'), "not UTF-8"));
}

TEST_F(SuspendForecastTest, WarnsOfWhatAWorkloadDoesNotTime) {
  const SuspendForecast forecast = Forecast("-- at: 2024-03-01\n-- weight: 9\nSELECT 1;\nSELECT 2");
  EXPECT_EQ(forecast.queries, 1);
  EXPECT_THAT(forecast.warnings, ElementsAre(HasSubstr("the first on line 4"), HasSubstr("weight"),
                                             HasSubstr("span less than")));
}

TEST_F(SuspendForecastTest, TakesTimesFromAMeasurement) {
  SuspendSettings settings{.arrivals = "0", .measurement = R"({"tables": [
      {"name": "a", "cold": {"median_ms": 1500}, "warm": {"median_ms": 250}},
      {"name": "b", "cold": null, "warm": {"median_ms": 500}}]})"};
  EXPECT_EQ(connection.ForecastSuspend(settings).cold_seconds, 1.5);
  EXPECT_EQ(connection.ForecastSuspend(settings).warm_seconds, 0.25);
  settings.measured_table = "B";
  EXPECT_TRUE(Refuses(settings, ErrorKind::kData, "no cold time"));
  settings.cold_seconds = 3;
  EXPECT_THAT(connection.ForecastSuspend(settings).notes,
              ElementsAre("The warm time is as measured on b."));
  settings.measured_table = "c";
  EXPECT_TRUE(Refuses(settings, ErrorKind::kUsage, R"(it has "a", "b")"));
  for (const auto& [json, part] :
       {std::pair{"{\n\"tables\": oops}", "line 2"},
        {"", "line 1"},
        {"[1]", "no \"tables\""},
        {R"({"tables": [1]})", "no \"name\""},
        {R"({"tables": [{"name": "c", "warm": {"median_ms": "NaN"}}]})", "not a number"}}) {
    settings.measurement = json;
    EXPECT_TRUE(Refuses(settings, ErrorKind::kData, part));
  }
}

TEST_F(SuspendForecastTest, ReplaysTheStatementsOfTheHistoryThatTouchedData) {
  EXPECT_TRUE(Refuses({}, ErrorKind::kData, "no statement"));
  MakeNumbers("t", 1000, 100);
  Sql("ALTER SESSION SET USE_CACHED_RESULT = FALSE");
  Advance(1000 * kSecond);
  const StatementProfile cold = ProfileOf("SELECT SUM(i * i) FROM t");
  EXPECT_TRUE(Refuses({}, ErrorKind::kUsage, "--cold and --warm"));
  Advance(30 * kSecond);
  const StatementProfile warm = ProfileOf("SELECT SUM(i * i) FROM t");
  Advance(5000 * kSecond);
  Sql("SELECT 1");
  Sql("SELECT COUNT(*) FROM t");
  Sql("SELECT table_name FROM information_schema.tables");

  const SuspendForecast forecast = connection.ForecastSuspend({});
  EXPECT_EQ(forecast.queries, 3);
  EXPECT_EQ(forecast.span_seconds, 1030);
  EXPECT_EQ(forecast.settings.at(0).cold_starts, 2);
  EXPECT_NEAR(forecast.cold_seconds, cold.elapsed_ms / 1000, 1e-6);
  EXPECT_NEAR(forecast.warm_seconds, warm.elapsed_ms / 1000, 1e-6);
  EXPECT_THAT(forecast.notes, Contains(HasSubstr("from 2 runs")));
}

TEST_F(SuspendForecastTest, RefusesSettingsOutOfRange) {
  EXPECT_TRUE(Refuses({.auto_suspend_seconds = {}}, ErrorKind::kUsage, "at least one"));
  EXPECT_TRUE(Refuses({.auto_suspend_seconds = {60, 0}}, ErrorKind::kUsage, "1 second"));
  EXPECT_TRUE(Refuses({.credits_per_hour = -1}, ErrorKind::kUsage, "credits"));
  EXPECT_TRUE(Refuses({.arrivals = "0", .cold_seconds = 1e300}, ErrorKind::kUsage, "cold time"));
}

}  // namespace
}  // namespace drumlin
