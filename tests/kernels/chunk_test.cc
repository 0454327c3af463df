#include "kernels/chunk.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "core/zone_map.h"
#include "kernels/block_search.h"
#include "kernels/chunk_encoder.h"
#include "kernels/codecs/code_stream.h"
#include "kernels/distinct_sketch.h"
#include "kernels/hash.h"
#include "kernels/simd_target.h"

namespace drumlin {
namespace {

using Random = std::mt19937_64;

struct Shape {
  const char* name;
  Type type;
  Encoding expected;  // For many rows.
  std::function<Value(Type type, size_t row, Random& random)> value;
};

std::string Sentence(Random& random) {
  const char* words[] = {"ice ", "moraine ", "gravel ", "Öland ", "ridge ", "of ", "till, ", "雪"};
  std::string text;
  for (uint64_t count = random() % 12; count > 0; --count) text += words[random() % 8];
  return text;
}

std::vector<Shape> Shapes() {
  using enum Encoding;
  const auto exact = [](auto make) {
    return [make](Type type, size_t row, Random& r) { return Value::Exact(type, make(row, r)); };
  };
  const auto floating = [](auto make) {
    return [make](Type type, size_t, Random& r) { return Value::Floating(type, make(r)); };
  };
  const auto string = [](auto make) {
    return [make](Type type, size_t, Random& r) { return Value::String(type, make(r)); };
  };
  const auto bytes = [](Random& r) {
    std::string text(r() % 90, '\0');
    for (char& byte : text) byte = static_cast<char>(r());
    return text;
  };
  const Type wide = Type::Decimal(38, 2);
  return {
      {"same", Type::Date(), kConstant, exact([](size_t, Random&) { return -5; })},
      {"stepped", Type::BigInt(), kFrameOfReference,
       exact([](size_t, Random& r) { return Int128{r() % 50} * 600 - 7000; })},
      {"two planes", Type::BigInt(), kFrameOfReference,
       exact([](size_t, Random& r) { return static_cast<int64_t>(r()) >> 20; })},
      {"rising", Type::BigInt(), kFrameOfReference,
       exact([](size_t row, Random& r) { return Int128{row} * 3'000'000 + r() % 9; })},
      {"runs", Type::BigInt(), kRunLength,
       exact([](size_t row, Random&) { return MixBits(row / 300) >> 50; })},
      {"sparse", Type::BigInt(), kDictionary,
       exact([](size_t, Random& r) { return static_cast<int64_t>(MixBits(r() % 70)); })},
      {"noise", Type::BigInt(), kFrameOfReference,
       exact([](size_t, Random& r) { return static_cast<int64_t>(r()); })},
      {"far but near", wide, kFrameOfReference,
       exact([](size_t, Random& r) { return kPowersOfTen[37] + r() % 1000; })},
      {"wide", wide, kPlain,
       exact([](size_t, Random& r) { return static_cast<int64_t>(r()) * Int128{r() >> 2}; })},
      {"prices", Type::Double(), kScaledDouble,
       floating([](Random& r) { return static_cast<double>(r() % 100'000) / 100 - 300; })},
      {"prices and NaN", Type::Double(), kScaledDouble, floating([](Random& r) {
         const double odd[] = {NAN, -0.0, INFINITY, 1.0 / 3};
         return r() % 30 == 0 ? odd[r() % 4] : static_cast<double>(r() % 100'000) / 100;
       })},
      {"floats", Type::Float(), kScaledDouble, floating([](Random& r) {
         return static_cast<float>(static_cast<double>(r() % 9000) / 10);
       })},
      {"zeros", Type::Double(), kDictionary,
       floating([](Random& r) { return r() % 2 == 0 ? 0.0 : -0.0; })},
      {"any double", Type::Double(), kPlain,
       floating([](Random& r) { return std::bit_cast<double>(r()); })},
      {"labels", Type::Varchar(), kDictionary,
       string([](Random& r) { return std::string(r() % 40, 'x'); })},
      {"prose", Type::Varchar(), kSymbolTable, string(Sentence)},
      {"bytes", Type::Binary(), kPlain, string(bytes)},
  };
}

Column Generate(const Shape& shape, size_t rows, uint64_t null_percent, Random& random) {
  Column column(shape.type);
  for (size_t row = 0; row < rows; ++row) {
    // With NULLs, the second block has nothing else.
    const bool is_null =
        random() % 100 < null_percent || (null_percent > 0 && row / kBlockRows == 1);
    column.AppendValue(is_null ? Value::Null() : shape.value(shape.type, row, random));
  }
  return column;
}

void ExpectValue(const Vector& vector, size_t place, const Column& column, size_t row) {
  const Value value = VisitLane(vector.lane, [&]<typename T>(T) {
    if (vector.IsNull(place)) return Value::Null(column.type());
    return Value::Of(column.type(), vector.As<T>()[place]);
  });
  ASSERT_TRUE(value == column.GetValue(row)) << row;
  if (value.is_null() || vector.lane > Lane::kInt64) return;
  ASSERT_TRUE(value.exact() >= vector.min && value.exact() <= vector.max);
}

void ExpectRowsArePicked(const Chunk& chunk, const Column& column, Random& random) {
  std::vector<uint32_t> rows;
  const uint64_t longest_step = std::array{7, 60, 1500}[random() % 3];
  for (size_t row = 0; row < column.size() && rows.size() < kBlockRows;
       row += 1 + random() % longest_step) {
    rows.push_back(row);
  }
  VectorBuffer buffer;
  const Vector values = chunk.Pick(rows, buffer);
  for (size_t i = 0; i < rows.size(); ++i) ExpectValue(values, i, column, rows[i]);
  if (chunk.DomainSize() > 4 * kBlockRows) return;
  const Column domain = chunk.Domain();
  const auto* places = chunk.PickPlaces(rows, buffer).As<uint32_t>();
  for (size_t i = 0; i < rows.size(); ++i) {
    ASSERT_TRUE(domain.GetValue(places[i]) == column.GetValue(rows[i]));
  }
}

void ExpectSelectionsDecode(const Chunk& chunk, const Column& column, Random& random) {
  for (size_t block = 0; block < BlockCount(column.size()); ++block) {
    const uint64_t percent = std::array{2, 20, 70}[random() % 3];
    Mask mask{};
    for (size_t row = 0; row < chunk.RowsIn(block); ++row) {
      if (random() % 100 < percent) mask.Set(row);
    }
    Selection selection;
    selection.Reset(mask, chunk.RowsIn(block));
    if (random() % 3 != 0) selection.Compact();
    VectorBuffer buffer;
    const Vector vector = chunk.Decode(block, selection, buffer);
    mask.ForEach([&](size_t row) {
      ExpectValue(vector, selection.PlaceOfRow(row), column, block * kBlockRows + row);
    });
  }
}

void ExpectBoundsHold(const Chunk& chunk, const Column& column,
                      const ColumnStatistics& statistics) {
  const ColumnZones zones = chunk.BlockZones();
  std::vector<uint64_t> nulls(BlockCount(column.size()));
  for (size_t row = 0; row < column.size(); ++row) {
    const size_t block = row / kBlockRows;
    nulls[block] += static_cast<uint64_t>(column.IsNull(row));
    if (column.IsNull(row)) continue;
    const Value value = column.GetValue(row);
    ASSERT_TRUE(zones.min.IsNull(block) || Compare(zones.min.GetValue(block), value) <= 0);
    ASSERT_GE(Compare(zones.max.GetValue(block), value), 0);
    ASSERT_LE(Compare(statistics.min, value), 0);
    ASSERT_GE(Compare(statistics.max, value), 0);
  }
  EXPECT_EQ(zones.null_counts, nulls);
}

TEST(Chunk, GivesBackEveryShapeUnderEveryEncoding) {
  Random random(1);
  for (const Shape& shape : Shapes()) {
    for (const auto& [rows, null_percent] :
         {std::pair{1, 0}, {1025, 0}, {2100, 20}, {2300, 98}, {3, 100}}) {
      const Column column = Generate(shape, rows, null_percent, random);
      for (size_t number = 0; number < kEncodingNames.size(); ++number) {
        SCOPED_TRACE(testing::Message()
                     << shape.name << ' ' << rows << ' ' << kEncodingNames[number]);
        EncodedChunk encoded = EncodeChunk(column, static_cast<Encoding>(number));
        EXPECT_TRUE(encoded.statistics == ComputeStatistics(column));
        const Chunk chunk(shape.type, std::move(encoded.bytes));
        const Column decoded = chunk.DecodeAll();
        ASSERT_EQ(decoded.size(), column.size());
        for (size_t row = 0; row < column.size(); ++row) {
          ASSERT_TRUE(decoded.GetValue(row) == column.GetValue(row)) << row;
        }
        ExpectSelectionsDecode(chunk, column, random);
        ExpectRowsArePicked(chunk, column, random);
        ExpectBoundsHold(chunk, column, encoded.statistics);
      }
    }
  }
}

TEST(Chunk, ChoosesTheEncodingThatSuitsTheValues) {
  Random random(2);
  for (const Shape& shape : Shapes()) {
    const Column column = Generate(shape, 8 * kBlockRows, 0, random);
    EXPECT_EQ(EncodeChunk(column).encoding, shape.expected) << shape.name;
    if (shape.expected == Encoding::kPlain) continue;
    EXPECT_EQ(EncodeChunk(column, Encoding::kPlain).encoding, Encoding::kPlain) << shape.name;
  }
}

TEST(Chunk, FiltersCodesAsTheValuesCompare) {
  Random random(3);
  for (const Shape& shape : Shapes()) {
    const Column column = Generate(shape, kBlockRows, 0, random);
    for (const Encoding encoding :
         {shape.expected, Encoding::kRunLength, Encoding::kFrameOfReference}) {
      const Chunk chunk(shape.type, EncodeChunk(column, encoding).bytes);
      if (chunk.codes() == nullptr) continue;
      const Value probe = column.GetValue(random() % kBlockRows);
      const CodeRange equal{static_cast<uint64_t>(chunk.CountCodesBelow(probe, false)),
                            static_cast<uint64_t>(chunk.CountCodesBelow(probe, true) - 1)};
      if (equal.low == 0 && equal.high == chunk.codes()->max_code()) continue;
      Mask inside = kAllRows;
      Mask outside = kAllRows;
      chunk.codes()->KeepRange(0, equal, true, inside);
      chunk.codes()->KeepRange(0, equal, false, outside);
      for (size_t row = 0; row < kBlockRows; ++row) {
        ASSERT_EQ(inside.Test(row), Compare(column.GetValue(row), probe) == 0) << shape.name;
        ASSERT_NE(inside.Test(row), outside.Test(row)) << shape.name;
      }
    }
  }
}

TEST(Chunk, TellsApartWideValuesThatShareALowPlane) {
  Column column(Type::BigInt());
  for (int64_t row = 0; row < 1024; ++row) column.Append((row % 8 << 32) + row / 8);
  const Chunk chunk(Type::BigInt(), EncodeChunk(column, Encoding::kFrameOfReference).bytes);
  const auto code = static_cast<uint64_t>(chunk.CountCodesBelow(column.GetValue(45), false));
  Mask found = kAllRows;
  chunk.codes()->KeepRange(0, {code, code}, true, found);
  EXPECT_EQ(CountRows(found), 1);
  EXPECT_TRUE(found.Test(45));
}

TEST(Chunk, FiltersWideRangesWhoseEndsTieInTheHighPlane) {
  Random random(7);
  for (const int tied_rows : {3, 200}) {
    Column column(Type::BigInt());
    for (int row = 0; row < 1024; ++row) {
      const uint64_t high = row < 2 * tied_rows ? 100 + row % 2 * 5000 : random() % 8000;
      column.Append(static_cast<int64_t>(row == 1023 ? 0 : high << 32 | random() >> 32));
    }
    const Chunk chunk(Type::BigInt(), EncodeChunk(column, Encoding::kFrameOfReference).bytes);
    const auto* values = column.values<uint64_t>();
    for (const CodeRange range :
         {CodeRange{values[0], values[1]}, CodeRange{0, values[3]},
          CodeRange{values[2], UINT64_MAX}, CodeRange{values[0], values[0] + 9}}) {
      for (const bool inside : {true, false}) {
        Mask kept = kAllRows;
        chunk.codes()->KeepRange(0, range, inside, kept);
        for (size_t row = 0; row < kBlockRows; ++row) {
          ASSERT_EQ(kept.Test(row),
                    (values[row] >= range.low && values[row] <= range.high) == inside);
        }
      }
    }
  }
}

TEST(Chunk, ScalesAFewPricesAmongManyNulls) {
  Column column(Type::Double());
  for (int row = 0; row < 100'000; ++row) {
    column.AppendValue(row % 97 == 1 ? Value::Double(row / 100.0) : Value::Null());
  }
  const Chunk chunk(Type::Double(), EncodeChunk(column).bytes);
  EXPECT_EQ(chunk.encoding(), Encoding::kScaledDouble);
  EXPECT_EQ(chunk.Layout().exceptions, 0);
}

TEST(Chunk, SearchesScaledDoublesWithTheirExceptions) {
  Random random(6);
  for (const Shape& shape : Shapes()) {
    if (shape.expected != Encoding::kScaledDouble) continue;
    const Column column = Generate(shape, 1500, 0, random);
    const Chunk chunk(shape.type, EncodeChunk(column, shape.expected).bytes);
    const auto bits_of = [&](size_t row) { return OrderedBits(column.values<double>()[row]); };
    ForEachSimdTarget([&] {
      for (int trial = 0; trial < 20; ++trial) {
        const int64_t least = trial == 0 ? 0 : bits_of(random() % column.size()) + trial % 2;
        const int64_t greatest = trial % 4 == 1 ? INT64_MAX : bits_of(random() % column.size());
        const size_t block = random() % 2;
        Mask found = Mask::FirstRows(chunk.RowsIn(block));
        found.Reset(7);
        chunk.SearchBetween(least, greatest)->Keep(block, found);
        for (size_t row = 0; row < chunk.RowsIn(block); ++row) {
          const int64_t bits = bits_of(block * kBlockRows + row);
          ASSERT_EQ(found.Test(row), row != 7 && bits >= least && bits <= greatest) << shape.name;
        }
      }
    });
  }
}

TEST(Chunk, SearchesSymbolCodesAsItSearchesPlainText) {
  Random random(5);
  Column column(Type::Varchar());
  while (column.size() < 9000)
    column.Append<std::string_view>(Sentence(random) + std::to_string(random() % 500));
  const Chunk symbols(Type::Varchar(), EncodeChunk(column, Encoding::kSymbolTable).bytes);
  const Chunk plain(Type::Varchar(), EncodeChunk(column, Encoding::kPlain).bytes);
  size_t matches = 0;
  for (int trial = 0; trial < 200; ++trial) {
    // Cut from a row at any byte, so that pieces start and end within symbols.
    const std::string row = column.GetValue(random() % column.size()).string();
    std::vector<std::string> pieces = {"", row.substr(random() % row.size(), random() % 14), ""};
    if (trial % 3 == 0) pieces.back() = row.substr(row.size() - 1);
    const std::unique_ptr<BlockSearch> by_codes = symbols.Search(pieces);
    for (size_t block = 0; block < BlockCount(column.size()); ++block) {
      Mask found = Mask::FirstRows(plain.RowsIn(block));
      Mask expected = found;
      by_codes->Keep(block, found);
      plain.Search(pieces)->Keep(block, expected);
      ASSERT_EQ(found.words, expected.words) << pieces[1];
      matches += CountRows(found);
    }
  }
  EXPECT_GT(matches, 200);
}

TEST(Chunk, RefusesBytesThatAreCutShort) {
  Random random(4);
  for (const Shape& shape : Shapes()) {
    const Buffer bytes = EncodeChunk(Generate(shape, 1500, 5, random), shape.expected).bytes;
    for (const size_t size : {size_t{0}, size_t{9}, bytes.size() / 2, bytes.size() - 1}) {
      EXPECT_THROW(Chunk(shape.type, Buffer::CopyOf(bytes.bytes().first(size))), Error);
    }
  }
}

TEST(Statistics, CutLongStringsToValidBounds) {
  const auto statistics_of = [](const std::string& text) {
    return ComputeStatistics(Column::Repeat(Value::Varchar(text), 2));
  };
  const std::string start(kMaxBoundBytes - 1, 'a');
  const ColumnStatistics split_character = statistics_of(start + "€");
  EXPECT_TRUE(split_character.min_is_cut && split_character.max_is_cut);
  EXPECT_EQ(split_character.min.string(), start);
  EXPECT_EQ(split_character.max.string(), start.substr(1) + "b");
  const ColumnStatistics last_of_its_kind = statistics_of(start.substr(1) + "ÿz");
  EXPECT_EQ(last_of_its_kind.max.string(), start.substr(2) + "b");
  EXPECT_TRUE(statistics_of(std::string(99, '\x7F')).max.is_null());
  EXPECT_FALSE(statistics_of(start + "a").max_is_cut);
}

TEST(Statistics, HoldTheSumOnlyWhereItFits) {
  const Value large = Value::Exact(Type::Decimal(38, 0), 6 * kPowersOfTen[37]);
  EXPECT_TRUE(ComputeStatistics(Column::Repeat(large, 1)).sum == large.exact());
  EXPECT_FALSE(ComputeStatistics(Column::Repeat(large, 2)).sum.has_value());
  EXPECT_FALSE(ComputeStatistics(Column::Repeat(large, 6)).sum.has_value());
}

TEST(DistinctSketch, IsWithinFourStandardErrorsAtEveryScale) {
  DistinctSketch sketch;
  EXPECT_EQ(sketch.Estimate(), 0);
  int64_t added = 0;
  for (int64_t count = 1; count <= 1'000'000; count *= 10) {
    DistinctSketch more;
    for (; added < count; ++added) more.Add(HashValue(added));
    sketch.Merge(more);
    EXPECT_NEAR(static_cast<double>(sketch.Estimate()) / static_cast<double>(count), 1, 0.065);
  }
}

}  // namespace
}  // namespace drumlin
