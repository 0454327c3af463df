// Every kernel on every target that the machine can run, against a plain scalar answer.
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "core/buffer.h"
#include "core/decimal.h"
#include "kernels/simd/arithmetic.h"
#include "kernels/simd/packing.h"
#include "kernels/simd/reduction.h"
#include "kernels/simd/search.h"
#include "kernels/simd/selection.h"
#include "kernels/simd_target.h"

namespace drumlin {
namespace {

constexpr size_t kRowCounts[] = {1, 63, 64, 65, 1000, kBlockRows};

class Simd : public testing::Test {
 protected:
  static void OnEachTarget(const std::function<void()>& body) {
    ForEachSimdTarget([&] {
      SCOPED_TRACE(SimdTargetName());
      body();
    });
  }

  uint64_t Next() { return random_(); }

  // A block of values of `bits` bits, signed if T is.
  template <typename T>
  std::vector<T> Values(int bits) {
    std::vector<T> values(kBlockRows);
    for (T& value : values) value = static_cast<T>(Next()) >> (8 * sizeof(T) - bits);
    return values;
  }

  std::vector<double> EdgeDoubles() {
    const double edges[] = {0.0, -0.0, 1.5, -1.5, NAN, -NAN, INFINITY, -INFINITY, 1e-320};
    std::vector<double> values(kBlockRows);
    for (double& value : values) value = edges[Next() % std::size(edges)];
    return values;
  }

  // Never empty, and of any density.
  Mask SomeRows(size_t rows) {
    const uint64_t density = Next() % 110;
    Mask mask{};
    for (size_t row = 0; row < rows; ++row) {
      if (Next() % 100 < density) mask.Set(row);
    }
    mask.Set(Next() % rows);
    return mask;
  }

  // Runs `keep` on a random mask, and expects it to keep exactly the rows that pass `test`.
  void ExpectKeeps(size_t rows, const std::function<void(Mask&)>& keep,
                   const std::function<bool(size_t)>& test) {
    Mask mask = SomeRows(rows);
    Mask expected{};
    mask.ForEach([&](size_t row) {
      if (test(row)) expected.Set(row);
    });
    keep(mask);
    EXPECT_EQ(mask.words, expected.words);
  }

  template <typename T>
  void CheckComparisons(Lane lane, const std::vector<T>& a, const std::vector<T>& b) {
    for (int number = 0; number <= static_cast<int>(CompareOp::kGreaterEqual); ++number) {
      const auto op = static_cast<CompareOp>(number);
      for (const size_t rows : kRowCounts) {
        ExpectKeeps(
            rows, [&](Mask& mask) { KeepComparing(op, lane, a.data(), b.data(), rows, mask); },
            [&](size_t row) { return Satisfies(op, Compare(a[row], b[row])); });
      }
    }
  }

  template <typename T>
  void CheckMoves(size_t rows) {
    const std::vector<T> in = Values<T>(8 * sizeof(T));
    const Mask mask = SomeRows(rows);
    std::vector<T> copied(kBlockRows, 7);
    std::vector<T> expected_copy = copied;
    std::vector<T> expected_compact;
    mask.ForEach([&](size_t row) { expected_compact.push_back(expected_copy[row] = in[row]); });
    CopyRows(mask, in.data(), sizeof(T), rows, copied.data());
    EXPECT_TRUE(copied == expected_copy);
    std::vector<T> compacted = in;
    Compact(mask, compacted.data(), sizeof(T), rows, compacted.data());
    compacted.resize(expected_compact.size());
    EXPECT_TRUE(compacted == expected_compact);

    for (const uint32_t last : {0, 3, 15, 16, 900}) {
      const std::vector<uint32_t> codes = Values<uint32_t>(std::bit_width(last) + 1);
      LookUp(codes.data(), in.data(), sizeof(T), last, rows, copied.data());
      for (size_t i = 0; i < rows; ++i) ASSERT_TRUE(copied[i] == in[std::min(codes[i], last)]);
    }
  }

  template <typename T>
  void CheckArithmetic(Lane lane, const std::vector<T>& a, const std::vector<T>& b) {
    std::vector<T> out(kBlockRows);
    const auto check = [&](ArithmeticOp op, auto expected) {
      Calculate(op, lane, a.data(), b.data(), kBlockRows, out.data());
      for (size_t i = 0; i < kBlockRows; ++i) {
        // An error in SQL, which the caller raises first. Highway's emulated target gives 0.
        if (op == ArithmeticOp::kDivide && b[i] == 0) continue;
        ASSERT_EQ(Compare(out[i], expected(a[i], b[i])), 0);
      }
    };
    check(ArithmeticOp::kAdd, std::plus<T>());
    check(ArithmeticOp::kSubtract, std::minus<T>());
    check(ArithmeticOp::kMultiply, std::multiplies<T>());
    if (lane == Lane::kDouble) check(ArithmeticOp::kDivide, std::divides<T>());
  }

