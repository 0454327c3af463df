// That each operation gives the oracle's value in every row, and a fault only where it should.
#include <cmath>
#include <limits>

#include "cuda/check/checks.h"
#include "cuda/check/trial.h"

namespace drumlin::gpu::check {
namespace {

constexpr CompareOp kComparisons[] = {CompareOp::kEqual,   CompareOp::kNotEqual,
                                      CompareOp::kLess,    CompareOp::kLessEqual,
                                      CompareOp::kGreater, CompareOp::kGreaterEqual};

using Formula = std::function<std::vector<NodeId>(ProgramBuilder&)>;

// Column 0 is the row's number, so each value is compared by itself.
Outcome ExpectByRow(Trial& trial, const std::string& label, Table& table, const Formula& formula) {
  ProgramBuilder build(table);
  build.GroupBy(build.Input(0));
  for (const NodeId value : formula(build)) build.Reduce(Reduction::kMin, value);
  for (Piece& piece : table) piece.partition.terms.assign(build.program().terms.size(), Evaluate{});
  return trial.Expect(label, build.program(), table);
}

void ExpectComparisons(Trial& trial, const std::string& label, Table& table) {
  ExpectByRow(trial, "comparisons of " + label, table, [](ProgramBuilder& build) {
    const NodeId a = build.Input(1);
    const NodeId b = build.Input(2);
    std::vector<NodeId> values;
    for (const CompareOp op : kComparisons) values.push_back(build.Compare(a, op, b));
    return values;
  });
}

// Signed, and often at an end of its range or near zero, where carries go wrong.
ColumnSpec OfBits(int bits, Random& random) {
  return {{Encoding::kPlain, bits > 64 ? StoredAs::kInt128 : StoredAs::kInt64},
          [bits, &random](uint64_t) {
            const Int128 most = (Int128{1} << (bits - 1)) - 1;
            if (random.OneIn(3)) return Integer(random.Pick<Int128>({most, -most - 1, 0, 1, -1}));
            const UInt128 high = random.Next();
            return Integer(static_cast<Int128>(high << 64 | random.Next()) >> (128 - bits));
          }};
}

ColumnSpec OddDoubles(Random& random) {
  using Limits = std::numeric_limits<double>;
  return {{Encoding::kPlain, StoredAs::kDouble}, [&random](uint64_t) {
            if (random.OneIn(2)) return Real(random.Between(-1'000'000, 1'000'000) / 777.0);
            return Real(random.Pick({Limits::quiet_NaN(), -Limits::quiet_NaN(), Limits::infinity(),
                                     -Limits::infinity(), 0.0, -0.0, 1.0, Limits::denorm_min(),
                                     Limits::max(), Limits::lowest()}));
          }};
}

// Column 1 is `good` but in one row, column 2 is 0 only in that row, and column 3 is NULL only in
// the others.
Table WithOneBadRow(Trial& trial, const Scheme& scheme, Datum good, Datum bad) {
  const std::vector<uint32_t> rows = trial.Rows();
  const uint64_t place = trial.random().Below(rows[0] + rows[1] + rows[2]);
  const auto column = [place](Scheme stored, Datum usual, Datum there) {
    return ColumnSpec{stored, [=](uint64_t row) { return row == place ? there : usual; }};
  };
  return MakeTable(rows, {RowNumbers(), column(scheme, good, bad),
                          column({}, Integer(1), Integer(0)), column(scheme, kNullDatum, good)});
}

// `risky` faults in the bad row of such a table.
void ExpectFaultOnlyIfReached(Trial& trial, const std::string& label, Table table,
                              const std::function<NodeId(ProgramBuilder&)>& risky) {
  using Guard = std::function<NodeId(ProgramBuilder&, NodeId value, NodeId safe)>;
  const auto expect = [&](const std::string& where, bool faults, const Guard& guard) {
    const Outcome outcome = ExpectByRow(trial, label + where, table, [&](ProgramBuilder& build) {
      const NodeId value = risky(build);
      return std::vector{guard(build, value, build.Compare(build.Input(2), CompareOp::kEqual, 1))};
    });
    trial.Require(outcome.has_fault == faults, label + where + ": the check's data is wrong");
  };
  const auto test = [](ProgramBuilder& b, NodeId v) { return b.Compare(v, CompareOp::kEqual, v); };
  const auto when = [](ProgramBuilder& b, NodeId condition, NodeId v) {
    return b.Apply(Op::kCase, {condition, v, b.Null(b.node(v).is_double)});
  };
  expect("", true, [](ProgramBuilder&, NodeId value, NodeId) { return value; });
  expect(" in a row that is dropped", false, [](ProgramBuilder& b, NodeId value, NodeId safe) {
    b.Filter(safe);
    return value;
  });
  for (const bool faults : {false, true}) {
    const std::string order = faults ? " before its guard" : " after its guard";
    expect(" in a term" + order, faults, [&](ProgramBuilder& b, NodeId value, NodeId safe) {
      const NodeId term = test(b, value);
      b.Filter(faults ? term : safe);
      b.Filter(faults ? safe : term);
      return safe;
    });
    for (const Op op : {Op::kAnd, Op::kOr}) {
      expect(" in AND or OR" + order, faults, [&](ProgramBuilder& b, NodeId value, NodeId safe) {
        const NodeId guard = op == Op::kAnd ? safe : b.Apply(Op::kNot, {safe});
        const NodeId term = test(b, value);
        return b.Apply(op, faults ? std::vector{term, guard} : std::vector{guard, term});
      });
    }
    expect(" in COALESCE" + order, faults, [&](ProgramBuilder& b, NodeId value, NodeId) {
      const NodeId guard = b.Input(3);
      return b.Apply(Op::kCoalesce, faults ? std::vector{value, guard} : std::vector{guard, value});
    });
  }
  expect(" in THEN", false,
         [&](ProgramBuilder& b, NodeId value, NodeId safe) { return when(b, safe, value); });
  expect(" in ELSE", false, [](ProgramBuilder& b, NodeId value, NodeId safe) {
    return b.Apply(Op::kCase, {b.Apply(Op::kNot, {safe}), b.Input(3), value});
  });
  expect(" in THEN, and again outside it", true, [&](ProgramBuilder& b, NodeId value, NodeId safe) {
    return b.Compare(when(b, safe, value), CompareOp::kLess, value);
  });
}

}  // namespace

void CheckIntegers(Trial& trial) {
  Random& random = trial.random();
  const std::pair<int, int> widths[] = {{8, 8},   {16, 16}, {31, 31}, {32, 32},   {32, 33}, {8, 56},
                                        {63, 63}, {64, 62}, {65, 8},  {125, 125}, {20, 100}};
  for (const auto& [left, right] : widths) {
    const std::string label = std::to_string(left) + " and " + std::to_string(right) + " bits";
    Table table = MakeTable(trial.Rows(), {RowNumbers(), OfBits(left, random),
                                           WithNulls(OfBits(right, random), random)});
    ExpectComparisons(trial, label, table);
    ExpectByRow(trial, "arithmetic on " + label, table, [&](ProgramBuilder& build) {
      const NodeId a = build.Input(1);
      const NodeId b = build.Input(2);
      std::vector values{build.Apply(Op::kAdd, {a, b}), build.Apply(Op::kSubtract, {a, b}),
                         build.Apply(Op::kSubtract, {build.Constant(-7), a})};
      if (left + right < 128) values.push_back(build.Apply(Op::kMultiply, {a, b}));
      if (left <= 64) values.push_back(build.ToDouble(a, 100));
      return values;
    });
  }
}

void CheckDoubles(Trial& trial) {
  Random& random = trial.random();
  Table table = MakeTable(
      trial.Rows(), {RowNumbers(), OddDoubles(random), WithNulls(OddDoubles(random), random)});
  ExpectComparisons(trial, "doubles", table);
  ExpectByRow(trial, "arithmetic on doubles", table, [](ProgramBuilder& build) {
    const NodeId a = build.Input(1);
    const NodeId b = build.Input(2);
    const NodeId product = build.Apply(Op::kMultiply, {a, b});
    // A fused multiply-add would round this once, where the CPU rounds twice.
    return std::vector{build.Apply(Op::kAdd, {a, b}), build.Apply(Op::kSubtract, {a, b}), product,
                       build.Apply(Op::kAdd, {product, build.RealConstant(0.1)})};
  });
  ExpectByRow(trial, "division", table, [](ProgramBuilder& build) {
    const NodeId divisor = build.Input(2);
    build.Filter(build.Compare(divisor, CompareOp::kNotEqual, build.RealConstant(0)));
    return std::vector{build.Apply(Op::kDivide, {build.Input(1), divisor})};
  });
}

void CheckLogic(Trial& trial) {
  Random& random = trial.random();
  const auto truth = [&] { return WithNulls(Uniform(random, 0, 1), random, 3); };
  Table table = MakeTable(trial.Rows(), {RowNumbers(), truth(), truth(), truth(),
                                         WithNulls(OfBits(100, random), random, 2),
                                         WithNulls(OddDoubles(random), random, 2)});
  ExpectByRow(trial, "three-valued logic", table, [](ProgramBuilder& build) {
    const std::vector all{build.Input(1), build.Input(2), build.Input(3)};
    const NodeId both = build.Apply(Op::kAnd, {all[0], all[1]});
    return std::vector{both,
                       build.Apply(Op::kAnd, all),
                       build.Apply(Op::kOr, all),
                       build.Apply(Op::kNot, {both}),
                       build.Apply(Op::kIsNull, {both}),
                       build.Apply(Op::kOr, {build.Null(false), all[2]})};
  });
  ExpectByRow(trial, "CASE and COALESCE", table, [](ProgramBuilder& build) {
    const NodeId a = build.Input(1);
    const NodeId b = build.Input(2);
    const NodeId wide = build.Input(4);
    const NodeId real = build.Input(5);
    return std::vector{build.Apply(Op::kCase, {a, wide, b, build.Constant(-3), build.Null(false)}),
                       build.Apply(Op::kCase, {a, build.RealConstant(2.5), real}),
                       build.Apply(Op::kCoalesce, {a, wide, build.Constant(INT64_MIN)}),
                       build.Apply(Op::kCoalesce, {build.Null(true), real})};
  });
}

// Every product is needed twice, far apart, so they compete for registers or scratch memory.
void CheckLongPrograms(Trial& trial) {
  Random& random = trial.random();
  for (const int bits : {12, 40, 90}) {
    const Table table =
        MakeTable(trial.Rows(),
                  {RowNumbers(), WithNulls(OfBits(bits, random), random), Uniform(random, 0, 40)});
    for (const int count : {3, 8, 24}) {
      ProgramBuilder build(table);
      const NodeId value = build.Input(1);
      const NodeId choice = build.Input(2);
      build.GroupBy(choice);
      std::vector<NodeId> branches;
      for (int i = 0; i < count; ++i) {
        const NodeId product = build.Apply(Op::kMultiply, {value, build.Constant(i - 5)});
        build.Reduce(i % 3 == 0 ? Reduction::kMax : Reduction::kSum, product);
        branches.insert(branches.end(), {build.Compare(choice, CompareOp::kEqual, i), product});
      }
      branches.push_back(value);
      build.Reduce(Reduction::kSum, build.Apply(Op::kCase, branches));
      trial.Expect(std::to_string(count) + " products of " + std::to_string(bits) + " bits",
                   build.program(), table);
    }
  }
}

void CheckFaults(Trial& trial) {
  struct Overflow {
    const char* label;
    Op op;
    Range limit;
    Int128 operand;
    Int128 good;  // Gives a result at or just within the limit.
    Int128 bad;
  };
  constexpr Range kInt32{INT32_MIN, INT32_MAX};
  constexpr Range kInt64{INT64_MIN, INT64_MAX};
  constexpr Int128 kMost = kWidestBounds.max;
  constexpr Int128 kTwo64 = Int128{1} << 64;
  constexpr Overflow kOverflows[] = {
      {"a 32-bit sum", Op::kAdd, kInt32, 1, INT32_MAX - 1, INT32_MAX},
      {"a 32-bit product that wraps to 0", Op::kMultiply, kInt32, 1 << 16, -(1 << 15), 1 << 16},
      {"a 64-bit difference", Op::kSubtract, kInt64, 1, INT64_MIN + 1, INT64_MIN},
      {"a 64-bit product", Op::kMultiply, kInt64, -1, INT64_MAX, INT64_MIN},
      {"a sum of 39 digits", Op::kAdd, kWidestBounds, 1, kMost - 1, kMost},
      {"a sum that wraps 128 bits", Op::kAdd, kWidestBounds, kMost, 0, kMost},
      {"a product of 39 digits", Op::kMultiply, kWidestBounds, 10, kMost / 10, kMost / 10 + 1},
      {"a product that wraps 128 bits", Op::kMultiply, kWidestBounds, kTwo64, -77, kTwo64},
  };
  for (const Overflow& overflow : kOverflows) {
    const Scheme scheme{Encoding::kDictionary,
                        FitsInt64(overflow.bad) ? StoredAs::kInt64 : StoredAs::kInt128};
    ExpectFaultOnlyIfReached(
        trial, overflow.label,
        WithOneBadRow(trial, scheme, Integer(overflow.good), Integer(overflow.bad)),
        [&](ProgramBuilder& build) {
          return build.Apply(overflow.op, {build.Input(1), build.Constant(overflow.operand)},
                             overflow.limit);
        });
  }
  const Scheme doubles{Encoding::kPlain, StoredAs::kDouble};
  const auto reciprocal = [](ProgramBuilder& build) {
    return build.Apply(Op::kDivide, {build.RealConstant(1), build.Input(1)});
  };
  ExpectFaultOnlyIfReached(trial, "a division by -0.0",
                           WithOneBadRow(trial, doubles, Real(4), Real(-0.0)), reciprocal);

  // A test of codes may skip a whole block only for the terms that follow it.
  Table table = WithOneBadRow(trial, doubles, Real(4), Real(0));
  for (const size_t place : {0, 1}) {
    ProgramBuilder build(table);
    build.Filter(build.Apply(Op::kIsNull, {reciprocal(build)}));
    build.FilterByCodes();
    std::swap(build.program().terms[1], build.program().terms[place]);
    for (Piece& piece : table) {
      piece.partition.terms.assign(2, Evaluate{});
      piece.partition.terms[place] = CodeTest{.chunk = 2, .low = 5, .high = 9};
    }
    trial.Expect("a fault beside a term that keeps no row", build.program(), table);
  }

  // A NULL is stored as zero, and so are the rows past the end of a packed block.
  Table nulls = WithOneBadRow(trial, doubles, Real(4), kNullDatum);
  ExpectByRow(trial, "a division by NULL", nulls,
              [&](ProgramBuilder& build) { return std::vector{reciprocal(build)}; });
  Table zero = WithOneBadRow(trial, doubles, Real(0), Real(2));
  ExpectByRow(trial, "a division of NULL by zero", zero, [](ProgramBuilder& build) {
    return std::vector{build.Apply(Op::kDivide, {build.Input(3), build.Input(1)})};
  });
}

}  // namespace drumlin::gpu::check
