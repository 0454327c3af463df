#include "cuda/check/table.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/mask.h"

namespace drumlin::gpu::check {
namespace {

using Maker = std::function<Datum(uint64_t)>;

// Runs of one row to several blocks.
Maker InRuns(Maker make, Random& random) {
  return [make = std::move(make), &random, left = 0, value = Datum{}](uint64_t row) mutable {
    if (left-- <= 0) {
      value = make(row);
      left = random.Pick({0, 0, 1, 2, 7, 30, 31, 32, 33, 64, 100, 200});
      if (random.OneIn(60)) left = 2 * kBlockRows;
    }
    return value;
  };
}

Maker AmongFew(const Maker& make, size_t count, Random& random) {
  std::vector<Datum> choices(count);
  for (size_t i = 0; i < count; ++i) choices[i] = make(i);
  return [choices, &random](uint64_t) { return choices[random.Below(choices.size())]; };
}

Maker WithOddDoubles(Maker make, uint64_t odds, Random& random) {
  return [make = std::move(make), odds, &random](uint64_t row) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
    if (!random.OneIn(odds)) return make(row);
    return Real(random.Pick({kNan, -kNan, kInfinity, -kInfinity, -0.0, 0.0, 0x1p-140, 0x1.234p-9}));
  };
}

Maker AsFloats(Maker make) {
  return [make = std::move(make)](uint64_t row) {
    return Real(static_cast<float>(make(row).floating));
  };
}

}  // namespace

Datum Piece::Read(uint32_t input, uint32_t row, bool is_double) const {
  const Input& source = partition.inputs[input].value();
  const Sample& sample = *samples[source.chunk];
  if (source.lookup == nullptr) return sample.values[row];
  const Lookup& lookup = *source.lookup;
  const size_t entry = sample.values[row].is_null ? lookup.values.size() - 1 : sample.codes[row];
  if (!lookup.is_null.empty() && lookup.is_null[entry] != 0) return kNullDatum;
  const int64_t bits = lookup.values[entry];
  return is_double ? Real(std::bit_cast<double>(bits)) : Integer(bits);
}

Piece MakePiece(uint64_t number, uint64_t first_row, uint32_t rows,
                const std::vector<ColumnSpec>& columns) {
  Piece piece{.partition = {.number = number, .rows = rows}};
  for (const ColumnSpec& column : columns) {
    std::vector<Datum> values(rows);
    for (uint32_t row = 0; row < rows; ++row) values[row] = column.value(first_row + row);
    piece.partition.inputs.emplace_back(Input{static_cast<uint32_t>(piece.samples.size())});
    piece.samples.push_back(std::make_shared<Sample>(WriteChunk(std::move(values), column.scheme)));
    piece.partition.chunks.push_back(piece.samples.back()->chunk);
  }
  return piece;
}

Table MakeTable(const std::vector<uint32_t>& rows, const std::vector<ColumnSpec>& columns) {
  Table table;
  for (const uint32_t count : rows) {
    // Numbers that are not places, so that a device cannot give one for the other.
    table.push_back(MakePiece(7 + 3 * table.size(), CountRows(table), count, columns));
  }
  return table;
}

uint64_t CountRows(const Table& table) {
  uint64_t rows = 0;
  for (const Piece& piece : table) rows += uint64_t{piece.partition.rows} * piece.copies;
  return rows;
}

std::vector<Partition> PartitionsOf(const Table& table) {
  std::vector<Partition> partitions;
  for (uint64_t copy = 0;; ++copy) {
    const size_t before = partitions.size();
    for (const Piece& piece : table) {
      if (copy >= piece.copies) continue;
      Partition& partition = partitions.emplace_back(piece.partition);
      partition.number |= copy << 32;
      for (HostChunk& chunk : partition.chunks) {
        if (chunk.id) (*chunk.id)[1] = copy;
      }
    }
    if (partitions.size() == before) return partitions;
  }
}

uint32_t AddLookup(Table& table, uint32_t column, bool gives_double,
                   const std::function<Datum(const Datum&)>& function) {
  for (Piece& piece : table) {
    const Sample& sample = *piece.samples[column];
    const ChunkLayout& layout = sample.chunk.layout;
    const size_t entries = layout.codes.max_code + (layout.nulls == NullRows::kNone ? 1 : 2);
    Lookup lookup{std::vector<int64_t>(entries), std::vector<uint8_t>(entries)};
    for (size_t row = 0; row < sample.values.size(); ++row) {
      const size_t entry = sample.values[row].is_null ? entries - 1 : sample.codes[row];
      const Datum value = function(sample.values[row]);
      lookup.values[entry] = gives_double ? std::bit_cast<int64_t>(value.floating)
                                          : static_cast<int64_t>(value.integer);
      lookup.is_null[entry] = value.is_null ? 1 : 0;
    }
    if (std::ranges::count(lookup.is_null, 1) == 0) lookup.is_null.clear();
    piece.partition.inputs.emplace_back(Input{column, std::make_shared<Lookup>(std::move(lookup))});
  }
  return table[0].partition.inputs.size() - 1;
}

CodeTest RandomCodeTest(const Piece& piece, uint32_t chunk, Random& random) {
  constexpr uint64_t kMostSetCodes = 1 << 16;
  const Sample& sample = *piece.samples[chunk];
  const uint64_t max_code = sample.chunk.layout.codes.max_code;
  CodeTest test{.chunk = chunk, .keeps_nulls = random.OneIn(3)};
  if (max_code < kMostSetCodes && random.OneIn(3)) {
    test.set.resize(max_code / 32 + 1);
    for (uint32_t& word : test.set) word = random.Next() | random.Next();
    return test;
  }
  // Ends that occur, so that a test which is off by one shows.
  const auto any_code = [&] { return sample.codes[random.Below(sample.codes.size())]; };
  test.low = random.OneIn(4) ? 0 : any_code();
  test.high = random.OneIn(4) ? UINT64_MAX : any_code();
  // Ends that stay reversed make an empty range.
  if (test.low > test.high && !random.OneIn(8)) std::swap(test.low, test.high);
  test.inside = !random.OneIn(3);
  return test;
}