  template <typename From, typename To>
  void CheckAddScaled(Lane lane) {
    const std::vector<From> in = Values<From>(8 * sizeof(From));
    const std::vector<To> sum = Values<To>(30);
    std::vector<To> out(kBlockRows);
    for (const To factor : {1, 12345}) {
      for (const To* addend : {sum.data(), static_cast<const To*>(nullptr)}) {
        AddScaled(addend, {.data = in.data(), .lane = lane}, -9, factor, kBlockRows, out.data());
        for (size_t i = 0; i < kBlockRows; ++i) {
          ASSERT_EQ(out[i], (addend ? sum[i] : 0) + (static_cast<To>(in[i]) + 9) * factor);
        }
      }
    }
    std::vector<double> doubles(kBlockRows);
    for (const double divisor : {1.0, 100.0}) {
      DivideAsDouble({.data = in.data(), .lane = lane}, divisor, kBlockRows, doubles.data());
      for (size_t i = 0; i < kBlockRows; ++i) {
        ASSERT_EQ(doubles[i], static_cast<double>(in[i]) / divisor);
      }
    }
  }

  template <typename T>
  void CheckReductions(Lane lane, const std::vector<T>& values, const Mask& mask, size_t rows) {
    Int128 sum = 0;
    int64_t min = INT64_MAX;
    int64_t max = INT64_MIN;
    mask.ForEach([&](size_t row) {
      sum += values[row];
      min = std::min<int64_t>(min, values[row]);
      max = std::max<int64_t>(max, values[row]);
    });
    const Vector vector{values.data(), nullptr, lane, min, max};
    EXPECT_TRUE(SumIntegers(vector, mask, rows) == sum);
    EXPECT_EQ(FindExtreme(vector, false, mask, rows), min);
    EXPECT_EQ(FindExtreme(vector, true, mask, rows), max);
  }

  template <typename T>
  void CheckIntegerReductions(Lane lane) {
    for (int bits = 1; bits <= std::numeric_limits<T>::digits + 1; ++bits) {
      const size_t rows = kRowCounts[bits % std::size(kRowCounts)];
      CheckReductions(lane, Values<T>(bits), SomeRows(rows), rows);
      // The sums that come nearest to a carry.
      const auto least = static_cast<T>(-(Int128{1} << (bits - 1)));
      CheckReductions(lane, std::vector<T>(kBlockRows, least), kAllRows, kBlockRows);
      CheckReductions(lane, std::vector<T>(kBlockRows, ~least), kAllRows, kBlockRows);
    }
  }

