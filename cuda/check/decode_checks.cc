// That a device reads what a chunk holds: values, NULLs and codes.
#include "core/mask.h"
#include "cuda/check/checks.h"
#include "cuda/check/trial.h"

namespace drumlin::gpu::check {
namespace {

// Column 0 is the row's number. With each row as a group, every value is compared.
void ExpectDecodes(Trial& trial, const std::string& label, const Table& table, uint32_t input = 1) {
  const bool is_text = table[0].partition.inputs[input]->lookup == nullptr &&
                       table[0].partition.chunks[1].layout.stored_as == StoredAs::kString;
  for (const bool by_row : {true, false}) {
    ProgramBuilder build(table);
    if (by_row) build.GroupBy(build.Input(0));
    if (!is_text) build.ReduceEveryWay(build.Input(input));
    if (input == 1) build.Reduce(Reduction::kSum, build.IsMissing(1));
    trial.Expect(label + (by_row ? ", by row" : ", in all"), build.program(), table);
  }
}

bool HasCodes(const Table& table, uint32_t column) {
  for (const Piece& piece : table) {
    if (piece.samples[column]->codes.empty()) return false;
  }
  return true;
}

// A column with no NULL, with some, and with nothing else in one partition.
void ForEachTable(Trial& trial, const std::function<void(const std::string&, Table&)>& visit) {
  const std::vector<uint32_t> rows = trial.Rows();
  for (const auto& [name, column] : EveryEncoding(trial.random())) {
    Table table = MakeTable(rows, {RowNumbers(), column});
    visit(name, table);
    table = MakeTable(rows, {RowNumbers(), WithNulls(column, trial.random())});
    const ColumnSpec nulls{column.scheme, [](uint64_t) { return kNullDatum; }};
    table.push_back(MakePiece(1, CountRows(table), kBlockRows + 1, {RowNumbers(), nulls}));
    visit(name + " with NULLs", table);
  }
}

// Each block has exactly `width` bits, above a least code of its own.
ColumnSpec OfWidth(int width, int64_t base, Random& random) {
  return {{}, [=, &random](uint64_t row) {
            const uint64_t most = width == 0 ? 0 : UINT64_MAX >> (64 - width);
            const uint64_t least = width < 63 ? row / kBlockRows % 3 * 5 : 0;
            const uint64_t place = row % kBlockRows;
            const uint64_t offset = place == 3 ? 0 : place == 5 ? most : random.Bits(width);
            return Integer(Int128{base} + least + offset);
          }};
}

void ExpectCodeTests(Trial& trial, const std::string& label, Table& table) {
  ProgramBuilder build(table);
  build.FilterByCodes();
  build.GroupBy(build.Input(0));
  for (Piece& piece : table) piece.partition.terms = {RandomCodeTest(piece, 1, trial.random())};
  trial.Expect(label + ", by its codes", build.program(), table);
}

}  // namespace

void CheckEncodings(Trial& trial) {
  ForEachTable(trial,
               [&](const std::string& name, Table& table) { ExpectDecodes(trial, name, table); });
}

void CheckWidths(Trial& trial) {
  for (int width = 0; width <= 64; ++width) {
    // Up to 31 bits, the values fit 32.
    const int64_t base = width < 32 ? -(int64_t{1} << 30) : INT64_MIN;
    Table table = MakeTable({trial.BySize(1100U, 2100U, 9000U)},
                            {RowNumbers(), OfWidth(width, base, trial.random())});
    const std::string label = "codes of " + std::to_string(width) + " bits";
    ExpectDecodes(trial, label, table);
    ExpectCodeTests(trial, label, table);
  }
}

void CheckBlockEdges(Trial& trial) {
  const std::vector<uint32_t> rows = {1, 2, 31, 32, 33, 63, 65, 992, 1023, 1024, 1025, 2047, 2049};
  for (const auto& [name, column] : EveryEncoding(trial.random())) {
    if (!trial.random().OneIn(trial.BySize(6, 2, 1))) continue;
    const Table table = MakeTable(rows, {RowNumbers(), WithNulls(column, trial.random(), 40)});
    ExpectDecodes(trial, name + " in short partitions", table);
  }
}

void CheckLookups(Trial& trial) {
  constexpr uint64_t kMostEntries = 1 << 17;
  ForEachTable(trial, [&](const std::string& name, Table& table) {
    if (!HasCodes(table, 1)) return;
    for (const Piece& piece : table) {
      if (piece.partition.chunks[1].layout.codes.max_code >= kMostEntries) return;
    }
    // NULL maps to a value, and with `nulls`, some values map to NULL.
    const bool nulls = trial.random().OneIn(2);
    const int shift = trial.random().Pick({0, 35, 60});
    const auto mix = [=](const Datum& value) {
      const uint64_t bits =
          Random(static_cast<uint64_t>(value.integer) ^ std::bit_cast<uint64_t>(value.floating) ^
                 (value.is_null ? 0xABCDEF : 0))
              .Next();
      if (nulls && bits % 7 == 0) return kNullDatum;
      return Datum{static_cast<int64_t>(bits) >> shift, static_cast<double>(bits % 999) / 7};
    };
    ExpectDecodes(trial, name + " looked up", table, AddLookup(table, 1, false, mix));

    const uint32_t doubles = AddLookup(table, 1, true, mix);
    ProgramBuilder build(table);
    build.GroupBy(build.Input(0));
    build.Reduce(Reduction::kMax, build.LookupOfDoubles(doubles));
    trial.Expect(name + " looked up as doubles", build.program(), table);
  });
  // A device may compute evenly spaced entries instead of reading them.
  for (const Int128 step : {Int128{0}, Int128{1}, Int128{-3}, Int128{INT64_MAX} / 2}) {
    Table table = MakeTable(
        trial.Rows(),
        {RowNumbers(), Uniform(trial.random(), 0, 4, {Encoding::kDictionary, StoredAs::kString})});
    const auto spaced = [step](const Datum& value) { return Integer((value.integer - 2) * step); };
    ExpectDecodes(trial, "entries " + ToText(step) + " apart", table,
                  AddLookup(table, 1, false, spaced));
  }
}

void CheckTerms(Trial& trial) {
  Random& random = trial.random();
  ForEachTable(trial, [&](const std::string& name, Table& table) {
    for (int round = 0; round < 2 && HasCodes(table, 1); ++round) {
      ExpectCodeTests(trial, name, table);
    }
  });
  for (int round = 0; round < trial.BySize(4, 12, 30); ++round) {
    Table table = MakeTable(trial.Rows(), {RowNumbers(), WithNulls(Uniform(random, 0, 99), random),
                                           Uniform(random, -9, 9, {Encoding::kDictionary})});
    ProgramBuilder build(table);
    build.Filter(build.Compare(build.Input(1), CompareOp::kLess, 80));
    build.FilterByCodes();
    build.Filter(build.Compare(build.Input(2), CompareOp::kNotEqual, 3));
    build.GroupBy(build.Input(0));
    for (Piece& piece : table) {
      Partition& partition = piece.partition;
      for (const uint32_t chunk : {1, 0, 2}) {
        const uint64_t kind = random.Below(chunk == 0 ? 2 : 3);
        partition.terms.push_back(kind == 0   ? TermTest(EveryRow{})
                                  : kind == 1 ? TermTest(RandomCodeTest(piece, chunk, random))
                                              : TermTest(Evaluate{}));
        if (chunk != 0 && kind != 2) partition.inputs[chunk].reset();
      }
    }
    trial.Expect("terms that each partition tests in its own way", build.program(), table);
  }
}

}  // namespace drumlin::gpu::check
