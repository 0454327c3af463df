#include "cuda/check/oracle.h"

#include <gmock/gmock.h>

#include "cuda/check/program_builder.h"

namespace drumlin::gpu::check {
namespace {

using testing::HasSubstr;

ColumnSpec Listed(Scheme scheme, const std::vector<Datum>& values) {
  return {scheme, [values](uint64_t row) { return values[row]; }};
}

class OracleTest : public testing::Test {
 protected:
  std::string Judge(const Result& result, const std::optional<TopGroups>& only = {}) {
    Oracle oracle(build.program());
    oracle.Add(table[0]);
    return oracle.FindError(result, only).value_or("right");
  }

  Table table = {MakePiece(
      9, 0, 4,
      {Listed({}, {Integer(5), Integer(6), kNullDatum, Integer(5)}),
       Listed({}, {Integer(10), kNullDatum, Integer(30), Integer(30)}),
       Listed({Encoding::kPlain, StoredAs::kDouble}, {Real(1), Real(0), Real(2), Real(3)})})};
  ProgramBuilder build{table};
};

TEST_F(OracleTest, FindsEachKindOfWrongGroup) {
  build.GroupBy(build.Input(0));
  build.Reduce(Reduction::kSum, build.Input(1));
  build.Reduce(Reduction::kSum, build.Input(2));
  const Result right{
      .groups = {{0, 1, 2},
                 {2, 1, 1},
                 {{.counts = {2, 0, 1}, .integers = {40, 77, 30}}, {.doubles = {4, 0, 2}}}},
      .rows_kept = 4};
  const auto with = [&](const std::function<void(Groups&)>& change) {
    Result result = right;
    change(result.groups);
    return Judge(result);
  };
  EXPECT_EQ(Judge(right), "right");
  EXPECT_EQ(with([](Groups& g) { g.aggregates[0].integers[0] += Int128{1} << 64; }),
            "in group 0, aggregate 0 is 18446744073709551656, not 40");
  EXPECT_EQ(with([](Groups& g) { g.aggregates[1].doubles[0] += 0x1p-50; }), "right");
  EXPECT_THAT(with([](Groups& g) { g.aggregates[1].doubles[0] += 0x1p-49; }), HasSubstr("not 4"));
  EXPECT_THAT(with([](Groups& g) { g.aggregates[0].counts.clear(); }),
              HasSubstr("count is 1, not 0"));
  EXPECT_THAT(with([](Groups& g) { g.rows[2] = 2; }), HasSubstr("rows in group 2"));
  EXPECT_THAT(with([](Groups& g) { g.keys[2] = 1; }), HasSubstr("twice"));
  EXPECT_THAT(with([](Groups& g) { g.keys[2] = 3; }), HasSubstr("has no row"));

  const Result first{.groups = {{0}, {2}, {{.integers = {40}}, {.doubles = {4}}}}, .rows_kept = 4};
  EXPECT_THAT(Judge(first), HasSubstr("is missing"));
  EXPECT_EQ(Judge(first, TopGroups{0, {1, true, false}}), "right");
  EXPECT_EQ(Judge(first, TopGroups{0, {1, true, true}}), "group 1 is missing");
}

TEST_F(OracleTest, WantsEveryRowThatTies) {
  build.program().top_rows = {build.Input(1), {.count = 1, .descending = true}};
  EXPECT_EQ(Judge({.top_rows = {{9, 3}, {9, 2}}, .rows_kept = 4}), "right");
  EXPECT_EQ(Judge({.top_rows = {{9, 3}}, .rows_kept = 4}), "row 2 of partition 9 is missing");
  EXPECT_THAT(Judge({.top_rows = {{9, 4}}, .rows_kept = 4}), HasSubstr("is not one"));
  EXPECT_THAT(Judge({.top_rows = {{9, 3}, {9, 2}}, .rows_kept = 3}), HasSubstr("rows kept"));
}

TEST_F(OracleTest, WantsAFault) {
  build.Reduce(Reduction::kMax, build.Apply(Op::kDivide, {build.RealConstant(1), build.Input(2)}));
  EXPECT_THAT(Judge({}), HasSubstr("no fault was raised"));
}

}  // namespace
}  // namespace drumlin::gpu::check
