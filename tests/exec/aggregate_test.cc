// Each way of grouping, against a std::map.
#include <map>
#include <set>

#include "core/error.h"
#include "core/text.h"
#include "tests/exec/fixture.h"

namespace drumlin {
namespace {

using KeyOf = std::function<Value(int64_t row)>;

Value Amount(int64_t row) {
  return row % 7 == 3 ? Value::Null() : Value::BigInt(Scatter(~row, 2001) - 1000);
}

class Grouping : public ExecTest {
 protected:
  // Groups by `key`, and expects `method` to be used.
  void Check(int64_t rows, const KeyOf& key, const std::string& method, bool distinct = false) {
    MakeTable(rows, 70'000, {{"k", key}, {"v", Amount}});
    struct Group {
      int64_t rows = 0;
      int64_t sum = 0;
      std::set<int64_t> values;
    };
    std::map<std::string, Group> groups;
    for (int64_t row = 0; row < rows; ++row) {
      const Value amount = Amount(row);
      if (!amount.is_null() && amount.exact() > 900) continue;
      Group& group = groups[ToString(key(row))];
      ++group.rows;
      if (amount.is_null()) continue;
      group.sum += amount.As<int64_t>();
      group.values.insert(amount.As<int64_t>());
    }
    Outcome expected;
    for (const auto& [text, group] : groups) {
      const bool none = group.values.empty();
      expected.rows.push_back(text + " " + std::to_string(group.rows) + " " +
                              (none ? "NULL" : std::to_string(group.sum)) + " " +
                              (none ? "NULL" : std::to_string(*group.values.begin())) +
                              (distinct ? " " + std::to_string(group.values.size()) : ""));
    }
    const Outcome outcome = RunBothWays(std::string("SELECT k, COUNT(*), SUM(v), MIN(v)") +
                                        (distinct ? ", COUNT(DISTINCT v)" : "") +
                                        " FROM t WHERE v <= 900 OR v IS NULL GROUP BY k");
    EXPECT_EQ(outcome.methods, method);
    EXPECT_TRUE(outcome.Sorted() == expected.Sorted()) << method;
  }
};

TEST_F(Grouping, ByArraysOfEachSize) {
  for (const int64_t keys : {2, 40, 900, 20'000}) {
    Check(
        80'000, [keys](int64_t row) { return Value::BigInt(Scatter(row, keys) - 1); },
        "array of " + std::to_string(keys) + " keys");
  }
}

TEST_F(Grouping, ByDictionariesThatDifferBetweenPartitions) {
  const KeyOf key = [](int64_t row) {
    if (row % 11 == 5) return Value::Null();
    return Value::Varchar("city " + std::to_string(Scatter(row, 4) + row / 70'000 * 2));
  };
  Check(141'000, key, "array of 9 keys; DISTINCT by bitmap of 18018 keys", true);
}

TEST_F(Grouping, ByInterningLongDictionariesThatOverlap) {
  const KeyOf key = [](int64_t row) {
    if (row % 11 == 5) return Value::Null();
    const int64_t page = Scatter(row, 5000) + row / 70'000 * 2000;
    return Value::Varchar(page == 0 ? "" : "/pages/" + std::to_string(page));
  };
  // A block of ids with no entries, and five for each dictionary.
  Check(140'000, key, "array of 11264 keys");
}

TEST_F(Grouping, BlocksThatHaveOneKeyBesideOthers) {
  const KeyOf key = [](int64_t row) { return Value::BigInt(row % 5000 == 77 ? 0 : row / 2500); };
  Check(50'000, key, "array of 20 keys");
}

TEST_F(Grouping, ByHoursInAnArrayOnBothSidesOfTheEpoch) {
  constexpr int64_t kHour = 3'600'000'000;
  const auto time = [](int64_t row) { return Scatter(row, 100 * kHour) - 40 * kHour; };
  MakeTable(9000, 4000, {{"ts", [&](int64_t row) {
                            return row % 9 == 4 ? Value::Null()
                                                : Value::Exact(Type::Timestamp(), time(row));
                          }}});
  std::map<std::string, int64_t> counts;
  for (int64_t row = 0; row < 9000; ++row) {
    const int64_t hour = (time(row) + 40 * kHour) / kHour - 40;
    ++counts[row % 9 == 4 ? "NULL" : ToString(Value::Exact(Type::Timestamp(), hour * kHour))];
  }
  Outcome expected;
  for (const auto& [hour, count] : counts)
    expected.rows.push_back(hour + " " + std::to_string(count));
  const Outcome outcome = RunBothWays("SELECT DATE_TRUNC('hour', ts), COUNT(*) FROM t GROUP BY 1");
  EXPECT_EQ(outcome.methods, "array of 101 keys");
  EXPECT_EQ(outcome.Sorted(), expected.Sorted());
}

TEST_F(Grouping, ByPartitionsThatTakeManyLoadsOfTwoWordKeys) {
  // A low limit makes pages small, so that each partition's load is merged several times.
  MemoryBudget small(size_t{48} << 20);
  options_.memory = &small;
  options_.threads = 2;
  const auto user = [](int64_t row) { return row % 5 == 0 ? 1 : Scatter(row, 150'000); };
  MakeTable(600'000, 200'000,
            {{"a", [&](int64_t row) { return Value::BigInt(Scatter(user(row), INT64_MAX)); }},
             {"b", [&](int64_t row) { return Value::BigInt(user(row) % 3); }}});
  std::vector<int64_t> counts(150'000);
  for (int64_t row = 0; row < 600'000; ++row) ++counts[user(row)];
  int64_t squares = 0;
  for (const int64_t count : counts) squares += count * count;
  const Outcome outcome =
      Run("SELECT COUNT(*), SUM(n * n) FROM (SELECT COUNT(*) AS n FROM t GROUP BY a, b)");
  EXPECT_EQ(outcome.methods, "partitioned hash tables");
  EXPECT_EQ(outcome.rows[0], std::to_string(std::ssize(counts) - std::ranges::count(counts, 0)) +
                                 " " + std::to_string(squares));
}

TEST_F(Grouping, ByRunsOfASortedKeyThatCrossBlocksAndPartitions) {
  Check(75'000, [](int64_t row) { return Value::BigInt(row / 13 * 1000); }, "runs of a sorted key");
}

TEST_F(Grouping, NotByRunsWhereSortedPartitionsOverlap) {
  Check(
      100'000, [](int64_t row) { return Value::BigInt(row % 70'000 / 3); }, "array of 23334 keys");
}

TEST_F(Grouping, ByOneHashTable) {
  Check(
      20'000,
      [](int64_t row) { return Value::Double(1.0 / static_cast<double>(Scatter(row, 9000))); },
      "hash table");
}

TEST_F(Grouping, ByPartitionedHashTables) {
  options_.threads = 2;
  Check(
      200'000, [](int64_t row) { return Value::BigInt(Scatter(Scatter(row, 150'000), INT64_MAX)); },
      "partitioned hash tables");
  const KeyOf text = [](int64_t row) {
    return row % 999 == 5 ? Value::Null()
                          : Value::Varchar("user-" + std::to_string(Scatter(row, 90'000)));
  };
  Check(120'000, text, "partitioned hash tables; DISTINCT by partitioned hash tables", true);
}

TEST_F(Grouping, SumsCarryPastSixtyFourBitsInEveryDirection) {
  MakeTable(6000, 2000,
            {{"k", [](int64_t row) { return Value::BigInt(row % 3 * 50); }},
             {"v", [](int64_t row) {
                const bool high = row % 3 == 0 || (row % 3 == 2 && row < 3000);
                return Value::BigInt(high ? INT64_MAX : INT64_MIN);
              }}});
  const std::vector<std::string> expected = {"0 18446744073709551614000",
                                             "50 -18446744073709551616000", "100 -1000"};
  EXPECT_EQ(RunBothWays("SELECT k, SUM(v) FROM t GROUP BY k ORDER BY k").rows, expected);
}

TEST_F(Grouping, VarianceKeepsItsDigitsFarFromZero) {
  MakeTable(4000, 1500,
            {{"v", [](int64_t row) { return Value::BigInt(1'000'000'000 + row % 2 * 2); }}});
  EXPECT_EQ(Run("SELECT ROUND(VAR_POP(v), 6), ROUND(STDDEV_POP(v), 6) FROM t").rows,
            Run("SELECT 1e0, 1e0").rows);
}

TEST_F(Grouping, ApproximateCountsAreExactWhileSmallAndCloseAfter) {
  MakeTable(60'000, 25'000, {{"v", [](int64_t row) { return Value::BigInt(row); }}});
  EXPECT_EQ(Run("SELECT APPROX_COUNT_DISTINCT(v % 60) FROM t").rows[0], "60");
  EXPECT_NEAR(std::stod(RunBothWays("SELECT APPROX_COUNT_DISTINCT(v) FROM t").rows[0]), 60'000,
              3000);
}

TEST_F(Grouping, PastTheMemoryLimitIsAnErrorThatReturnsTheMemory) {
  MakeTable(100'000, 50'000,
            {{"k", [](int64_t row) { return Value::BigInt(Scatter(row, INT64_MAX)); }}});
  MemoryBudget small(1 << 20);
  options_.memory = &small;
  for (const char* sql : {"SELECT k, COUNT(*) FROM t GROUP BY k", "SELECT k FROM t ORDER BY k"}) {
    try {
      Run(sql);
      ADD_FAILURE() << sql;
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::kOutOfMemory);
    }
    EXPECT_EQ(small.reserved_bytes(), 0);
  }
  EXPECT_EQ(Run("SELECT k FROM t ORDER BY k LIMIT 5").rows.size(), 5);
}

}  // namespace
}  // namespace drumlin
