#include "drumlin/advice.h"

#include <gmock/gmock.h>

#include <atomic>
#include <random>
#include <sstream>

#include "tests/engine/database_fixture.h"

namespace drumlin {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr int kRows = 8000;
constexpr int kPartitionRows = 200;
constexpr int kPartitions = kRows / kPartitionRows;
constexpr int64_t kMicrosPerHour = 3'600'000'000;

// `count` statements that count the rows of t. Each has its number, times 7, in place of each #.
std::string Queries(int count, const std::string& filter, const std::string& comments = "") {
  std::string text;
  for (int i = 0; i < count; ++i) {
    text += comments + "SELECT COUNT(*) FROM t WHERE ";
    for (const char c : filter) text += c == '#' ? std::to_string(i * 7 % 100) : std::string(1, c);
    text += ";\n";
  }
  return text;
}

const Candidate& Named(const Advice& advice, const std::string& key) {
  return advice.candidates.at(std::ranges::find(advice.candidates, key, &Candidate::key) -
                              advice.candidates.begin());
}

// Its table t has rising ids and days, and then a, b and flag at random, with 100, 100 and 2
// values.
class Advising : public DatabaseFixture {
 protected:
  Advising() {
    std::mt19937 random(1);
    std::ostringstream csv;
    csv << "id,a,b,flag\n";
    for (int i = 0; i < kRows; ++i) {
      csv << i << ',' << random() % 100 << ',' << random() % 100 << ',' << random() % 2 << '\n';
    }
    connection.LoadFiles("source", {WriteFile("t.csv", csv.str())});
    Sql("CREATE TABLE t PARTITION_ROWS = 200 AS "
        "SELECT *, DATEADD(day, FLOOR(id / 80), '2024-01-01'::DATE) AS day FROM source");
  }

