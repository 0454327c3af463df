// Random programs over random encodings, for what no other check thought of.
#include "cuda/check/checks.h"
#include "cuda/check/trial.h"

namespace drumlin::gpu::check {
namespace {

enum class Kind : uint8_t { kInteger, kDouble, kBoolean };

// Columns 0 and 1 are small integers, 2 is a double, and the rest are anything.
Table RandomTable(Random& random, uint32_t most_rows) {
  const std::vector<NamedColumn> choices = EveryEncoding(random);
  std::vector<ColumnSpec> columns = {Uniform(random, -2, random.Pick({0, 5, 300})),
                                     Uniform(random, 0, 50, {Encoding::kDictionary})};
  while (columns.size() < 6) {
    const ColumnSpec& column = choices[random.Below(choices.size())].column;
    if (column.scheme.stored_as == StoredAs::kString) continue;
    if (columns.size() != 2 || column.scheme.is_double()) columns.push_back(column);
  }
  for (ColumnSpec& column : columns) {
    if (random.OneIn(3)) column = WithNulls(column, random);
  }
  std::vector<uint32_t> rows(random.Between(1, 4));
  for (uint32_t& count : rows) count = random.Between(1, most_rows);
  return MakeTable(rows, columns);
}

// Draws are made in braces or in separate statements, whose order is the same in every compiler.
class Generator {
 public:
  Generator(Table& table, Random& random) : table_(table), random_(random), build_(table) {}

  Program Generate() {
    for (Piece& piece : table_) piece.partition.terms.clear();
    for (uint64_t terms = random_.Below(3); terms > 0; --terms) AddTerm();
    if (random_.OneIn(6)) {
      const NodeId value = random_.OneIn(2) ? Make(Kind::kDouble, 2) : Narrow(2);
      build_.program().top_rows = {value,
                                   {random_.Below(50) + 1, random_.OneIn(2), random_.OneIn(2)}};
      return build_.program();
    }
    AddKeys();
    for (uint64_t count = random_.Below(5); count > 0; --count) {
      const NodeId value = Make(AnyKind(), 2);
      using enum Reduction;
      const Reduction reduction = random_.Pick({kCount, kSum, kSum, kMin, kMax});
      build_.Reduce(reduction == kSum && !build_.CanSum(value) ? kMax : reduction, value);
    }
    return build_.program();
  }

 private:
  void AddTerm() {
    build_.Filter(Make(Kind::kBoolean, 2));
    for (Piece& piece : table_) {
      TermTest test = Evaluate{};
      if (random_.OneIn(6)) test = EveryRow{};
      if (random_.OneIn(6)) test = RandomCodeTest(piece, random_.Below(2), random_);
      piece.partition.terms.push_back(std::move(test));
    }
  }