ColumnSpec RowNumbers() {
  return {{}, [](uint64_t row) { return Integer(row); }};
}

ColumnSpec Uniform(Random& random, int64_t low, int64_t high, Scheme scheme) {
  return {scheme, [&random, low, high](uint64_t) { return Integer(random.Between(low, high)); }};
}

ColumnSpec WithNulls(ColumnSpec column, Random& random, uint64_t odds) {
  return {column.scheme, [make = std::move(column.value), &random, odds](uint64_t row) {
            return row / kBlockRows == 1 || random.OneIn(odds) ? kNullDatum : make(row);
          }};
}

std::vector<NamedColumn> EveryEncoding(Random& random) {
  using enum Encoding;
  using enum StoredAs;
  constexpr CodeLayout kRuns = CodeLayout::kRuns;
  const auto signed_bits = [&random] { return static_cast<int64_t>(random.Next()); };
  const Maker small = Uniform(random, -300, 700).value;
  const Maker label = Uniform(random, 0, 40).value;
  const Maker stepped = [=](uint64_t row) { return Integer(small(row).integer * 3'600'000'000); };
  const Maker rising = [&](uint64_t row) { return Integer(row * 3'000'017 + random.Below(9)); };
  const Maker any64 = [=](uint64_t) { return Integer(signed_bits()); };
  const Maker any100 = [=, &random](uint64_t) {
    return Integer(Int128{signed_bits()} * random.Bits(36));
  };
  const Maker far = [&](uint64_t) { return Integer(-(Int128{1} << 90) - 500 + random.Bits(10)); };
  const Maker astride = [&](uint64_t) { return Integer(Int128{random.Next()} + (INT64_MAX / 2)); };
  const Maker price = [&](uint64_t) { return Real(random.Between(-30'000, 70'000) / 100.0); };
  const Maker fine = [&](uint64_t) { return Real(random.Bits(48) / 1e9); };
  const Maker noise = [=, &random](uint64_t) {
    return Real(std::ldexp(static_cast<double>(signed_bits()), random.Between(-80, -40)));
  };
  const Maker odd = WithOddDoubles(noise, 8, random);
  const Maker odd_price = WithOddDoubles(price, 30, random);
  const auto few = [&](const Maker& make) { return AmongFew(make, 70, random); };
  const auto one = [&](const Maker& make) { return AmongFew(make, 1, random); };
  const auto runs = [&](const Maker& make) { return InRuns(make, random); };
  return {
      {"constant", {{kConstant}, one(small)}},
      {"constant i128", {{kConstant, kInt128}, one(any100)}},
      {"constant f32", {{kConstant, kFloat}, one(AsFloats(noise))}},
      {"constant f64", {{kConstant, kDouble}, one(noise)}},
      {"constant string", {{kConstant, kString}, one(label)}},
      {"frame", {{kFrameOfReference}, small}},
      {"frame with a step", {{kFrameOfReference}, stepped}},
      {"rising frame", {{kFrameOfReference}, rising}},
      {"frame of 64 bits", {{kFrameOfReference}, any64}},
      {"frame of small i128", {{kFrameOfReference, kInt128}, small}},
      {"frame of far i128", {{kFrameOfReference, kInt128}, far}},
      {"frame across 2^63", {{kFrameOfReference, kInt128}, astride}},
      {"runs", {{kRunLength}, runs(small)}},
      {"runs of one row", {{kRunLength}, small}},
      {"runs of 64 bits", {{kRunLength}, runs(any64)}},
      {"runs of i128", {{kRunLength, kInt128}, runs(far)}},
      {"dictionary", {{kDictionary}, few(small)}},
      {"large dictionary", {{kDictionary}, any64}},
      {"dictionary in runs", {{kDictionary, kInt64, kRuns}, runs(any64)}},
      {"dictionary of i128", {{kDictionary, kInt128}, few(any100)}},
      {"dictionary of f32", {{kDictionary, kFloat}, few(AsFloats(odd))}},
      {"dictionary of f64", {{kDictionary, kDouble}, few(odd)}},
      {"dictionary of strings", {{kDictionary, kString}, label}},
      {"strings in runs", {{kDictionary, kString, kRuns}, runs(label)}},
      {"scaled f64", {{kScaledDouble, kDouble}, price}},
      {"scaled f32", {{kScaledDouble, kFloat}, AsFloats(price)}},
      {"scaled f64 of 48 bits", {{kScaledDouble, kDouble, CodeLayout::kPacked, 9}, fine}},
      {"scaled f64 with exceptions", {{kScaledDouble, kDouble}, odd_price}},
      {"scaled f32 with exceptions", {{kScaledDouble, kFloat}, AsFloats(odd_price)}},
      {"scaled f64 in runs", {{kScaledDouble, kDouble, kRuns}, runs(odd_price)}},
      {"scaled f64 of exceptions", {{kScaledDouble, kDouble}, noise}},
      {"plain", {{kPlain}, any64}},
      {"plain small", {{kPlain}, small}},
      {"plain i128", {{kPlain, kInt128}, any100}},
      {"plain small i128", {{kPlain, kInt128}, small}},
      {"plain f32", {{kPlain, kFloat}, AsFloats(odd)}},
      {"plain f64", {{kPlain, kDouble}, noise}},
      {"plain odd f64", {{kPlain, kDouble}, odd}},
  };
}

}  // namespace drumlin::gpu::check
