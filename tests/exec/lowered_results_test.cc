// Lowered plans give the CPU's rows and errors on the host device, under every encoding.
#include <cmath>
#include <random>

#include "core/error.h"
#include "cuda/device.h"
#include "exec/offload/offload.h"
#include "tests/exec/fixture.h"

namespace drumlin {
namespace {

// Two blocks and a bit, and a short last partition.
constexpr int64_t kPartitionRows = 2100;
constexpr int64_t kRows = 2 * kPartitionRows + 9;

using Maker = std::function<Value(int64_t)>;

// Column number `seed` has runs of values from `make(0)` to `make(count - 1)`. Its first partition
// has no NULL, the second some, and for an odd seed the last has nothing else.
Maker Scattered(int64_t seed, int64_t count, const Maker& make) {
  return [=](int64_t row) {
    const Value value = make(Scatter(row / (1 + seed % 3) * 64 + seed, count));
    const bool is_null = (row >= kPartitionRows && Scatter(row * 64 + seed + 32, 6) == 0) ||
                         (row >= 2 * kPartitionRows && seed % 2 == 1);
    return is_null ? Value::Null(value.type()) : value;
  };
}

Maker Exacts(Type type, Int128 first, Int128 step) {
  return [=](int64_t n) { return Value::Exact(type, first + step * n); };
}

// Floating values are multiples of a quarter, so that sums do not depend on their order.
std::vector<ColumnRecipe> Columns() {
  const Maker odd_double = [](int64_t n) {
    constexpr double kValues[] = {NAN, -NAN, -0.0, 0.0, INFINITY, -INFINITY, 1.5, -2.25};
    return Value::Double(kValues[n]);
  };
  const Maker edge = [](int64_t n) {
    return Value::BigInt(n < 2 ? INT64_MIN + n : INT64_MAX - n + 2);
  };
  const Maker word = [](int64_t n) { return Value::Varchar(std::string(n % 4, 'a' + n / 4)); };
  const auto quarters = [](Type type) {
    return [=](int64_t n) { return Value::Floating(type, static_cast<double>(n - 90) / 4); };
  };
  return {
      {"id", Value::BigInt},
      {"i", Scattered(1, 21, Exacts(Type::Integer(), -10, 1))},
      {"k", Scattered(2, 900, Exacts(Type::BigInt(), -3000, 7))},
      {"edge", Scattered(3, 4, edge)},
      {"price", Scattered(4, 5000, Exacts(Type::Decimal(12, 2), -1000, 3))},
      {"big", Scattered(5, 50, Exacts(Type::Decimal(38, 3), -kPowersOfTen[25], kPowersOfTen[24]))},
      {"x", Scattered(6, 200, quarters(Type::Double()))},
      {"f", Scattered(7, 200, quarters(Type::Float()))},
      {"odd", Scattered(8, 8, odd_double)},
      {"b", Scattered(9, 2, Exacts(Type::Boolean(), 0, 1))},
      {"d", Scattered(10, 800, Exacts(Type::Date(), 18'000, 1))},
      {"ts", Scattered(11, 1'000'000'000, Exacts(Type::Timestamp(), -86'400'000'000, 997))},
      {"s", Scattered(12, 24, word)},
      {"u", Scattered(13, 12, word)},
      {"none", [](int64_t) { return Value::Null(Type::BigInt()); }}};
}

constexpr const char* kConditions[] = {
    "i < 3",
    "i <> 0 AND k / i > 4",
    "k BETWEEN -500 AND 2000",
    "k NOT IN (-3000, -2993, 3, 10, 17)",
    "k IN (3,10,17,24,31,38,45,52,59,66,73,80,87,94,101,108,115,122,123) OR i = 1",
    "id >= 1000",
    "edge > 0",
    "price * 2 > k",
    "big < 0",
    "x >= -3.25",
    "f < x",
    "odd = 0",
    "odd > 1e308",
    "odd IN (0, 'NaN'::DOUBLE, 1.5)",
    "b",
    "NOT b OR i IS NULL",
    "k::BOOLEAN",
    "s LIKE '%b%'",
    "s IN ('', 'a', 'ccc') OR d < '2019-09-01'",
    "s IS NULL OR u IS NOT NULL",
    "s < u",
    "s IS DISTINCT FROM 'a'",
    "COALESCE(s, u) <> 'bb'",
    "YEAR(d) = 2020",
    "MONTH(d) IN (1, 5, 9)",
    "TO_DATE(ts) <> '1970-01-03'",
    "TO_DATE(ts) > '1970-01-02' AND TO_DATE(ts) <= '1970-01-07'",
    "ROUND(5 - price) < -20",
    "none IS NULL"};

constexpr const char* kKeys[] = {"i",
                                 "k",
                                 "edge",
                                 "big",
                                 "odd",
                                 "f",
                                 "b",
                                 "s",
                                 "none",
                                 "UPPER(u)",
                                 "LENGTH(s)",
                                 "DATE_TRUNC('month', d)",
                                 "k % 5",
                                 "i < k",
                                 "NULLIF(s, 'a')",
                                 "COALESCE(s, u, 'neither')",
                                 "CASE WHEN i < k THEN 'less' WHEN b THEN s END"};

constexpr const char* kAggregates[] = {"COUNT(*)",
                                       "COUNT(s), COUNT(UPPER(u)), COUNT(i, x)",
                                       "COUNT_IF(i > k), BOOLAND_AGG(b), BOOLOR_AGG(i > 9)",
                                       "SUM(i), AVG(i), COUNT(i)",
                                       "SUM(edge), MIN(edge), MAX(edge)",
                                       "SUM(price * (1 - price) * i), MIN(-price)",
                                       "SUM(big), MIN(big), MAX(big + price)",
                                       "SUM(x), AVG(f), MIN(f), MAX(-x * f)",
                                       "MIN(odd), MAX(odd), SUM(odd)",
                                       "MIN(s), MAX(s), MAX(LOWER(u))",
                                       "MIN(d), MAX(ts), MAX(d + i)",
                                       "MAX(price / 7), MIN(DIV0(k, i)), MAX(k / NULLIF(i, 0))",
                                       "SUM(ABS(i - k)), MIN(ABS(odd)), SUM(ROUND(price, 1))",
                                       "SUM(GREATEST(i, k, 5)), MIN(LEAST(x, odd))",
                                       "SUM(CASE WHEN s = 'a' THEN price WHEN b THEN i END)",
                                       "SUM(COALESCE(none, i, k)), MAX(none), SUM(b::INT)",
                                       "HASH_AGG(s), SUM(k::DECIMAL(9, 3))"};

class LoweredResultsTest : public ExecTest, public testing::WithParamInterface<Encoding> {
 protected:
  void SetUp() override {
    std::vector<ColumnRecipe> columns = Columns();
    for (ColumnRecipe& column : columns) column.encoding = GetParam();
    MakeTable(kRows, kPartitionRows, columns);
  }

  // The sorted rows, or the error.
  std::vector<std::string> Answer(const std::string& sql, Offload* offload) {
    options_.offload = offload;
    batches_.clear();
    try {
      const Outcome outcome = Run(sql);
      batches_ = outcome.profile.scans.at(0).batches;
      return outcome.Sorted();
    } catch (const Error& error) {
      return {"error", std::to_string(static_cast<int>(error.kind()))};
    }
  }

  // False if it fails.
  bool ExpectSame(const std::string& sql) {
    const std::vector<std::string> expected = Answer(sql, nullptr);
    EXPECT_EQ(Answer(sql, &offload_), expected) << sql << ", pruning " << options_.pruning;
    return expected.empty() || expected[0] != "error";
  }

  void ExpectSameOnDevice(const std::string& sql) {
    EXPECT_TRUE(ExpectSame(sql)) << sql;
    for (const Placement& batch : batches_) {
      EXPECT_EQ(batch.device, "host") << sql << ": " << batch.reason;
      partitions_on_device_ += batch.partitions;
    }
  }

  template <size_t kCount>
  std::string Pick(const char* const (&choices)[kCount]) {
    return choices[random_() % kCount];
  }

  Offload offload_{OffloadMode::kAlways, "host", [] { return gpu::OpenHostDevice(); }};
  std::vector<Placement> batches_;
  uint64_t partitions_on_device_ = 0;
  std::mt19937 random_{static_cast<uint32_t>(GetParam())};
};

TEST_P(LoweredResultsTest, EachConditionKeyAndAggregate) {
  for (const bool pruning : {true, false}) {
    options_.pruning = pruning;
    for (const std::string condition : kConditions) {
      ExpectSameOnDevice("SELECT COUNT(*), SUM(id * 2) FROM t WHERE " + condition);
    }
    for (const std::string key : kKeys) {
      ExpectSameOnDevice("SELECT " + key + ", SUM(id) FROM t GROUP BY 1");
    }
    for (const std::string aggregates : kAggregates) {
      ExpectSameOnDevice("SELECT i, " + aggregates + " FROM t GROUP BY i");
    }
  }
  EXPECT_GT(partitions_on_device_, 300);
}

TEST_P(LoweredResultsTest, RandomCombinations) {
  for (int query = 0; query < 24; ++query) {
    const std::string keys = Pick(kKeys) + ", " + Pick(kKeys);
    const std::string filter =
        "(" + Pick(kConditions) + (query % 3 == 0 ? ") OR (" : ") AND (") + Pick(kConditions) + ")";
    const bool grouped = query % 4 != 0;
    ExpectSame("SELECT " + (grouped ? keys + ", " : "") + Pick(kAggregates) + " FROM t WHERE " +
               filter + (grouped ? " GROUP BY 1, 2" : ""));
    for (const Placement& batch : batches_) partitions_on_device_ += batch.device == "host";
  }
  EXPECT_GT(partitions_on_device_, 15);
}

TEST_P(LoweredResultsTest, TopRowsAndTopGroups) {
  for (const std::string value : {"k", "edge", "odd", "f", "s", "price * i", "MONTH(d)"}) {
    for (const std::string order : {"NULLS LAST", "DESC NULLS LAST", "NULLS FIRST"}) {
      const std::string tail = value + " " + order + ", 1 LIMIT 7";
      ExpectSameOnDevice("SELECT id, u FROM t WHERE i <> 2 ORDER BY " + tail);
      ExpectSameOnDevice("SELECT k FROM t GROUP BY k ORDER BY MAX(" + value + ") " + order +
                         ", 1 LIMIT 7");
    }
  }
  EXPECT_GT(partitions_on_device_, 60);
}

TEST_P(LoweredResultsTest, TheSameQueriesFail) {
  for (const bool pruning : {true, false}) {
    options_.pruning = pruning;
    for (const std::string sql :
         {"SELECT SUM(edge + 1) FROM t", "SELECT COUNT(-edge) FROM t",
          "SELECT MAX(ABS(edge)) FROM t", "SELECT MAX(k::TINYINT) FROM t",
          "SELECT MAX(big * big) FROM t",
          "SELECT SUM(big * 1000000000000) FROM t WHERE big > 0 AND big < 2e22",
          "SELECT COUNT(*) FROM t WHERE k / i > 0", "SELECT COUNT(s::INT) FROM t",
          "SELECT MAX(none + (edge + k)) FROM t", "SELECT MAX(DIV0(edge + k, 0)) FROM t",
          "SELECT 1 FROM t GROUP BY 7 % i", "SELECT id FROM t ORDER BY edge - 1 LIMIT 1",
          "SELECT SUM(CASE WHEN i = 3 THEN 1 / 0 END) FROM t"}) {
      EXPECT_FALSE(ExpectSame(sql)) << sql;
    }
    for (const std::string sql :
         {"SELECT SUM(edge + 1) FROM t WHERE edge < 0",
          "SELECT MAX(CASE WHEN edge < 0 AND k > 0 THEN edge + k END) FROM t",
          "SELECT MAX(COALESCE(id, edge * k)) FROM t",
          "SELECT COUNT(*) FROM t WHERE i = 0 OR k / i > 0"}) {
      ExpectSameOnDevice(sql);
    }
    // Too wide for the device, or failing only for a code that no row reaches.
    for (const std::string sql :
         {"SELECT MAX(big::DOUBLE) FROM t", "SELECT SUM(7 % i) FROM t WHERE i <> 0",
          "SELECT id FROM t ORDER BY big, id LIMIT 3", "SELECT SUM(ROUND(big)) FROM t"}) {
      EXPECT_TRUE(ExpectSame(sql)) << sql;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Encodings, LoweredResultsTest,
                         testing::Values(Encoding::kFrameOfReference, Encoding::kRunLength,
                                         Encoding::kDictionary, Encoding::kScaledDouble,
                                         Encoding::kSymbolTable, Encoding::kPlain),
                         [](const testing::TestParamInfo<Encoding>& test) {
                           return std::string(kEncodingNames[static_cast<size_t>(test.param)]);
                         });

}  // namespace
}  // namespace drumlin
