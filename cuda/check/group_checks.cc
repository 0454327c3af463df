// That every way to gather groups, and to find the best rows or groups, gives the oracle's answer.
#include "cuda/check/checks.h"
#include "cuda/check/trial.h"

namespace drumlin::gpu::check {
namespace {

// A key's possible values, and how many of them occur. Together they reach every method.
struct KeySpace {
  uint64_t values;
  uint64_t used;
};

constexpr KeySpace kKeySpaces[] = {{1, 1},
                                   {2, 2},
                                   {6, 4},
                                   {33, 33},
                                   {200, 150},
                                   {3000, 3000},
                                   {200'000, 9000},
                                   {uint64_t{1} << 40, 3},
                                   {uint64_t{1} << 40, 1 << 30},
                                   {UINT64_MAX - 1, 5000}};

enum class Spread : uint8_t { kEven, kSkewed, kSorted };

ColumnSpec Keys(KeySpace space, Spread spread, Random& random) {
  return {{}, [=, &random](uint64_t row) {
            uint64_t which =
                spread == Spread::kSorted ? row / 5 % space.used : random.Below(space.used);
            if (spread == Spread::kSkewed && !random.OneIn(10)) which = space.used / 2;
            if (row < 2) which = row * (space.used - 1);
            const uint64_t digit =
                which == space.used - 1 ? space.values - 1 : which * (space.values / space.used);
            return Integer(Int128{digit} - space.values / 2);
          }};
}

// Their sums are exact, and so have one order.
ColumnSpec Quarters(Random& random) {
  return {{Encoding::kScaledDouble, StoredAs::kDouble},
          [&random](uint64_t) { return Real(random.Between(-40, 40) / 4.0); }};
}

ColumnSpec Wide(Random& random) {
  return {{Encoding::kPlain, StoredAs::kInt128}, [&random](uint64_t) {
            return Integer(random.Between(-3, 3) * (Int128{1} << 80) + random.Next());
          }};
}

std::string Name(KeySpace space) {
  return std::to_string(space.used) + " keys among " + std::to_string(space.values);
}

std::vector<Top> Tops(std::initializer_list<uint64_t> counts, Random& random) {
  std::vector<Top> tops;
  uint64_t order = random.Below(4);
  for (const uint64_t count : counts) {
    tops.push_back({count, order % 2 == 0, order / 2 % 2 == 0});
    ++order;
  }
  return tops;
}

void ExpectCompositeKeys(Trial& trial) {
  Random& random = trial.random();
  for (const int64_t most : {int64_t{1}, int64_t{40}, int64_t{1} << 29}) {
    Table table = MakeTable(trial.Rows(), {WithNulls(Uniform(random, -1, 0), random),
                                           Uniform(random, 0, most, {Encoding::kDictionary}),
                                           WithNulls(Uniform(random, -most, 1), random)});
    ProgramBuilder build(table);
    for (const uint32_t input : {0, 1, 2}) build.GroupBy(build.Input(input));
    trial.Expect("three keys and no aggregate", build.program(), table);
  }

  // A key's bounds need hold only for the rows that the filter keeps.
  Table table = MakeTable(trial.Rows(), {Uniform(random, -5000, 5000)});
  ProgramBuilder build(table);
  build.Filter(build.Compare(build.Input(0), CompareOp::kGreater, 4990));
  const NodeId key = build.Input(0);
  build.node(key).bounds.min = 4991;
  build.GroupBy(key);
  for (Piece& piece : table) piece.partition.terms = {Evaluate{}};
  trial.Expect("a key that the filter narrows", build.program(), table);
}

}  // namespace

void CheckGroups(Trial& trial) {
  Random& random = trial.random();
  const ColumnSpec noise{{Encoding::kPlain, StoredAs::kDouble},
                         [&](uint64_t) { return Real(random.Between(-99'999, 99'999) / 7.0); }};
  for (const KeySpace space : kKeySpaces) {
    for (const Spread spread : {Spread::kEven, Spread::kSkewed, Spread::kSorted}) {
      ColumnSpec keys = Keys(space, spread, random);
      if (spread == Spread::kSkewed) keys = WithNulls(keys, random, 50);
      const Table table =
          MakeTable(trial.Rows(), {keys, Uniform(random, -1000, 1000),
                                   WithNulls(Wide(random), random), WithNulls(noise, random, 2)});
      for (const uint32_t input : {1, 2, 3}) {
        ProgramBuilder build(table);
        build.GroupBy(build.Input(0));
        build.ReduceEveryWay(build.Input(input));
        // A guess that is too low makes a table grow.
        build.program().expected_groups = input == 1 ? std::min(space.used, CountRows(table)) : 1;
        trial.Expect(Name(space), build.program(), table, {.partitions_per_batch = input});
      }
    }
  }
  ExpectCompositeKeys(trial);
}

void CheckWideSums(Trial& trial) {
  Random& random = trial.random();
  // All of one sign, so that the sums are as great as the bounds allow.
  for (const int bits : {15, 21, 31, 32, 50, 63, 64, 96, 106}) {
    for (const int sign : {1, -1}) {
      const ColumnSpec values{{Encoding::kFrameOfReference, StoredAs::kInt128}, [&](uint64_t) {
                                return Integer(sign * ((Int128{1} << bits) - 1 - random.Below(3)));
                              }};
      const KeySpace space = random.Pick<KeySpace>({{4, 2}, {3000, 2}, {uint64_t{1} << 40, 2}});
      const Table table = MakeTable(trial.Rows(), {Keys(space, Spread::kSkewed, random), values});
      for (const bool grouped : {false, true}) {
        ProgramBuilder build(table);
        if (grouped) build.GroupBy(build.Input(0));
        build.Reduce(Reduction::kSum, build.Input(1));
        trial.Expect("sums of " + std::to_string(bits) + " bits", build.program(), table);
      }
    }
  }
  const Table huge =
      MakeTable(trial.Rows(), {{{Encoding::kConstant, StoredAs::kInt128},
                                [](uint64_t) { return Integer(kPowersOfTen[36]); }}});
  ProgramBuilder build(huge);
  build.Reduce(Reduction::kSum, build.Input(0));
  trial.Expect("a sum that passes 128 bits", build.program(), huge);
}

void CheckTopRows(Trial& trial) {
  Random& random = trial.random();
  const auto extremes = [&](uint64_t) { return Integer(random.Pick({INT64_MIN, INT64_MAX})); };
  std::vector<NamedColumn> columns = {
      {"ascending rows", RowNumbers()},
      {"ties", Uniform(random, 0, 3)},
      {"the ends of 64 bits", {{Encoding::kPlain}, extremes}},
      {"only NULLs", {{}, [](uint64_t) { return kNullDatum; }}},
  };
  for (NamedColumn& column : EveryEncoding(random)) {
    if (column.name == "plain" || column.name == "plain odd f64") columns.push_back(column);
  }
  for (const auto& [name, column] : columns) {
    for (const bool nulls : {false, true}) {
      Table table = MakeTable(
          trial.Rows(), {nulls ? WithNulls(column, random, 300) : column, Uniform(random, 0, 9)});
      for (const Top& top : Tops({1, 10, 100, 1500}, random)) {
        ProgramBuilder build(table);
        build.Filter(build.Compare(build.Input(1), CompareOp::kLess, random.Pick({1, 8, 8})));
        build.program().top_rows = {build.Input(0), top};
        for (Piece& piece : table) piece.partition.terms = {Evaluate{}};
        trial.Expect("top rows of " + name, build.program(), table);
      }
    }
  }
  Table table = MakeTable(trial.Rows(), {RowNumbers(), Wide(random)});
  ProgramBuilder build(table);
  build.Filter(build.Compare(build.Input(1), CompareOp::kLess, 0));
  build.program().top_rows = {build.Input(0), {.count = 10, .descending = true}};
  for (Piece& piece : table) piece.partition.terms = {Evaluate{}};
  const Outcome outcome = trial.Expect("top rows under a wide filter", build.program(), table);
  trial.Require(outcome.given < 100, "the top 10 of distinct values are 100 rows or more");
}

void CheckTopGroups(Trial& trial) {
  Random& random = trial.random();
  for (const KeySpace space : {KeySpace{6, 4}, {3000, 3000}, {uint64_t{1} << 40, 2000}}) {
    const Table table =
        MakeTable(trial.Rows(),
                  {Keys(space, Spread::kEven, random), WithNulls(Uniform(random, -5, 5), random, 2),
                   WithNulls(Wide(random), random, 2), WithNulls(Quarters(random), random, 2)});
    for (const uint32_t input : {1, 2, 3}) {
      ProgramBuilder build(table);
      build.GroupBy(build.Input(0));
      build.ReduceEveryWay(build.Input(input));
      for (const std::optional<uint32_t> by : {std::optional<uint32_t>{}, {0}, {1}, {2}, {3}}) {
        for (const Top& top : Tops({random.Pick<uint64_t>({1, 10}), 700}, random)) {
          const std::string label = "top " + std::to_string(top.count) + " of " + Name(space) +
                                    " by " + (by ? "aggregate " + std::to_string(*by) : "rows");
          trial.Expect(label, build.program(), table, {.only = TopGroups{by, top}});
        }
      }
    }
  }
}

// Each warp of a GPU then takes many blocks, and its accumulators many rows.
void CheckManyBlocks(Trial& trial) {
  Random& random = trial.random();
  const Plan plan{.partitions_per_batch = trial.BySize<size_t>(3, 5, 300)};
  for (const KeySpace space : kKeySpaces) {
    Table table = MakeTable({trial.BySize(5000U, 30'000U, 100'001U)},
                            {Keys(space, Spread::kEven, random),
                             Uniform(random, INT32_MAX - 100'000, INT32_MAX), Quarters(random)});
    table[0].copies = trial.BySize(4, 12, 500);
    ProgramBuilder build(table);
    if (space.values > 1) build.GroupBy(build.Input(0));
    const NodeId value = build.Input(1);
    build.ReduceEveryWay(value);
    build.Reduce(Reduction::kSum, build.Apply(Op::kMultiply, {value, value}));
    build.Reduce(Reduction::kSum, build.Input(2));
    trial.Expect(Name(space) + " in many blocks", build.program(), table, plan);
    if (space.values > 1) continue;
    ProgramBuilder best(table);
    best.program().top_rows = {best.Input(1), {.count = 1000}};
    trial.Expect("top rows in many blocks", best.program(), table, plan);
  }
}

}  // namespace drumlin::gpu::check
