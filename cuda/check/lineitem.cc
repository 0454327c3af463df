#include "cuda/check/lineitem.h"

#include <algorithm>

#include "cuda/check/program_builder.h"

namespace drumlin::gpu::check {
namespace {

// Decimals are in hundredths, and dates in days since 1970.
enum Column : uint32_t {
  kPartKey,
  kSupplierKey,
  kQuantity,
  kPrice,
  kDiscount,
  kTax,
  kShipDate,
  kReturnFlag,
  kLineStatus,
  kColumns,
};

// Of scale factor 10.
constexpr int64_t kParts = 2'000'000;
constexpr int64_t kSuppliers = 100'000;

constexpr int64_t kFirstOrderDate = 8035;   // 1992-01-01
constexpr int64_t kLastOrderDate = 10'440;  // 1998-08-02
constexpr int64_t kToday = 9298;            // 1995-06-17

constexpr Range kBounds[kColumns] = {{1, kParts},
                                     {1, kSuppliers},
                                     {100, 5000},
                                     {90'000, 10'495'000},
                                     {0, 10},
                                     {0, 8},
                                     {kFirstOrderDate + 1, kLastOrderDate + 121},
                                     {0, 2},
                                     {0, 1}};

std::array<int64_t, kColumns> MakeRow(int64_t order_date, Random& random) {
  const int64_t part = random.Between(1, kParts);
  const int64_t stride = kSuppliers / 4 + (part - 1) / kSuppliers;
  const int64_t quantity = random.Between(1, 50);
  const int64_t shipped = order_date + random.Between(1, 121);
  const bool received = shipped + random.Between(1, 30) <= kToday;
  return {part,
          (part + random.Between(0, 3) * stride) % kSuppliers + 1,
          quantity * 100,
          quantity * (90'000 + part / 10 % 20'001 + 100 * (part % 1000)),
          random.Between(0, 10),
          random.Between(0, 8),
          shipped,
          received ? 2 * random.Between(0, 1) : 1,
          shipped > kToday ? 1 : 0};
}

// The codes of a frame that stand for the values of `range`.
CodeTest TestOf(uint32_t chunk, const ChunkLayout& layout, Range range) {
  const Int128 low = std::max<Int128>(range.min - layout.base, 0);
  if (range.max < layout.base) return {.chunk = chunk, .inside = false};
  return {.chunk = chunk,
          .low = static_cast<uint64_t>((low + layout.step - 1) / layout.step),
          .high = static_cast<uint64_t>((range.max - layout.base) / layout.step)};
}

class QueryBuilder {
 public:
  explicit QueryBuilder(uint64_t rows) : build_(no_table_) { build_.program().max_rows = rows; }

  ProgramBuilder* operator->() { return &build_; }

  NodeId Read(Column column) {
    std::vector<Node>& nodes = build_.program().nodes;
    nodes.push_back({.op = Op::kInput,
                     .bounds = kBounds[column],
                     .input = static_cast<uint32_t>(inputs_.size())});
    inputs_.push_back(column);
    return nodes.size() - 1;
  }

  void Keep(Column column, Range range) {
    build_.FilterByCodes();
    terms_.emplace_back(column, range);
  }

  Query Finish(std::string name, double target_share, std::optional<TopGroups> only = {}) {
    return {std::move(name), target_share, build_.program(), only,
            [inputs = inputs_, terms = terms_](const Piece& all) {
              return Prepare(all, inputs, terms);
            }};
  }

 private:
  using Terms = std::vector<std::pair<Column, Range>>;

  static Piece Prepare(const Piece& all, const std::vector<Column>& inputs, const Terms& terms) {
    Piece piece{.partition = {.number = all.partition.number, .rows = all.partition.rows},
                .copies = all.copies};
    const auto place_of = [&](Column column) -> uint32_t {
      const auto found = std::ranges::find(piece.samples, all.samples[column]);
      if (found != piece.samples.end()) return found - piece.samples.begin();
      piece.samples.push_back(all.samples[column]);
      piece.partition.chunks.push_back(all.partition.chunks[column]);
      return piece.samples.size() - 1;
    };
    for (const auto& [column, range] : terms) {
      piece.partition.terms.emplace_back(
          TestOf(place_of(column), all.partition.chunks[column].layout, range));
    }
    for (const Column column : inputs) {
      Input input{place_of(column)};
      if (column >= kReturnFlag) input.lookup = NumbersOf(*all.samples[column]);
      piece.partition.inputs.emplace_back(std::move(input));
    }
    return piece;
  }

  static std::shared_ptr<const Lookup> NumbersOf(const Sample& strings) {
    auto lookup = std::make_shared<Lookup>();
    lookup->values.resize(strings.chunk.layout.codes.max_code + 1);
    for (size_t row = 0; row < strings.values.size(); ++row) {
      lookup->values[strings.codes[row]] = static_cast<int64_t>(strings.values[row].integer);
    }
    return lookup;
  }

  Table no_table_;
  ProgramBuilder build_;
  std::vector<Column> inputs_;
  Terms terms_;
};

Query Q6(uint64_t rows) {
  QueryBuilder query(rows);
  query.Keep(kShipDate, {8766, 9130});  // 1994
  query.Keep(kDiscount, {5, 7});
  query.Keep(kQuantity, {0, 2399});
  query->Reduce(Reduction::kSum,
                query->Apply(Op::kMultiply, {query.Read(kPrice), query.Read(kDiscount)}));
  return query.Finish("q6", 0.5);
}

Query Q1(uint64_t rows) {
  QueryBuilder query(rows);
  query.Keep(kShipDate, {0, 10'471});  // 1998-09-02
  query->GroupBy(query.Read(kReturnFlag));
  query->GroupBy(query.Read(kLineStatus));
  const NodeId price = query.Read(kPrice);
  const NodeId discount = query.Read(kDiscount);
  const NodeId one = query->Constant(100);
  const NodeId net =
      query->Apply(Op::kMultiply, {price, query->Apply(Op::kSubtract, {one, discount})});
  const NodeId charge =
      query->Apply(Op::kMultiply, {net, query->Apply(Op::kAdd, {one, query.Read(kTax)})});
  // Its three averages and its count follow from these sums and each group's rows.
  for (const NodeId value : {query.Read(kQuantity), price, net, charge, discount}) {
    query->Reduce(Reduction::kSum, value);
  }
  query->program().expected_groups = 6;
  return query.Finish("q1", 0.25);
}

Query BestSuppliers(uint64_t rows) {
  QueryBuilder query(rows);
  query->GroupBy(query.Read(kSupplierKey));
  query->Reduce(Reduction::kSum, query.Read(kPrice));
  query->program().expected_groups = kSuppliers;
  return query.Finish("supplier", 0, TopGroups{0, {.count = 10, .descending = true}});
}

Query CommonestPairs(uint64_t rows, uint64_t distinct_rows) {
  QueryBuilder query(rows);
  query->GroupBy(query.Read(kPartKey));
  query->GroupBy(query.Read(kSupplierKey));
  query->program().expected_groups = std::min<uint64_t>(distinct_rows, 4 * kParts);
  return query.Finish("two_keys", 0, TopGroups{{}, {.count = 10, .descending = true}});
}

Query DearestRows(uint64_t rows) {
  QueryBuilder query(rows);
  query->program().top_rows = {query.Read(kPrice), {.count = 100, .descending = true}};
  return query.Finish("top_rows", 0);
}

}  // namespace

Piece MakeLineitem(uint64_t number, uint32_t rows, uint64_t seed) {
  Random random(Random(seed + number).Next());
  std::vector<std::array<int64_t, kColumns>> made;
  while (made.size() < rows) {
    const int64_t order_date = random.Between(kFirstOrderDate, kLastOrderDate);
    for (int64_t lines = random.Between(1, 7); lines > 0; --lines) {
      made.push_back(MakeRow(order_date, random));
    }
  }
  std::vector<ColumnSpec> columns;
  for (uint32_t column = 0; column < kColumns; ++column) {
    const Scheme strings{Encoding::kDictionary, StoredAs::kString};
    columns.push_back({column >= kReturnFlag ? strings : Scheme{},
                       [&made, column](uint64_t row) { return Integer(made[row][column]); }});
  }
  return MakePiece(number, 0, rows, columns);
}

std::vector<Query> LineitemQueries(uint64_t rows, uint64_t distinct_rows) {
  return {Q6(rows), Q1(rows), BestSuppliers(rows), CommonestPairs(rows, distinct_rows),
          DearestRows(rows)};
}

}  // namespace drumlin::gpu::check