 private:
  std::mt19937_64 random_{1};
};

TEST_F(Simd, PacksEachWidthInTheStoredLayout) {
  OnEachTarget([&] {
    for (int width = 1; width <= 32; ++width) {
      const std::vector<uint32_t> values = Values<uint32_t>(width);
      std::vector<uint32_t> expected(PackedWords(width));
      for (size_t row = 0; row < kBlockRows; ++row) {
        for (int bit = 0; bit < width; ++bit) {
          const size_t place = row / 32 * width + bit;
          expected[place / 32 * 32 + row % 32] |= (values[row] >> bit & 1) << place % 32;
        }
      }
      std::vector<uint32_t> packed(PackedWords(width));
      PackBlock(values.data(), width, packed.data());
      ASSERT_EQ(packed, expected) << width;

      std::vector<uint32_t> out(kBlockRows);
      for (const uint32_t step : {1, 100}) {
        UnpackBlock(packed.data(), width, 5, step, out.data());
        for (size_t row = 0; row < kBlockRows; ++row) {
          ASSERT_EQ(out[row], 5 + step * values[row]) << width;
          ASSERT_EQ(UnpackOne(packed.data(), width, row), values[row]) << width;
        }
      }
    }
  });
}

TEST_F(Simd, FiltersPackedValues) {
  OnEachTarget([&] {
    for (int width = 1; width <= 32; ++width) {
      const std::vector<uint32_t> values = Values<uint32_t>(width);
      std::vector<uint32_t> packed(PackedWords(width));
      PackBlock(values.data(), width, packed.data());
      for (size_t trial = 0; trial < 6; ++trial) {
        const uint32_t low = values[trial];
        const uint32_t span = trial == 0 ? 0 : values[trial + 10] - low;
        ExpectKeeps(
            kBlockRows,
            [&](Mask& mask) { KeepPackedInRange(packed.data(), width, low, span, mask); },
            [&](size_t row) {
              return (values[row] - low) << (32 - width) <= span << (32 - width);
            });
        if (width > 5) continue;
        const auto set = static_cast<uint32_t>(Next());
        ExpectKeeps(
            kBlockRows, [&](Mask& mask) { KeepPackedInSet(packed.data(), width, set, mask); },
            [&](size_t row) { return (set >> values[row] & 1) != 0; });
      }
    }
  });
}

TEST_F(Simd, Compares) {
  OnEachTarget([&] {
    CheckComparisons(Lane::kInt32, Values<int32_t>(3), Values<int32_t>(3));
    CheckComparisons(Lane::kInt64, Values<int64_t>(3), Values<int64_t>(3));
    CheckComparisons(Lane::kInt64, Values<int64_t>(64), Values<int64_t>(64));
    CheckComparisons(Lane::kDouble, EdgeDoubles(), EdgeDoubles());
  });
}

TEST_F(Simd, FiltersByRangeAndByBitmap) {
  OnEachTarget([&] {
    for (const size_t rows : kRowCounts) {
      const auto narrow = Values<uint32_t>(32);
      const auto wide = Values<uint64_t>(64);
      const auto codes = Values<uint32_t>(10);
      ExpectKeeps(
          rows, [&](Mask& mask) { KeepInRange(narrow.data(), narrow[0], narrow[1], rows, mask); },
          [&](size_t row) { return narrow[row] - narrow[0] <= narrow[1]; });
      ExpectKeeps(
          rows, [&](Mask& mask) { KeepInRange(wide.data(), wide[0], wide[1], rows, mask); },
          [&](size_t row) { return wide[row] - wide[0] <= wide[1]; });
      ExpectKeeps(
          rows, [&](Mask& mask) { KeepInBitmap(codes.data(), narrow.data(), 700, rows, mask); },
          [&](size_t row) {
            const uint32_t code = std::min(codes[row], 700U);
            return (narrow[code / 32] >> code % 32 & 1) != 0;
          });
    }
  });
}

TEST_F(Simd, ListsAndMovesRows) {
  OnEachTarget([&] {
    for (const size_t rows : kRowCounts) {
      const Mask mask = SomeRows(rows);
      std::vector<uint16_t> expected;
      mask.ForEach([&](size_t row) { expected.push_back(row); });
      std::vector<uint16_t> listed(kBlockRows + kListSlack);
      listed.resize(ListRows(mask, listed.data()));
      EXPECT_EQ(listed, expected);
      EXPECT_EQ(CountRows(mask), expected.size());
      CheckMoves<uint32_t>(rows);
      CheckMoves<uint64_t>(rows);
      CheckMoves<UInt128>(rows);
    }
  });
}

TEST_F(Simd, ListsFillsAndCompactsBitsAtEveryDensity) {
  OnEachTarget([&] {
    for (const size_t draws : {0, 1, 5, 30, 45, 300, 20'000}) {
      Mask mask{};
      for (size_t i = 0; i < draws; ++i) mask.Set(Next() % kBlockRows);
      const Mask bits = SomeRows(kBlockRows);
      std::vector<uint32_t> expected;
      Mask expected_bits = kAllRows;
      mask.ForEach([&](size_t row) {
        if (!bits.Test(row)) expected_bits.Reset(expected.size());
        expected.push_back(70'000 + row);
      });
      std::vector<uint32_t> listed(kBlockRows + kListSlack);
      listed.resize(ListRows(mask, 70'000, listed.data()));
      EXPECT_EQ(listed, expected);
      Mask compacted{};
      CompactBits(mask, bits, compacted);
      EXPECT_EQ(compacted.words, expected_bits.words);

      std::vector<uint32_t> narrow(kBlockRows, 1);
      std::vector<uint64_t> wide(kBlockRows, 1);
      FillOthers(mask, uint32_t{9}, kBlockRows, narrow.data());
      FillOthers(mask, uint64_t{9}, kBlockRows, wide.data());
      for (size_t row = 0; row < kBlockRows; ++row) {
        ASSERT_EQ(narrow[row], mask.Test(row) ? 1 : 9);
        ASSERT_EQ(wide[row], narrow[row]);
      }
    }
  });
}

TEST_F(Simd, FindsQuotientsOnBothSidesOfEveryMultiple) {
  OnEachTarget([&] {
    for (int bits = 1; bits < 50; ++bits) {
      const auto divisor = static_cast<int64_t>(Next() >> (64 - bits) | 1U << (bits % 2));
      const auto origin = static_cast<int64_t>(Next()) / 2;
      const int64_t most = std::min<int64_t>(kQuotientLimit / divisor, INT32_MAX) - 1;
      std::vector<int64_t> values(kBlockRows);
      for (size_t i = 0; i < kBlockRows; ++i) {
        const int64_t quotient = i < 2 ? most : static_cast<int64_t>(Next() % (most + 1));
        values[i] = origin + quotient * divisor + (i % 2 == 0 ? 0 : divisor - 1);
      }
      std::vector<uint32_t> out(kBlockRows);
      Quotients({.data = values.data()}, origin, divisor, kBlockRows, out.data());
      for (size_t i = 0; i < kBlockRows; ++i) ASSERT_EQ(out[i], (values[i] - origin) / divisor);
    }
  });
}

TEST_F(Simd, DividesByEveryPowerOfTenToTheNearestDouble) {
  OnEachTarget([&] {
    for (int exponent = 0; exponent <= 22; ++exponent) {
      const auto divisor = static_cast<double>(kPowersOfTen[exponent]);
      for (const int bits : {4, 11, 20, 32}) {
        const auto values = Values<int32_t>(bits);
        std::vector<double> out(kBlockRows);
        DivideAsDouble({.data = values.data(), .lane = Lane::kInt32}, divisor, kBlockRows,
                       out.data());
        for (size_t i = 0; i < kBlockRows; ++i) {
          ASSERT_EQ(std::bit_cast<uint64_t>(out[i]), std::bit_cast<uint64_t>(values[i] / divisor));
        }
      }
    }
  });
}

TEST_F(Simd, FindsOffsetsOfSlotsAndCountsAndSumsThere) {
  OnEachTarget([&] {
    for (const size_t rows : kRowCounts) {
      std::vector<int32_t> keys = Values<int32_t>(3);
      std::fill(keys.begin() + static_cast<ptrdiff_t>(rows), keys.end(), 99);
      std::vector<uint32_t> offsets(kBlockRows);
      ASSERT_TRUE(SlotOffsets(keys.data(), -4, 8, 2, 4, rows, offsets.data()));
      const auto values = Values<int32_t>(32);
      std::vector<uint64_t> pairs(size_t{4} * 8 * 2);
      CountAndSumEach({.data = values.data(), .lane = Lane::kInt32}, offsets.data(), rows,
                      pairs.data());
      // Which copy a row takes is left open.
      std::array<uint64_t, 16> totals{};
      for (size_t i = 0; i < pairs.size(); ++i) totals[i % totals.size()] += pairs[i];
      std::array<uint64_t, 16> expected{};
      for (size_t row = 0; row < rows; ++row) {
        const size_t slot = keys[row] + 4;
        ++expected[2 * slot];
        expected[2 * slot + 1] += values[row];
      }
      EXPECT_EQ(totals, expected);
      for (const int32_t outside : {-5, 4}) {
        keys[rows - 1] = outside;
        EXPECT_FALSE(SlotOffsets(keys.data(), -4, 8, 2, 4, rows, offsets.data()));
      }
    }
  });
}

TEST_F(Simd, Calculates) {
  OnEachTarget([&] {
    CheckArithmetic(Lane::kInt32, Values<uint32_t>(32), Values<uint32_t>(32));
    CheckArithmetic(Lane::kInt64, Values<uint64_t>(64), Values<uint64_t>(64));
    CheckArithmetic(Lane::kDouble, EdgeDoubles(), EdgeDoubles());
    CheckAddScaled<int32_t, uint32_t>(Lane::kInt32);
    CheckAddScaled<int32_t, uint64_t>(Lane::kInt32);
    CheckAddScaled<int64_t, uint32_t>(Lane::kInt64);
    CheckAddScaled<int64_t, uint64_t>(Lane::kInt64);

    const auto a = Values<int32_t>(32);
    const auto b = Values<int32_t>(32);
    std::vector<int64_t> products(kBlockRows);
    MultiplyWidening(a.data(), b.data(), kBlockRows, products.data());
    for (size_t i = 0; i < kBlockRows; ++i) ASSERT_EQ(products[i], int64_t{a[i]} * b[i]);

    const auto low = Values<uint32_t>(32);
    const auto high = Values<uint32_t>(32);
    std::vector<uint64_t> joined(kBlockRows);
    JoinPlanes(low.data(), high.data(), 3, 7, kBlockRows, joined.data());
    for (size_t i = 0; i < kBlockRows; ++i) {
      ASSERT_EQ(joined[i], 3 + 7 * (uint64_t{high[i]} << 32 | low[i]));
    }
    JoinPlanes(low.data(), nullptr, 3, 1, kBlockRows, joined.data());
    for (size_t i = 0; i < kBlockRows; ++i) ASSERT_EQ(joined[i], uint64_t{3} + low[i]);
  });
}

TEST_F(Simd, Reduces) {
  OnEachTarget([&] {
    CheckIntegerReductions<int32_t>(Lane::kInt32);
    CheckIntegerReductions<int64_t>(Lane::kInt64);
    for (const size_t rows : kRowCounts) {
      const Mask mask = SomeRows(rows);
      std::vector<double> values = EdgeDoubles();
      int64_t min = INT64_MAX;
      int64_t max = INT64_MIN;
      mask.ForEach([&](size_t row) {
        min = std::min(min, OrderedBits(values[row]));
        max = std::max(max, OrderedBits(values[row]));
      });
      const Vector vector{.data = values.data(), .lane = Lane::kDouble};
      EXPECT_EQ(FindExtreme(vector, false, mask, rows), min);
      EXPECT_EQ(FindExtreme(vector, true, mask, rows), max);
      // Quarters add exactly in any order. The NaNs of other rows must not leak in.
      double sum = 0;
      mask.ForEach([&](size_t row) { sum += values[row] = static_cast<double>(Next() % 999) / 4; });
      EXPECT_EQ(SumDoubles(values.data(), mask, rows), sum);
      double squares = 0;
      mask.ForEach([&](size_t row) { squares += (values[row] - 2) * (values[row] - 2); });
      const Deviations deviations = SumDeviations(values.data(), 2, mask, rows);
      EXPECT_EQ(deviations.sum, sum - 2 * static_cast<double>(CountRows(mask)));
      EXPECT_EQ(deviations.sum_of_squares, squares);
    }
  });
}

bool IsLike(std::string_view text, std::span<const std::string> pieces) {
  if (!text.starts_with(pieces[0])) return false;
  text.remove_prefix(pieces[0].size());
  if (pieces.size() == 1) return text.empty();
  for (size_t skipped = 0; skipped <= text.size(); ++skipped) {
    if (IsLike(text.substr(skipped), pieces.subspan(1))) return true;
  }
  return false;
}

TEST_F(Simd, FindsPatternsWithinRowsAndNeverAcrossThem) {
  const auto text_of = [&](size_t longest) {
    std::string text(Next() % (longest + 1), 'a');
    for (char& letter : text) letter = "ab\xE9"[Next() % 3];
    return text;
  };
  OnEachTarget([&] {
    for (size_t trial = 0; trial < 60; ++trial) {
      const size_t rows = kRowCounts[trial % std::size(kRowCounts)];
      std::vector<std::string> strings;
      std::vector<uint32_t> offsets{0};
      Buffer bytes(1);
      bytes.Resize(0);
      for (size_t row = 0; row < rows; ++row) {
        strings.push_back(text_of(row % 50 == 7 ? 100 : 9));
        bytes.Append(strings.back().data(), strings.back().size());
        offsets.push_back(bytes.size());
      }
      std::vector<std::string> pieces(2 + Next() % 3);
      for (std::string& piece : pieces) piece = text_of(Next() % 6);
      const TextBlock text{bytes.As<char>(), offsets.data(), rows};
      ExpectKeeps(
          rows, [&](Mask& mask) { KeepMatching(text, pieces, mask); },
          [&](size_t row) { return IsLike(strings[row], pieces); });

      // The same rows, over all byte values.
      for (uint8_t& byte : std::span(bytes.data(), bytes.size())) byte = Next();
      std::string wanted(1 + trial % 9, '\0');
      ByteSet set;
      for (char& byte : wanted) set.Add(byte = static_cast<char>(Next()));
      std::vector<uint64_t> marks(bytes.size() / 64 + 2);
      ExpectKeeps(
          rows, [&](Mask& mask) { KeepHolding(text, set, marks.data(), mask); },
          [&](size_t row) {
            const std::string_view own(text.bytes + offsets[row], strings[row].size());
            return own.find_first_of(wanted) != std::string_view::npos;
          });
    }
  });
}

}  // namespace
}  // namespace drumlin