  void AddKeys() {
    UInt128 keys = 1;
    for (uint64_t count = random_.Below(4); count > 0; --count) {
      const NodeId value = random_.OneIn(4) ? Make(Kind::kBoolean, 1) : Narrow(1);
      const Range bounds = build_.node(value).bounds;
      const UInt128 radix = bounds.max - bounds.min + 2;
      if (keys * radix > UINT64_MAX) continue;
      keys *= radix;
      build_.GroupBy(value);
    }
    build_.program().expected_groups = random_.Pick({1, 100, 10'000});
  }

  Kind AnyKind() {
    return random_.Pick({Kind::kInteger, Kind::kInteger, Kind::kDouble, Kind::kBoolean});
  }

  // An integer that fits 64 bits.
  NodeId Narrow(int depth) {
    const NodeId value = Make(Kind::kInteger, depth);
    const Range bounds = build_.node(value).bounds;
    return FitsInt64(bounds.min) && FitsInt64(bounds.max) ? value : build_.Input(0);
  }

  // Some are shared, so that one node is reached by different rows in different places.
  NodeId Make(Kind kind, int depth) {
    std::vector<NodeId>& made = made_[static_cast<int>(kind)];
    if (!made.empty() && random_.OneIn(5)) return made[random_.Below(made.size())];
    const NodeId id = depth == 0 || random_.OneIn(5) ? Leaf(kind)
                      : random_.OneIn(4)             ? Choice(kind, depth - 1)
                      : kind == Kind::kBoolean       ? Condition(depth - 1)
                                                     : Arithmetic(kind, depth - 1);
    made.push_back(id);
    return id;
  }

  NodeId Leaf(Kind kind) {
    const auto& samples = table_[0].samples;
    if (random_.OneIn(25)) return build_.Null(kind == Kind::kDouble);
    if (kind == Kind::kBoolean) {
      if (random_.OneIn(4)) return build_.IsMissing(random_.Below(samples.size()));
      return Comparison(0);
    }
    if (random_.OneIn(4)) {
      if (kind == Kind::kDouble) return build_.RealConstant(random_.Between(-20, 20) / 8.0);
      return build_.Constant(random_.Pick<Int128>({0, 1, -1, 7, 100, INT32_MAX, kPowersOfTen[20]}));
    }
    for (;;) {
      const uint32_t input = random_.Below(samples.size());
      if (samples[input]->is_double == (kind == Kind::kDouble)) return build_.Input(input);
    }
  }

  NodeId Choice(Kind kind, int depth) {
    if (random_.OneIn(2))
      return build_.Apply(Op::kCoalesce, {Make(kind, depth), Make(kind, depth)});
    return build_.Apply(Op::kCase,
                        {Make(Kind::kBoolean, depth), Make(kind, depth), Make(kind, depth)});
  }

  NodeId Comparison(int depth) {
    const Kind kind = random_.OneIn(3) ? Kind::kDouble : Kind::kInteger;
    const NodeId sides[] = {Make(kind, depth), Make(kind, depth)};
    return build_.Compare(sides[0], static_cast<CompareOp>(random_.Below(6)), sides[1]);
  }

  NodeId Condition(int depth) {
    const Op op =
        random_.Pick({Op::kCompare, Op::kCompare, Op::kAnd, Op::kOr, Op::kNot, Op::kIsNull});
    if (op == Op::kCompare) return Comparison(depth);
    if (op == Op::kIsNull) return build_.Apply(op, {Make(AnyKind(), depth)});
    if (op == Op::kNot) return build_.Apply(op, {Make(Kind::kBoolean, depth)});
    return build_.Apply(op, {Make(Kind::kBoolean, depth), Make(Kind::kBoolean, depth)});
  }

  NodeId Arithmetic(Kind kind, int depth) {
    if (kind == Kind::kDouble && random_.OneIn(4)) {
      const NodeId integer = Narrow(depth);
      return build_.ToDouble(integer, random_.Pick({1.0, 100.0}));
    }
    Op op = random_.Pick({Op::kAdd, Op::kSubtract, Op::kMultiply});
    if (kind == Kind::kDouble && random_.OneIn(6)) op = Op::kDivide;
    const Range limit = random_.OneIn(5) ? Range{INT64_MIN, INT64_MAX} : kWidestBounds;
    return build_.Apply(op, {Make(kind, depth), Make(kind, depth)}, limit);
  }

  Table& table_;
  Random& random_;
  ProgramBuilder build_;
  std::vector<NodeId> made_[3];  // By kind.
};

}  // namespace

void CheckRandomPrograms(Trial& trial) {
  constexpr int kProgramsPerTable = 10;
  Random& random = trial.random();
  const int programs = trial.BySize(60, 400, 3000);
  int faults = 0;
  Table table;
  for (int i = 0; i < programs; ++i) {
    if (i % kProgramsPerTable == 0) table = RandomTable(random, trial.BySize(1500, 2500, 6000));
    const Program program = Generator(table, random).Generate();
    const Plan plan{.partitions_per_batch = random.Below(3) + 1};
    if (trial.Expect("program " + std::to_string(i), program, table, plan).has_fault) ++faults;
  }
  trial.Require(faults < programs / 2, "most random programs end in a fault, and so show little");
}

}  // namespace drumlin::gpu::check
