#include "layout/depth.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include "drumlin/error.h"

namespace drumlin {
namespace {

using Tuple = std::vector<Value>;
using Pairs = std::vector<std::pair<int64_t, int64_t>>;

struct Range {
  Tuple lo;
  Tuple hi;
};

KeyRanges ToColumns(const std::vector<Range>& list) {
  KeyRanges ranges;
  for (size_t part = 0; !list.empty() && part < list[0].lo.size(); ++part) {
    ranges.lo.emplace_back(list[0].lo[part].type());
    ranges.hi.emplace_back(list[0].lo[part].type());
    for (const Range& range : list) {
      ranges.lo[part].AppendValue(range.lo[part]);
      ranges.hi[part].AppendValue(range.hi[part]);
    }
  }
  return ranges;
}

KeyRanges Integers(const Pairs& pairs) {
  std::vector<Range> list;
  for (const auto& [lo, hi] : pairs) list.push_back({{Value::BigInt(lo)}, {Value::BigInt(hi)}});
  return ToColumns(list);
}

bool Less(const Tuple& a, const Tuple& b) {
  for (size_t i = 0; i < a.size(); ++i) {
    if (Compare(a[i], b[i]) != 0) return Compare(a[i], b[i]) < 0;
  }
  return false;
}

// The rule of docs/reference/clustering.md, word for word.
ClusteringDepth ByTheRule(const std::vector<Range>& ranges) {
  const auto is_wide = [](const Range& r) { return Less(r.lo, r.hi); };
  const auto holds = [](const Range& r, const Tuple& v) {
    return !Less(v, r.lo) && !Less(r.hi, v);
  };
  const auto inside = [](const Range& r, const Tuple& v) { return Less(r.lo, v) && Less(v, r.hi); };
  const auto meet = [](const Range& a, const Range& b) {
    return !Less(a.hi, b.lo) && !Less(b.hi, a.lo);
  };
  const auto count = [&](auto test) {
    return static_cast<uint64_t>(std::ranges::count_if(ranges, test));
  };
  const auto n = [&](const Tuple& v) {
    return count([&](const Range& r) { return is_wide(r) && holds(r, v); });
  };
  const auto s = [&](const Tuple& v) {
    return count([&](const Range& r) { return inside(r, v); });
  };

  ClusteringDepth result;
  for (uint64_t depth = 0; depth <= 16; ++depth) result.depth_histogram[depth] = 0;
  for (const Range& range : ranges) {
    uint64_t overlaps = is_wide(range) ? 0 : s(range.lo);
    uint64_t depth = overlaps + 1;
    for (const Range& other : ranges) {
      if (!is_wide(range)) break;
      if (holds(range, other.lo)) depth = std::max(depth, n(other.lo));
      if (is_wide(other)) {
        overlaps += &other != &range && meet(range, other) ? 1 : 0;
      } else if (inside(range, other.lo)) {
        ++overlaps;
        depth = std::max(depth, s(other.lo) + 1);
      }
    }
    result.constant_partitions += is_wide(range) ? 0 : 1;
    result.isolated_partitions += count([&](const Range& r) { return meet(r, range); }) == 1;
    result.average_overlaps += static_cast<double>(overlaps) / static_cast<double>(ranges.size());
    result.average_depth += static_cast<double>(depth) / static_cast<double>(ranges.size());
    for (const Tuple& end : {range.lo, range.hi}) {
      result.average_lookup_partitions +=
          static_cast<double>(count([&](const Range& r) { return holds(r, end); })) /
          static_cast<double>(2 * ranges.size());
    }
    ++result.depth_histogram[depth <= 16 ? depth : std::bit_ceil(depth)];
  }
  return result;
}

std::vector<Range> RandomRanges(std::mt19937& random) {
  const std::vector<std::vector<Value>> domains = {
      {Value::BigInt(INT64_MIN), Value::BigInt(-1), Value::BigInt(0), Value::BigInt(1),
       Value::BigInt(2), Value::BigInt(INT64_MAX), Value::Null(Type::BigInt())},
      {Value::Double(-INFINITY), Value::Double(-0.0), Value::Double(0.0), Value::Double(1.5),
       Value::Double(INFINITY), Value::Double(NAN), Value::Double(-NAN),
       Value::Null(Type::Double())},
      {Value::Varchar(""), Value::Varchar(std::string(1, '\0')), Value::Varchar("a"),
       Value::Varchar("a long shared start"), Value::Varchar("a long shared start, and more"),
       Value::Varchar("é"), Value::Null(Type::Varchar())},
      {Value::Null(Type::Varchar()), Value::Varchar("path/to/10"), Value::Varchar("path/to/1"),
       Value::Varchar("path/to/"), Value::Varchar("path/up")},
      {Value::Exact(Type::Decimal(38, 0), -(Int128{1} << 100)),
       Value::Exact(Type::Decimal(38, 0), 5),
       Value::Exact(Type::Decimal(38, 0), (Int128{1} << 64) + 5)}};
  std::vector<size_t> parts(1 + random() % 3);
  for (size_t& part : parts) part = random() % domains.size();
  std::vector<Tuple> points(60);
  for (Tuple& point : points) {
    for (const size_t part : parts) point.push_back(domains[part][random() % domains[part].size()]);
  }
  std::ranges::sort(points, Less);
  const size_t widest = size_t{1} << (random() % 7);
  std::vector<Range> ranges(1 + random() % 40);
  for (Range& range : ranges) {
    const size_t lo = random() % points.size();
    range = {points[lo], points[std::min(points.size() - 1, lo + random() % widest)]};
  }
  return ranges;
}

TEST(Depth, GivesTheDocumentedExamples) {
  struct Example {
    Pairs ranges;
    uint64_t constant;
    double overlaps;
    double depth;
    uint64_t isolated;
    double lookup;
  };
  for (const Example& example :
       std::vector<Example>{{{{0, 1}, {1, 2}, {4, 4}}, 1, 0.6667, 1.6667, 1, 1.3333},
                            {{{2, 4}, {3, 6}, {5, 5}}, 1, 1.3333, 2, 0, 1.6667},
                            {{{1, 2}, {2, 2}, {2, 2}, {2, 3}}, 2, 0.5, 1.5, 0, 3.25},
                            {{{1, 10}, {2, 3}, {4, 5}, {6, 7}}, 0, 1.5, 2, 0, 1.75},
                            {Pairs(539, {1, 9}), 0, 538, 539, 0, 539},
                            {{}, 0, 0, 0, 0, 0}}) {
    const ClusteringDepth depth = MeasureDepth(Integers(example.ranges));
    EXPECT_EQ(depth.partitions, example.ranges.size());
    EXPECT_EQ(depth.constant_partitions, example.constant);
    EXPECT_EQ(depth.average_overlaps, example.overlaps);
    EXPECT_EQ(depth.average_depth, example.depth);
    EXPECT_EQ(depth.isolated_partitions, example.isolated);
    EXPECT_EQ(depth.average_lookup_partitions, example.lookup);
  }
}

TEST(Depth, RoundsGreatDepthsUpToAPowerOfTwo) {
  EXPECT_EQ(MeasureDepth({}).depth_histogram.size(), 17);
  for (const auto& [depth, bucket] : Pairs{{16, 16}, {17, 32}, {32, 32}, {33, 64}, {539, 1024}}) {
    const auto histogram = MeasureDepth(Integers(Pairs(depth, {1, 9}))).depth_histogram;
    EXPECT_EQ(histogram.at(bucket), depth);
    EXPECT_EQ(histogram.size(), depth == 16 ? 17 : 18);
  }
}

TEST(Depth, FollowsTheRuleOnRandomTuples) {
  for (unsigned seed = 0; seed < 600; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const std::vector<Range> ranges = RandomRanges(random);
    const ClusteringDepth expected = ByTheRule(ranges);
    const ClusteringDepth found = MeasureDepth(ToColumns(ranges));
    ASSERT_EQ(found.constant_partitions, expected.constant_partitions);
    ASSERT_EQ(found.isolated_partitions, expected.isolated_partitions);
    ASSERT_EQ(found.depth_histogram, expected.depth_histogram);
    ASSERT_NEAR(found.average_overlaps, expected.average_overlaps, 0.000051);
    ASSERT_NEAR(found.average_depth, expected.average_depth, 0.000051);
    ASSERT_NEAR(found.average_lookup_partitions, expected.average_lookup_partitions, 0.000051);
  }
}

TEST(Depth, CountsOverlapsPast32Bits) {
  EXPECT_EQ(MeasureDepth(Integers(Pairs(100'000, {1, 9}))).average_overlaps, 99'999);
}

TEST(Depth, NumbersTheDistinctEnds) {
  EXPECT_EQ(NumberRangeEnds(Integers({{7, 9}, {-1, 7}})), (std::vector<uint32_t>{1, 2, 0, 1}));
  EXPECT_TRUE(NumberRangeEnds({}).empty());
}

TEST(Depth, RefusesARangeThatEndsBeforeItBegins) {
  EXPECT_THROW(MeasureDepth(Integers({{2, 1}})), Error);
}

TEST(DrawnRanges, OfASortedTableAreStairsHoweverSkewedItIs) {
  const auto drawn = DrawRanges(Integers({{10, 1'000'000}, {1, 1}, {2, 9}, {0, 1}}), 10);
  ASSERT_EQ(drawn.size(), 4);
  EXPECT_EQ(drawn[3].lo, "10");
  EXPECT_EQ(drawn[3].hi, "1000000");
  for (size_t i = 1; i < 4; ++i) {
    EXPECT_EQ(drawn[i].begin, 0.25 * static_cast<double>(i));
    EXPECT_EQ(drawn[i].end, 0.25 * static_cast<double>(i + 1));
  }
}

TEST(DrawnRanges, OfAShuffledTableSpanThePicture) {
  Pairs pairs;
  for (int64_t i = 0; i < 50; ++i) pairs.emplace_back(i, 10'000 - 49 + i);
  for (const DrawnRange& range : DrawRanges(Integers(pairs), 50)) {
    EXPECT_GT(range.end - range.begin, 0.99);
  }
}

TEST(DrawnRanges, AreChosenEvenlyWhateverPeriodThePartitionsHave) {
  Pairs pairs;
  for (int64_t i = 0; i < 32'000; ++i) pairs.emplace_back(i % 10, i % 10);
  const auto drawn = DrawRanges(Integers(pairs), 10);
  ASSERT_EQ(drawn.size(), 10);
  for (size_t i = 0; i < 10; ++i) EXPECT_EQ(drawn[i].lo, std::to_string(i));
  EXPECT_TRUE(DrawRanges(Integers(pairs), 0).empty());
}

TEST(DrawnRanges, KeepTheirOrderAndStayInThePicture) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    double begin = 0;
    for (const DrawnRange& range : DrawRanges(ToColumns(RandomRanges(random)), 20)) {
      ASSERT_LE(begin, range.begin) << seed;
      ASSERT_LT(range.begin, range.end) << seed;
      ASSERT_LE(range.end, 1) << seed;
      begin = range.begin;
    }
  }
}

TEST(DrawnRanges, OfTwoLayoutsShareTheScaleOfASample) {
  const KeyRanges sample = Integers({{900, 900}, {1, 1}, {1, 1}, {5, 5}});
  const auto before = DrawRanges(Integers({{1, 900}, {1, 5}}), 10, sample.lo);
  const auto after = DrawRanges(Integers({{1, 1}, {5, 900}}), 10, sample.lo);
  EXPECT_EQ(std::pair(before[0].begin, before[0].end), std::pair(0.0, 0.75));
  EXPECT_EQ(std::pair(before[1].begin, before[1].end), std::pair(0.0, 1.0));
  EXPECT_EQ(std::pair(after[0].begin, after[0].end), std::pair(0.0, 0.5));
  EXPECT_EQ(std::pair(after[1].begin, after[1].end), std::pair(0.5, 1.0));
}

TEST(DrawnRanges, ShowMidnightAsADate) {
  KeyRanges ranges;
  ranges.lo.push_back(Column::Repeat(Value::Exact(Type::Timestamp(), 0), 1));
  ranges.hi.push_back(Column::Repeat(Value::Exact(Type::Timestamp(), 500'000), 1));
  const auto drawn = DrawRanges(ranges, 1);
  EXPECT_EQ(drawn[0].lo, "1970-01-01");
  EXPECT_EQ(drawn[0].hi, "1970-01-01 00:00:00.5");
}

TEST(DrawnRanges, ShowTuplesAndCutStringsAsValidText) {
  const auto drawn = DrawRanges(ToColumns({{{Value::BigInt(1), Value::Varchar("caf\xC3")},
                                            {Value::BigInt(2), Value::Null(Type::Varchar())}}}),
                                1);
  EXPECT_EQ(drawn[0].lo, "(1, caf...)");
  EXPECT_EQ(drawn[0].hi, "(2, NULL)");
}

}  // namespace
}  // namespace drumlin