  Advice Advise(const std::string& workload, AdviceSettings settings = {}) {
    settings.workload = workload;
    return connection.Advise("t", settings);
  }
};

TEST_F(Advising, PredictsWhatItsDdlThenGives) {
  const std::string filter = "a BETWEEN # AND # + 4";
  const Advice advice = Advise(Queries(30, filter), {.verify = 1});
  ASSERT_EQ(advice.verdict, Verdict::kCluster) << advice.reason;
  const Candidate& best = advice.candidates[0];
  EXPECT_EQ(best.key, "a");
  EXPECT_EQ(advice.baseline.partitions, kPartitions);
  EXPECT_EQ(advice.baseline.scanned_fraction, 1);
  EXPECT_EQ(advice.training_queries, 20);
  EXPECT_EQ(advice.held_out_queries, 10);
  EXPECT_NEAR(advice.floor_fraction, 0.05, 0.005);
  EXPECT_EQ(best.depth_before, kPartitions);
  EXPECT_LT(best.depth_after, 2);
  EXPECT_EQ(best.distinct_keys, 100);
  EXPECT_GT(best.ranges_before[0].end - best.ranges_before[0].begin, 0.9);
  EXPECT_LT(best.ranges_after[0].end - best.ranges_after[0].begin, 0.05);
  EXPECT_FALSE(advice.baseline.verified);

  const std::string& ddl = best.ddl[0].sql;
  Sql(ddl.substr(0, ddl.find('\n')));
  EXPECT_THAT(Advise(Queries(30, filter)).reason,
              HasSubstr("has this key, but is not in its order"));
  Sql(ddl.substr(ddl.find('\n')));
  const Advice after = Advise(Queries(30, filter));
  EXPECT_EQ(after.verdict, Verdict::kKeep) << after.reason;
  EXPECT_TRUE(after.candidates[0].is_current);
  EXPECT_NEAR(best.score.scanned_fraction, after.baseline.scanned_fraction, 0.005);
  EXPECT_DOUBLE_EQ(best.score.verified->scanned_fraction, after.baseline.scanned_fraction);
  EXPECT_EQ(best.score.verified->partitions, after.baseline.partitions);
}

// A sorted copy would be cut between keys, but RECLUSTER leaves partitions that only touch.
TEST_F(Advising, PromisesNoGainFromAKeyThatTheRowsFollowAlready) {
  const std::string key = "FLOOR(id / 180)";
  const std::string workload =
      Queries(30, "id >= 180 * FLOOR(# / 3) AND " + key + " = FLOOR(# / 3)");
  for (const std::optional<uint64_t> rows : {std::optional<uint64_t>(), {kPartitionRows}}) {
    const Advice advice =
        Advise(workload, {.try_keys = {key}, .partition_rows = rows, .verify = 50});
    EXPECT_EQ(advice.verdict, Verdict::kKeep) << advice.reason;
    const Candidate& candidate = Named(advice, key);
    EXPECT_EQ(candidate.rewrite_bytes, 0);
    EXPECT_EQ(candidate.score.scanned_fraction, advice.baseline.scanned_fraction);
    EXPECT_DOUBLE_EQ(candidate.score.verified->scanned_fraction, advice.baseline.scanned_fraction);
  }
  Sql("ALTER TABLE t CLUSTER BY (" + key + ")");
  EXPECT_THAT(Sql("ALTER TABLE t RECLUSTER"), testing::StartsWith("0"));
}

TEST_F(Advising, ChargesTheTablesOwnKeyForWhatIsOutOfOrderAndForNewRows) {
  const std::string workload = Queries(15, "a = # AND day > '2024-01-05'") + Queries(15, "b = #");
  const AdviceSettings settings{.try_keys = {"HILBERT(a, b)"}, .max_candidates = 0};
  const auto daily_share = [](const Advice& advice) {
    return advice.candidates[0].upkeep_bytes_per_day / static_cast<double>(advice.stored_bytes);
  };
  const double upkeep = daily_share(Advise(workload, settings));
  Sql("ALTER TABLE t CLUSTER BY (HILBERT(a, b))");
  Sql("ALTER TABLE t RECLUSTER");
  const Advice sorted = Advise(workload, settings);
  EXPECT_EQ(sorted.verdict, Verdict::kKeep);
  EXPECT_EQ(sorted.candidates[0].rewrite_bytes, 0);
  EXPECT_EQ(sorted.candidates[0].saved_bytes_per_day, 0);
  EXPECT_NEAR(daily_share(sorted), upkeep, upkeep / 4);

  Sql("INSERT INTO t SELECT * FROM t WHERE a < 20 AND b < 20");
  const Advice grown = Advise(workload, settings);
  EXPECT_GT(grown.candidates[0].rewrite_bytes, 0);
  EXPECT_LT(grown.candidates[0].rewrite_bytes, grown.stored_bytes / 4);
}

TEST_F(Advising, PredictsTheNewRanksOfACurveThatTheTableHasOutgrown) {
  Sql("CREATE OR REPLACE TABLE t PARTITION_ROWS = 200 CLUSTER BY (HILBERT(a, b)) AS "
      "SELECT * FROM source WHERE id < 2");
  Sql("INSERT INTO t SELECT * FROM source");
  const std::string workload = Queries(15, "a = #") + Queries(15, "b = #");
  const Advice advice = Advise(workload, {.max_candidates = 0});
  EXPECT_EQ(advice.verdict, Verdict::kCluster) << advice.reason;
  Sql("ALTER TABLE t RECLUSTER");
  EXPECT_NEAR(advice.candidates[0].score.scanned_fraction,
              Advise(workload, {.max_candidates = 0}).baseline.scanned_fraction, 0.02);
}

TEST_F(Advising, KnowsThatLongStringBoundsAreCut) {
  Sql("CREATE OR REPLACE TABLE t PARTITION_ROWS = 200 AS "
      "SELECT REPEAT('x', 70) || a AS same_start, a || REPEAT('x', 70) AS same_end FROM source");
  const Advice hidden = Advise(Queries(3, "same_start = REPEAT('x', 70) || '#'"));
  EXPECT_EQ(hidden.verdict, Verdict::kKeep);
  EXPECT_EQ(hidden.candidates[0].score.scanned_fraction, 1);
  const Advice seen = Advise(Queries(3, "same_end = '#' || REPEAT('x', 70)"), {.verify = 1});
  EXPECT_EQ(seen.verdict, Verdict::kCluster);
  EXPECT_TRUE(seen.candidates[0].score.verified->confirms);
}

TEST_F(Advising, TheBaselineIsWhatQueriesReallyScan) {
  const std::string sql = "SELECT id, b FROM t WHERE id BETWEEN 150 AND 850 AND flag = 1";
  const StatementProfile profile = ProfileOf(sql);
  const Advice advice = connection.Advise("t", {});
  EXPECT_EQ(advice.queries, 1);
  EXPECT_DOUBLE_EQ(advice.baseline.scanned_fraction,
                   1.0 * profile.partitions_scanned / kPartitions);
  EXPECT_EQ(advice.baseline.bytes_scanned, profile.bytes_scanned);
  EXPECT_EQ(connection.Advise("t", {}).queries, 1);
  EXPECT_THAT(advice.notes, Contains(HasSubstr("too small to split")));
}

TEST_F(Advising, FindsTheKeyBehindAJoin) {
  Sql("CREATE TABLE names AS SELECT DISTINCT b AS number, 'b' || b AS name FROM t");
  const std::string sql = "SELECT SUM(a) FROM t JOIN names ON b = number WHERE name = 'b7'";
  const Advice advice = Advise(sql);
  EXPECT_EQ(advice.verdict, Verdict::kCluster);
  EXPECT_EQ(advice.candidates[0].key, "b");
}

TEST_F(Advising, CombinesColumnsAndNamesTheShapesThatSuffer) {
  std::string workload;
  for (int round = 0; round < 3; ++round) {
    workload += Queries(10, "a = #") + Queries(10, "b = #", "-- name: by b\n-- weight: 1.5\n") +
                Queries(1, "id IN (1, 2, 3)");
  }
  const Advice advice = Advise(workload, {.try_keys = {"b", "(B)"}, .max_candidates = 16});
  ASSERT_EQ(advice.shapes.size(), 3);
  EXPECT_EQ(advice.shapes[0].name, "by b");
  EXPECT_EQ(advice.shapes[1].name, "a = ?");
  EXPECT_EQ(advice.shapes[2].name, "id IN (?)");
  EXPECT_DOUBLE_EQ(advice.shapes[0].weight_share, 45.0 / 78);
  EXPECT_EQ(advice.candidates.size(), 16);
  const Candidate& best = advice.candidates[0];
  EXPECT_LT(best.score.scanned_fraction, 0.22);
  EXPECT_THAT(best.worse_shapes, ElementsAre(2));
  EXPECT_TRUE(Named(advice, "b").tried);
  EXPECT_FALSE(Named(advice, "b").ties_with_best);
  EXPECT_LT(best.score.held_out_fraction.low, best.score.held_out_fraction.value);
}

TEST_F(Advising, TheLaterQueriesJudgeButNeverChoose) {
  const std::string later = Queries(10, "b = #", "-- at: 2024-06-02\n");
  const Advice advice = Advise(later + Queries(20, "a = #", "-- at: 2024-05-28\n"));
  EXPECT_EQ(advice.verdict, Verdict::kKeep);
  EXPECT_THAT(advice.reason, HasSubstr("does not last"));
  EXPECT_EQ(advice.candidates[0].key, "a");
  for (const Candidate& candidate : advice.candidates)
    EXPECT_THAT(candidate.key, Not(HasSubstr("b")));
  EXPECT_DOUBLE_EQ(advice.queries_per_day, 6);
}

TEST_F(Advising, PrefersTheSimplerOfKeysThatTie) {
  const Advice advice =
      Advise(Queries(5, "flag = 1"), {.try_keys = {"flag, a", "flag + 0", "id, a"}});
  EXPECT_EQ(advice.candidates[0].key, "flag");
  EXPECT_FALSE(advice.candidates[0].ties_with_best);
  EXPECT_TRUE(Named(advice, "flag + 0").ties_with_best);
  EXPECT_THAT(advice.candidates[0].warnings, ElementsAre(HasSubstr("Too few distinct values: 2")));
  EXPECT_THAT(Named(advice, "flag, a").warnings, ElementsAre());
  EXPECT_THAT(Named(advice, "id, a").warnings,
              ElementsAre(HasSubstr("Too many"), HasSubstr("last term does little")));
}

TEST_F(Advising, KeepsATableThatNoKeyWouldHelp) {
  const auto reason = [&](const std::string& workload, const AdviceSettings& settings = {}) {
    const Advice advice = Advise(workload, settings);
    return advice.verdict == Verdict::kKeep ? advice.reason : "cluster";
  };
  EXPECT_THAT(reason(Queries(30, "id = 80 * #")), HasSubstr("in the order of id already"));
  EXPECT_THAT(reason(Queries(30, "a < 95")), HasSubstr("No key gains enough"));
  EXPECT_THAT(reason("SELECT SUM(a) FROM t", {.verify = 1}), HasSubstr("No query filters"));
  EXPECT_THAT(reason("SELECT a FROM t WHERE FALSE"), HasSubstr("No query filters"));
  const std::string lookups = Queries(3, "a = #");
  EXPECT_THAT(reason(lookups, {.partition_rows = kRows}), HasSubstr("fit in one partition"));
  EXPECT_THAT(reason(lookups, {.max_candidates = 0}), HasSubstr("No key was tried"));
  EXPECT_THAT(reason(lookups, {.queries_per_day = 0}), HasSubstr("saves no bytes"));
  EXPECT_THAT(reason(lookups, {.rows_per_day = 0, .queries_per_day = 0.1}),
              HasSubstr("limit is 90"));
  EXPECT_THAT(reason(lookups, {.rows_per_day = 1000, .queries_per_day = 5}),
              HasSubstr("less than it costs"));
  Sql("UPDATE t SET b = NULL");
  EXPECT_THAT(reason(Queries(3, "b = #")), HasSubstr("No key follows"));
  Sql("TRUNCATE TABLE t");
  EXPECT_THAT(reason(lookups, {.try_keys = {"a"}, .verify = 1}), HasSubstr("no rows"));
}

TEST_F(Advising, AKeyThatPaysGoesBeforeOneThatScansLess) {
  Sql("CREATE OR REPLACE TABLE t PARTITION_ROWS = 200 AS SELECT * FROM source "
      "ORDER BY FLOOR(id / 800), b");
  const std::string workload = Queries(1, "a = 50 AND id = 4000") + Queries(1, "a = 20");
  AdviceSettings settings{.try_keys = {"FLOOR(id / 800), a", "a"}, .max_candidates = 0};
  settings.rows_per_day = 800;
  EXPECT_EQ(Advise(workload, settings).candidates[0].key, "a");
  settings.queries_per_day = 12;
  const Advice rare = Advise(workload, settings);
  EXPECT_EQ(rare.verdict, Verdict::kCluster) << rare.reason;
  EXPECT_EQ(rare.candidates[0].key, "FLOOR(id / 800), a");
  EXPECT_THAT(rare.notes, Contains(HasSubstr("a scans less than the first key")));
}

TEST_F(Advising, CostsFollowTheRatesAndTheRetention) {
  Sql("ALTER TABLE t SET DATA_RETENTION_TIME_IN_DAYS = 3");
  const Advice advice = Advise(Queries(3, "a = #"), {.try_keys = {"day"}, .queries_per_day = 500});
  EXPECT_DOUBLE_EQ(advice.rows_per_day, kRows / 99.0);
  EXPECT_THAT(advice.notes, Contains(HasSubstr("99 days that day spans")));
  const Candidate& best = advice.candidates[0];
  EXPECT_EQ(best.rewrite_bytes, advice.stored_bytes);
  EXPECT_GT(best.upkeep_bytes_per_day, advice.stored_bytes / 99.0);
  EXPECT_LT(Named(advice, "day").upkeep_bytes_per_day, best.upkeep_bytes_per_day / 4);
  EXPECT_DOUBLE_EQ(best.retained_bytes, (3 + 7) * best.upkeep_bytes_per_day);
  EXPECT_DOUBLE_EQ(best.saved_bytes_per_day,
                   500 * (advice.baseline.bytes_scanned - best.score.bytes_scanned));
}

TEST_F(Advising, ReadsTheRateOfLoadsFromTheVersions) {
  std::atomic<int64_t> now = 2'000'000'000'000'000;
  Connection timed = Database(path, {.clock = [&] { return now.load(); }}).Connect();
  timed.Execute("CREATE TABLE grown AS SELECT * FROM source");
  now += kMicrosPerHour;
  for (int load = 0; load < 8; ++load) {
    now += 6 * kMicrosPerHour;
    timed.Execute("INSERT INTO grown SELECT * FROM source WHERE id < 50");
  }
  const Advice advice = timed.Advise("grown", {.workload = "SELECT 1 FROM grown WHERE a = 1"});
  EXPECT_DOUBLE_EQ(advice.loads_per_day, 4);
  EXPECT_DOUBLE_EQ(advice.rows_per_day, 200);
  EXPECT_EQ(advice.partition_rows, (64 << 20) / (4 * 8));
}

TEST_F(Advising, ModelsALargerTableFromAnExtract) {
  const std::string workload = Queries(5, "a = #");
  const Advice small = Advise(workload, {.partition_rows = 400});
  const Advice large =
      Advise(workload, {.partition_rows = 400'000, .full_rows = 1000 * kRows, .verify = 1});
  EXPECT_EQ(large.rows, 1000 * kRows);
  EXPECT_EQ(large.baseline.partitions, 20);
  EXPECT_EQ(large.baseline.verified->partitions, 20);
  EXPECT_TRUE(large.candidates[0].score.verified->confirms);
  EXPECT_EQ(large.stored_bytes, 1000 * small.stored_bytes);
  EXPECT_DOUBLE_EQ(large.rows_per_day, 1000 * small.rows_per_day);
  EXPECT_NEAR(large.floor_bytes / small.floor_bytes, 1000, 1);
  EXPECT_THAT(large.notes, Contains(HasSubstr("of 400 rows each")));
}

// The extract's partitions are so small that most lack the rare value that the full table's have.
TEST_F(Advising, VerifyingCanRefuteAPrediction) {
  Sql("UPDATE t SET flag = IFF(id % 1000 = 0, 1, 0)");
  const Advice advice = Advise(Queries(1, "flag = 1"), {.try_keys = {"a"},
                                                        .max_candidates = 0,
                                                        .partition_rows = 200'000,
                                                        .full_rows = 1000 * kRows,
                                                        .verify = 1});
  EXPECT_FALSE(advice.baseline.verified->confirms);
}

TEST_F(Advising, SaysWhenTheSampleIsTooSmallForThePartitions) {
  const Advice advice = Advise(Queries(1, "a = #"), {.sample_rows = 100});
  EXPECT_GT(advice.partition_rows, kPartitionRows);
  EXPECT_THAT(advice.notes, Contains(HasSubstr("too small for partitions of 200 rows")));
}

TEST_F(Advising, VerifyingLeavesNoTraceAndEndsNoTransaction) {
  Sql("CREATE STREAM changes ON TABLE t");
  Sql("BEGIN");
  Sql("DELETE FROM t WHERE id < 1100");
  const size_t files = CountDataFiles();
  const Advice advice = Advise(Queries(3, "a = #"),
                               {.try_keys = {"HILBERT(a, b)"}, .max_candidates = 1, .verify = 9});
  EXPECT_EQ(advice.rows, kRows - 1100);
  for (const Candidate& candidate : advice.candidates) {
    EXPECT_TRUE(candidate.score.verified->confirms) << candidate.key;
    EXPECT_NEAR(candidate.score.verified->average_depth, candidate.depth_after, 0.3);
  }
  EXPECT_EQ(CountDataFiles(), files);
  EXPECT_TRUE(connection.in_transaction());
  Sql("ROLLBACK");
  EXPECT_EQ(Sql("SELECT COUNT(*) FROM changes"), "0");
  const CheckReport check = connection.Check();
  EXPECT_EQ(check.tables, 2);
  EXPECT_EQ(check.problems.size() + check.notes.size(), 0);
}

TEST_F(Advising, ProgressRisesAndCancellingLeavesNothing) {
  const size_t files = CountDataFiles();
  std::vector<double> shown;
  double cancel_at = 2;
  connection.OnProgress([&](const Progress& progress) {
    if (shown.emplace_back(*progress.fraction) >= cancel_at) connection.Cancel();
  });
  const auto advise = [&] { Advise(Queries(3, "a = #"), {.verify = 1}); };
  advise();
  EXPECT_TRUE(std::ranges::is_sorted(shown));
  EXPECT_EQ(shown.back(), 1);
  for (const double fraction : {0.01, 0.125, 0.6}) {
    cancel_at = fraction;
    EXPECT_TRUE(Throws(advise, ErrorKind::kCancelled, "cancelled"));
    EXPECT_EQ(CountDataFiles(), files);
  }
}

TEST_F(Advising, GivesTheSameAdviceOnAnyNumberOfThreads) {
  const AdviceSettings settings{
      .workload = Queries(20, "a = # AND id < 5000") + Queries(20, "b < #"),
      .max_candidates = 20,
      .sample_rows = 3000};
  Advice alone = Database(path, {.threads = 1}).Connect().Advise("t", settings);
  Advice shared = connection.Advise("t", settings);
  alone.elapsed_seconds = shared.elapsed_seconds = 0;
  EXPECT_EQ(ToJson(alone), ToJson(shared));
}

TEST_F(Advising, SurvivesFiltersThatFailOrVary) {
  Advice advice = Advise(Queries(1, "a <> 0 AND 100 / a > 2") + Queries(1, "b / a > 1") +
                             Queries(1, "a = RANDOM()") + Queries(1, "SQRT(b - 50) > 1") +
                             Queries(1, "nope = 1"),
                         {.max_candidates = 8, .sample_rows = 1000});
  EXPECT_EQ(advice.queries, 4);
  EXPECT_LE(advice.floor_fraction, advice.candidates[0].score.scanned_fraction);
  EXPECT_THAT(ToJson(advice), HasSubstr("\"sql\":\"SELECT COUNT(*) FROM t WHERE nope = 1\""));
  advice.table = "t\xff";
  EXPECT_THAT(ToJson(advice), HasSubstr("\"t\uFFFD\""));
  EXPECT_EQ(Advise(Queries(1, "a = 1"), {.try_keys = {"a"}, .sample_rows = 1}).sample_rows, 1);
}

TEST_F(Advising, RefusesWhatItCannotUse) {
  const auto refuses = [&](const AdviceSettings& settings, ErrorKind kind, const char* part) {
    return Throws([&] { connection.Advise("t", settings); }, kind, part);
  };
  using enum ErrorKind;
  const std::string sql = Queries(1, "a = 1");
  EXPECT_TRUE(refuses({}, kBinding, "history has no query that reads \"t\""));
  EXPECT_TRUE(refuses({Queries(1, "a = '\xff'")}, kData, "not UTF-8"));
  EXPECT_TRUE(refuses({"-- nothing"}, kData, "no statement"));
  EXPECT_TRUE(refuses({"\nSELECT nope FROM t"}, kBinding, "line 2: unknown column \"nope\""));
  EXPECT_TRUE(refuses({sql, {"a, dya"}}, kBinding, "in the key \"a, dya\": unknown column"));
  EXPECT_TRUE(refuses({sql, {"1 / a"}}, kData, "key (1 / a) fails for a row"));
  EXPECT_TRUE(refuses({.workload = sql, .partition_rows = 0}, kUsage, "at least one row"));
  EXPECT_TRUE(refuses({.workload = sql, .full_rows = 10}, kUsage, "its extract has 8000"));
  EXPECT_TRUE(refuses({.workload = sql, .queries_per_day = NAN}, kUsage, "queries a day"));
  EXPECT_TRUE(refuses({.workload = sql, .rows_per_day = 1, .loads_per_day = 0}, kUsage, "0 loads"));
  EXPECT_TRUE(Throws([&] { connection.Advise("tt", {sql}); }, kBinding, "tt"));
  EXPECT_TRUE(
      Throws([&] { connection.AdviseOnFiles("t.parquet", "t", {}); }, kUsage, "--workload"));
}

TEST(AdvisingOnFiles, FindsAndConfirmsAKeyForTheFlights) {
  const std::string data = "../shared/data/";
  if (!std::filesystem::exists(data + "flights.parquet")) GTEST_SKIP() << "../shared is absent";
  std::ostringstream workload;
  workload << std::ifstream(data + "flights_workload.sql").rdbuf();
  const Advice advice = Database::Temporary().Connect().AdviseOnFiles(
      data + "flights.parquet", "flights",
      {.workload = workload.str(), .max_candidates = 12, .partition_rows = 2000, .verify = 1});
  EXPECT_EQ(advice.verdict, Verdict::kCluster);
  EXPECT_NEAR(advice.baseline.verified->scanned_fraction, 0.49, 0.005);
  const LayoutScore& best = advice.candidates[0].score;
  EXPECT_LE(best.verified->scanned_fraction, 0.25);
  EXPECT_NEAR(best.scanned_fraction, best.verified->scanned_fraction, 0.01);
}

}  // namespace
}  // namespace drumlin
