// What a scan reads and skips, and the order of what it gives.
#include "core/error.h"
#include "tests/exec/fixture.h"

namespace drumlin {
namespace {

using Rows = std::vector<std::string>;

// Ten partitions of four blocks.
class Scanning : public ExecTest {
 protected:
  static constexpr int64_t kRows = 40'960;

  Scanning() {
    MakeTable(
        kRows, 4096,
        {{"id", [](int64_t row) { return Value::BigInt(row); }},
         {"noise", [](int64_t row) { return Value::BigInt(Scatter(row, 100)); }},
         {"note", [](int64_t row) { return Value::Varchar("note " + std::to_string(row)); }}});
  }
};

TEST_F(Scanning, AnswersCoveredPartitionsFromStatistics) {
  const Outcome outcome =
      RunBothWays("SELECT COUNT(*), SUM(id), MAX(id) FROM t WHERE id BETWEEN 6144 AND 16383");
  EXPECT_EQ(outcome.rows, Rows{"10240 115338240 16383"});
  const ScanProfile& scan = outcome.profile.scans.at(0);
  EXPECT_EQ(scan.partitions_total, 10);
  EXPECT_EQ(scan.partitions_scanned, 3);
  EXPECT_EQ(scan.partitions_from_statistics, 2);
  EXPECT_EQ(scan.bytes_scanned, 1);
  ASSERT_EQ(scan.filters.size(), 1);
  EXPECT_EQ(scan.filters[0].partitions_pruned, 7);
  EXPECT_EQ(scan.filters[0].blocks_pruned, 2);
}

TEST_F(Scanning, PrunesBlocksThroughExpressions) {
  const Outcome outcome = RunBothWays("SELECT id FROM t WHERE id * 2 + noise * 0 = 10000");
  EXPECT_EQ(outcome.rows, Rows{"5000"});
  EXPECT_EQ(outcome.profile.scans.at(0).partitions_scanned, 1);
  EXPECT_EQ(outcome.profile.scans.at(0).filters.at(0).blocks_pruned, 3);
}

TEST_F(Scanning, ReadsAColumnOnlyWhereARowPasses) {
  const Outcome outcome = Run("SELECT note FROM t WHERE id % 50000 = 9000");
  EXPECT_EQ(outcome.rows, Rows{"note 9000"});
  EXPECT_EQ(outcome.profile.scans.at(0).bytes_scanned, 10 + 1);
}

TEST_F(Scanning, KeepsTheTablesOrderAndStopsAtALimit) {
  const Rows all = Run("SELECT id FROM t").rows;
  ASSERT_EQ(all.size(), kRows);
  for (int64_t row = 0; row < kRows; ++row) ASSERT_EQ(all[row], std::to_string(row));
  const Outcome few = Run("SELECT id FROM t LIMIT 3 OFFSET 4095");
  EXPECT_EQ(few.rows, (Rows{"4095", "4096", "4097"}));
  EXPECT_LE(few.profile.scans.at(0).partitions_scanned, 3);
}

TEST_F(Scanning, TopKReadsTheMostPromisingPartitionAlone) {
  const Outcome outcome = RunBothWays("SELECT note FROM t ORDER BY id DESC LIMIT 2");
  EXPECT_EQ(outcome.rows, (Rows{"note 40959", "note 40958"}));
  EXPECT_EQ(outcome.profile.scans.at(0).partitions_scanned, 1);
}

TEST_F(Scanning, TopKAgreesWithAFullSort) {
  const std::string sql =
      "SELECT NULLIF(noise, 7) AS n, note FROM t ORDER BY n DESC NULLS FIRST, note";
  Rows sorted = Run(sql).rows;
  for (const size_t limit : {3000, 500, 1}) {
    sorted.resize(limit);
    EXPECT_EQ(Run(sql + " LIMIT " + std::to_string(limit)).rows, sorted);
  }
}

TEST_F(Scanning, ComparesFreeTextAtEveryLengthOfTheConstant) {
  const std::string longest = "note 2047x";
  for (size_t size = 0; size <= longest.size(); ++size) {
    const std::string constant = longest.substr(0, size);
    int64_t less = 0;
    int64_t equal = 0;
    for (int64_t row = 0; row < kRows; ++row) {
      const int order = ("note " + std::to_string(row)).compare(constant);
      less += order < 0 ? 1 : 0;
      equal += order == 0 ? 1 : 0;
    }
    for (const auto& [op, expected] :
         {std::pair{"<", less}, {"=", equal}, {">", kRows - less - equal}}) {
      EXPECT_EQ(
          Run("SELECT COUNT(*) FROM t WHERE note " + std::string(op) + " '" + constant + "'").rows,
          Rows{std::to_string(expected)});
    }
  }
}

TEST_F(Scanning, GathersSparseBlocksInOrderAmongDenseOnes) {
  // Every seventh block passes whole, and the others with up to 90 rows.
  const auto passes = [](int64_t row) {
    return row / 1024 % 7 == 6 || Scatter(row, 1024) < row / 1024 % 10 * 10;
  };
  MakeTable(90'000, 50'000,
            {{"wanted", [&](int64_t row) { return Value::BigInt(passes(row) ? 1 : 0); }},
             {"n", [](int64_t row) { return Value::BigInt(row); }},
             {"s", [](int64_t row) { return Value::Varchar("row " + std::to_string(row)); }}});
  std::vector<std::string> expected;
  for (int64_t row = 0; row < 90'000; ++row) {
    if (passes(row)) expected.push_back(std::to_string(row) + " row " + std::to_string(row));
  }
  EXPECT_TRUE(Run("SELECT n, s FROM t WHERE wanted = 1").rows == expected);
  const std::vector<std::string> last(expected.rbegin(), expected.rbegin() + 700);
  EXPECT_TRUE(Run("SELECT n, s FROM t WHERE wanted = 1 ORDER BY n DESC LIMIT 700").rows == last);
}

TEST_F(Scanning, MatchesPatternsInADictionaryAsInPlainText) {
  const auto text = [](int64_t row) {
    const int64_t number = Scatter(row, 2500);
    if (row % 13 == 1) return Value::Null();
    return Value::Varchar((number % 3 == 0 ? "é" : "") + std::to_string(number));
  };
  MakeTable(8000, 8000,
            {{"listed", text, Encoding::kDictionary}, {"plain", text, Encoding::kPlain}});
  for (const char* pattern : {"1%", "19%", "9%", "é%", "x%", "%", "%7", "%12%", "1%3%", "%x%"}) {
    for (const char* test : {" LIKE '", " NOT LIKE '"}) {
      const std::string rest = std::string(test) + pattern + "'";
      EXPECT_EQ(Run("SELECT plain FROM t WHERE listed" + rest).rows,
                Run("SELECT plain FROM t WHERE plain" + rest).rows)
          << rest;
    }
  }
}

TEST_F(Scanning, ATermThatCanFailSeesOnlyRowsThatEarlierTermsPass) {
  EXPECT_EQ(Run("SELECT COUNT(*) FROM t WHERE noise <> 0 AND 100 / noise > 50").rows,
            Run("SELECT COUNT(*) FROM t WHERE noise = 1").rows);
  EXPECT_EQ(Run("SELECT COUNT(CASE WHEN noise > 0 THEN 1 / noise END) FROM t").rows,
            Run("SELECT COUNT(*) FROM t WHERE noise > 0").rows);
  EXPECT_THROW(Run("SELECT COUNT(1 / noise) FROM t"), Error);
}

TEST_F(Scanning, AVolatileColumnKeepsItsValueThroughAFilter) {
  EXPECT_EQ(
      Run("SELECT COUNT_IF(r <= 0), COUNT(*) > 0 FROM (SELECT RANDOM() AS r FROM t) WHERE r > 0")
          .rows,
      Rows{"0 true"});
}

TEST_F(Scanning, StopsWhenCancelled) {
  std::atomic<bool> cancelled = false;
  options_.cancelled = &cancelled;
  Query query(PlanOf("SELECT id FROM t"), options_);
  EXPECT_TRUE(query.Next().has_value());
  cancelled = true;
  EXPECT_THROW(query.Next(), Error);
}

}  // namespace
}  // namespace drumlin
