// What plans and partitions are lowered to. lowered_results_test.cc runs them.
#include "exec/offload/lowering/lowering.h"

#include <oneapi/tbb/task_arena.h>

#include <algorithm>

#include "exec/scan/scan.h"
#include "tests/exec/fixture.h"

namespace drumlin {
namespace {

constexpr int64_t kPartitionRows = 10'000;
constexpr int64_t kPartitions = 3;
constexpr int64_t kDay2020 = 18'262;

class LoweringTest : public ExecTest {
 protected:
  void SetUp() override {
    const auto word = [](int64_t n) { return Value::Varchar("w" + std::to_string(n)); };
    const auto money = [](int64_t cents) { return Value::Exact(Type::Decimal(15, 2), cents); };
    MakeTable(kPartitions * kPartitionRows, kPartitionRows,
              {{"id", Value::BigInt},
               {"n", [](int64_t i) { return Value::BigInt(Scatter(i, 100)); }},
               {"huge", [](int64_t i) { return Value::BigInt(Scatter(i, 100) << 56); }},
               {"wide", [](int64_t i) { return Value::BigInt(Scatter(i, 200'000)); }},
               {"price", [=](int64_t i) { return money(Scatter(i, 1'000'000)); }},
               {"d", [](int64_t i) { return Value::Exact(Type::Date(), kDay2020 + i % 731); }},
               {"ts",
                [](int64_t i) {
                  return Value::Exact(Type::Timestamp(), Scatter(i, 10 * 86'400'000'000));
                }},
               {"s", [=](int64_t i) { return word(i % 5 + i / kPartitionRows); }},
               {"text", [=](int64_t i) { return word(i % 7); }, Encoding::kPlain}});
  }

  const Plan& StepOf(const std::string& sql) {
    lowering_.reset();
    layout_.reset();
    scan_.reset();
    plan_ = PlanOf(sql);
    const Plan* step = plan_.get();
    while (ScanBelow(*step) == nullptr) step = step->inputs.at(0).get();
    return *step;
  }

  std::string WhyNot(const std::string& sql) {
    return WhyNotLowered(StepOf(sql), options_.pruning).value_or(Refusal()).reason;
  }

  gpu::Program Lower(const std::string& sql, const ExpressionPtr& from_join = nullptr) {
    const Plan& step = StepOf(sql);
    const Plan& below = *ScanBelow(step);
    scan_ = std::make_unique<Scan>(std::get<ScanPlan>(below.step), below, options_);
    if (from_join != nullptr) scan_->OfferFilter(from_join);
    layout_.emplace(std::get<AggregatePlan>(step.step), nullptr);
    const auto read = [this](size_t partition, size_t column) {
      ++reads_;
      return scan_->table().ReadChunk(partition, column).chunk;
    };
    reads_ = 0;
    lowering_ = std::get<0>(Lowering::OfGroups(
        step, *layout_, {scan_->table(), scan_->terms(), scan_->partitions(), read, options_}));
    EXPECT_EQ(reads_, 0);
    return tbb::task_arena(1).execute([&] { return std::get<0>(lowering_->MakeProgram()); });
  }

  gpu::Partition Partition(size_t partition) {
    return std::get<0>(lowering_->MakePartition(partition));
  }

  static int64_t CheckedNodes(const gpu::Program& program) {
    return std::ranges::count_if(program.nodes, &gpu::Node::is_checked);
  }

  static int64_t KeyValues(const gpu::Program& program, size_t key) {
    const gpu::Range bounds = program.nodes[program.keys[key].value].bounds;
    return static_cast<int64_t>(bounds.max - bounds.min + 1);
  }

  PlanPtr plan_;
  std::unique_ptr<Scan> scan_;
  std::optional<AggregateLayout> layout_;
  std::unique_ptr<Lowering> lowering_;
  int reads_ = 0;
};

TEST_F(LoweringTest, BoundsComeFromTheSurvivingPartitions) {
  const gpu::Program program = Lower("SELECT SUM(id * 2) FROM t WHERE id >= 15000");
  const gpu::Node& product = program.nodes[program.aggregates[0].value];
  EXPECT_TRUE(product.bounds.min == 20'000 && product.bounds.max == 59'998);
  EXPECT_FALSE(product.may_be_null);
  EXPECT_EQ(program.max_rows, 2 * kPartitionRows);
}

TEST_F(LoweringTest, OnlyWhatCanOverflowIsChecked) {
  EXPECT_EQ(CheckedNodes(Lower("SELECT SUM(n * id + 1), SUM(price * (1 - price)) FROM t")), 0);
  EXPECT_EQ(CheckedNodes(Lower("SELECT SUM(huge * n), SUM(huge + n) FROM t")), 1);
  options_.pruning = false;
  EXPECT_EQ(CheckedNodes(Lower("SELECT SUM(n * id + 1) FROM t")), 2);
}

TEST_F(LoweringTest, EqualNodesAndAccumulatorsAreShared) {
  const gpu::Program program =
      Lower("SELECT SUM(n * id), AVG(n * id), COUNT(n * id), MAX(n * id + 1) FROM t");
  EXPECT_EQ(program.aggregates.size(), 2);
  EXPECT_EQ(std::ranges::count(program.nodes, gpu::Op::kMultiply, &gpu::Node::op), 1);
}

TEST_F(LoweringTest, TermsBecomeCodeTestsWithTheMostSelectiveFirst) {
  Lower("SELECT COUNT(*) FROM t WHERE id >= 500 AND s IN ('w2', 'w4') AND n BETWEEN 7 AND 9");
  const gpu::Partition first = Partition(0);
  ASSERT_EQ(first.terms.size(), 3);
  EXPECT_EQ(std::get<gpu::CodeTest>(first.terms[0]).low, 7);
  EXPECT_EQ(std::get<gpu::CodeTest>(first.terms[0]).high, 9);
  EXPECT_EQ(std::get<gpu::CodeTest>(first.terms[1]).set.at(0), 0b10100);
  EXPECT_EQ(std::get<gpu::CodeTest>(first.terms[2]).low, 500);
  EXPECT_EQ(lowering_->ColumnsOf(0), (std::vector<size_t>{0, 1, 7}));

  EXPECT_TRUE(std::holds_alternative<gpu::EveryRow>(Partition(1).terms[2]));
  EXPECT_EQ(Partition(1).chunks.size(), 2);
  EXPECT_EQ(lowering_->BytesOf(1), 2);
}

TEST_F(LoweringTest, ATermThatCanFailRunsLast) {
  const gpu::Program program = Lower("SELECT COUNT(*) FROM t WHERE id / n = 1 AND n <> 0");
  ASSERT_EQ(program.terms.size(), 2);
  EXPECT_TRUE(std::holds_alternative<gpu::Evaluate>(Partition(0).terms[1]));
}

TEST_F(LoweringTest, JoinKeysBecomeASetEvenOfManyCodes) {
  std::vector<ExpressionPtr> keys;
  for (int64_t key = 1; key <= 100; ++key) keys.push_back(MakeConstant(Value::BigInt(key * 1000)));
  Lower("SELECT SUM(n) FROM t", MakeIn(MakeColumn(3, Type::BigInt()), keys));
  const auto test = std::get<gpu::CodeTest>(Partition(0).terms.at(0));
  int listed = 0;
  for (const uint32_t word : test.set) listed += std::popcount(word);
  EXPECT_EQ(listed, 100);
}

TEST_F(LoweringTest, AMonotoneFunctionOfManyValuesBecomesARange) {
  Lower("SELECT COUNT(*) FROM t WHERE TO_DATE(ts) = '1970-01-04'");
  const gpu::Partition partition = Partition(0);
  const auto test = std::get<gpu::CodeTest>(partition.terms.at(0));
  EXPECT_EQ(test.high - test.low + 1, 86'400'000'000);
}

TEST_F(LoweringTest, KeysAreNumberedDenselyForTheWholeQuery) {
  const gpu::Program program =
      Lower("SELECT COUNT(*) FROM t GROUP BY DATE_TRUNC('month', d), s, huge, n");
  EXPECT_EQ(KeyValues(program, 0), 24);
  EXPECT_EQ(KeyValues(program, 1), 7);
  EXPECT_EQ(KeyValues(program, 2), 100);
  EXPECT_EQ(KeyValues(program, 3), 100);
  const auto lookup = [&](size_t partition, size_t key) {
    return Partition(partition).inputs[program.nodes[program.keys[key].value].input]->lookup;
  };
  EXPECT_EQ(lookup(0, 0), lookup(2, 0));
  EXPECT_EQ(lookup(2, 1)->values, (std::vector<int64_t>{2, 3, 4, 5, 6}));
  EXPECT_EQ(lookup(0, 3), nullptr);
}

TEST_F(LoweringTest, OnlyResultsThatADeviceHoldsRankGroups) {
  Lower("SELECT n, SUM(id), AVG(id), COUNT(*), MAX(s) FROM t GROUP BY n");
  const auto by = [&](size_t column) { return lowering_->TopGroupsBy({column, true}, 5); };
  EXPECT_FALSE(by(0));
  EXPECT_EQ(by(1).value().aggregate, 0);
  EXPECT_FALSE(by(2));
  EXPECT_EQ(by(3).value().aggregate, std::nullopt);
  EXPECT_EQ(by(4).value().aggregate, 1);
}

TEST_F(LoweringTest, ARefusalNamesItsCause) {
  EXPECT_EQ(WhyNot("SELECT n, MIN(s) FROM t WHERE s LIKE '%1' GROUP BY n"), "");
  EXPECT_EQ(WhyNot("SELECT text FROM t ORDER BY price DESC, id LIMIT 3"), "");
  EXPECT_EQ(WhyNot("SELECT COUNT(DISTINCT n) FROM t"), "COUNT(DISTINCT n) has no device form");
  EXPECT_EQ(WhyNot("SELECT MEDIAN(n) FROM t").substr(0, 7), "MEDIAN(");
  EXPECT_EQ(WhyNot("SELECT SUM(id % n) FROM t"),
            "id % n reads several columns, and has no device form");
  EXPECT_EQ(WhyNot("SELECT SUM(RANDOM()) FROM t"), "RANDOM() is volatile");
  EXPECT_EQ(WhyNot("SELECT 1 FROM t GROUP BY huge + n, huge - id"),
            "the keys of the groups need more than 64 bits");
  EXPECT_EQ(WhyNot("SELECT id FROM t ORDER BY n, huge * 4 LIMIT 1"),
            "huge * 4 could fail in a row that the device would skip");

  Lower("SELECT COUNT(*) FROM t GROUP BY text");
  EXPECT_EQ(std::get<Refusal>(lowering_->MakePartition(0)).reason,
            "text is stored as plain, without codes");
  Lower("SELECT SUM(ROUND(price)) FROM t");
  EXPECT_EQ(std::get<Refusal>(lowering_->MakePartition(0)).reason,
            "price has too many codes to look up");
}

}  // namespace
}  // namespace drumlin
