#include "exec/scan/block_filter.h"

#include <algorithm>

#include "core/zone_map.h"
#include "exec/scan/code_filter.h"
#include "exec/scan/passing_range.h"
#include "kernels/block_search.h"

namespace drumlin {
namespace {

using FilterPtr = std::unique_ptr<BlockFilter>;

// Any predicate: decodes its columns and evaluates it.
class DecodingFilter : public BlockFilter {
 public:
  DecodingFilter(ExpressionPtr predicate, PartitionReader& reader, bool pruning)
      : block_(reader),
        predicate_(std::move(predicate)),
        reader_(reader),
        evaluator_({&predicate_, 1}),
        partitions_until_pruning_(pruning ? 0 : SIZE_MAX) {}

  // Pruning a block costs a good part of evaluating it, so after each partition where it settled
  // none, it is left out for twice as many.
  void Open() override {
    verdicts_.clear();
    if (partitions_until_pruning_ > 0) {
      --partitions_until_pruning_;
      return;
    }
    if (reader_.rows() <= kBlockRows) return;
    verdicts_ = Prune(predicate_, BlockZones());
    const bool useless = std::ranges::count(verdicts_, Match::kSomeRows) == std::ssize(verdicts_);
    pause_ = useless ? std::min(2 * pause_ + 1, kMaxPause) : 0;
    partitions_until_pruning_ = pause_;
  }

  Match Verdict(size_t block) const override {
    return verdicts_.empty() ? Match::kSomeRows : verdicts_[block];
  }

  void Keep(size_t block, Mask& rows) override {
    block_.MoveTo(block, rows);
    block_.CompactIfSparse();
    evaluator_.Reset(block_);
    rows = block_.selection().RowsOf(evaluator_.Select(0));
  }

 protected:
  PartitionReader& reader() const { return reader_; }

 private:
  static constexpr size_t kMaxPause = 15;

  ZoneMap BlockZones() const {
    ZoneMap zones;
    for (size_t block = 0; block < BlockCount(reader_.rows()); ++block) {
      zones.row_counts.push_back(reader_.RowsIn(block));
    }
    zones.columns.resize(reader_.column_count());
    for (const size_t column : ColumnsOf(*predicate_)) {
      zones.columns[column] = std::make_shared<ColumnZones>(reader_.ChunkOf(column)->BlockZones());
    }
    return zones;
  }

  ScanBlock block_;
  ExpressionPtr predicate_;
  PartitionReader& reader_;
  Evaluator evaluator_;
  std::vector<Match> verdicts_;
  size_t partitions_until_pruning_;
  size_t pause_ = 0;
};

// [NOT] LIKE: searches free text a block at a time, without making a string of each row.
class TextFilter final : public DecodingFilter {
 public:
  TextFilter(const ExpressionPtr& predicate, const Expression& like, PartitionReader& reader)
      : DecodingFilter(predicate, reader, false),
        pieces_(like.function->like.pieces),
        column_(like.arguments[0]->column),
        negated_(&like != predicate.get()) {}

  void Open() override { search_ = reader().ChunkOf(column_)->Search(pieces_); }

  void Keep(size_t block, Mask& rows) override {
    if (search_ == nullptr || CountRows(rows) <= kMaxPickedRows) {
      DecodingFilter::Keep(block, rows);
      return;
    }
    if (const Mask* valid = reader().ChunkOf(column_)->Validity(block)) rows &= *valid;
    Mask matching = rows;
    search_->Keep(block, matching);
    rows = negated_ ? rows - matching : matching;
  }

 private:
  const std::vector<std::string>& pieces_;
  size_t column_;
  bool negated_;
  std::unique_ptr<BlockSearch> search_;
};

// A string against a constant: most rows of free text are settled by their first symbol.
class TextCompareFilter final : public DecodingFilter {
 public:
  TextCompareFilter(const ExpressionPtr& predicate, PartitionReader& reader)
      : DecodingFilter(predicate, reader, false), compare_(*predicate) {}

  void Open() override {
    const std::string_view constant = compare_.arguments[1]->value.string();
    sieve_ =
        reader().ChunkOf(compare_.arguments[0]->column)->SieveByStart([&](std::string_view start) {
          return constant.starts_with(start) || Satisfies(compare_.op, Compare(start, constant));
        });
  }

  void Keep(size_t block, Mask& rows) override {
    if (sieve_ != nullptr) sieve_->Keep(block, rows);
    if (rows.Any()) DecodingFilter::Keep(block, rows);
  }

 private:
  const Expression& compare_;
  std::unique_ptr<BlockSearch> sieve_;
};

// Of OrderedBits, which are all below INT64_MAX.
using FloatingRange = PassingRange<int64_t>;

// For comparisons of one floating-point column with constants, joined by AND.
std::optional<FloatingRange> AsFloatingRange(const ExpressionPtr& predicate) {
  if (ColumnsOf(*predicate).size() != 1) return std::nullopt;
  FloatingRange range{INT64_MIN, INT64_MAX};
  for (const ExpressionPtr& term : Conjuncts(predicate)) {
    if (!ComparesColumnWithConstant(*term) || !term->arguments[0]->type.IsFloating() ||
        term->op == CompareOp::kNotEqual) {
      return std::nullopt;
    }
    const int64_t bits = OrderedBits(term->arguments[1]->value.floating());
    range.Narrow(term->op, [bits](bool or_equal) { return or_equal ? bits : bits + 1; });
  }
  return range;
}

// A range of doubles, where exceptions keep a chunk's codes from standing for all its values.
class FloatingRangeFilter final : public DecodingFilter {
 public:
  FloatingRangeFilter(const ExpressionPtr& predicate, FloatingRange range, PartitionReader& reader,
                      bool pruning)
      : DecodingFilter(predicate, reader, pruning),
        column_(ColumnsOf(*predicate)[0]),
        range_(range) {}

  void Open() override {
    DecodingFilter::Open();
    search_ = reader().ChunkOf(column_)->SearchBetween(range_.begin, range_.end - 1);
  }

  void Keep(size_t block, Mask& rows) override {
    if (search_ == nullptr) return DecodingFilter::Keep(block, rows);
    if (const Mask* valid = reader().ChunkOf(column_)->Validity(block)) rows &= *valid;
    search_->Keep(block, rows);
  }

 private:
  size_t column_;
  FloatingRange range_;
  std::unique_ptr<BlockSearch> search_;
};

// AND or OR. Each part sees only the rows that the parts before it left open.
class LogicFilter final : public BlockFilter {
 public:
  LogicFilter(bool is_and, std::vector<FilterPtr> parts)
      : is_and_(is_and), parts_(std::move(parts)) {}

  void Open() override {
    for (const FilterPtr& part : parts_) part->Open();
  }

  Match Verdict(size_t block) const override {
    Match verdict = is_and_ ? Match::kEveryRow : Match::kNoRow;
    for (const FilterPtr& part : parts_) {
      const Match own = part->Verdict(block);
      verdict = is_and_ ? std::min(verdict, own) : std::max(verdict, own);
    }
    return verdict;
  }

  void Keep(size_t block, Mask& rows) override {
    Mask open = rows;
    for (const FilterPtr& part : parts_) {
      if (!open.Any()) break;
      Mask passing = open;
      part->Apply(block, passing);
      open = is_and_ ? passing : open - passing;
    }
    rows = is_and_ ? open : rows - open;
  }

 private:
  bool is_and_;
  std::vector<FilterPtr> parts_;
};

FilterPtr CompileByStructure(const ExpressionPtr& predicate, PartitionReader& reader,
                             bool pruning) {
  if (const std::optional<FloatingRange> range = AsFloatingRange(predicate)) {
    return std::make_unique<FloatingRangeFilter>(predicate, *range, reader, pruning);
  }
  if (predicate->kind == ExpressionKind::kAnd || predicate->kind == ExpressionKind::kOr) {
    std::vector<FilterPtr> parts;
    for (const ExpressionPtr& part : predicate->arguments) {
      parts.push_back(CompileFilter(part, reader, pruning));
    }
    return std::make_unique<LogicFilter>(predicate->kind == ExpressionKind::kAnd, std::move(parts));
  }
  if (ComparesColumnWithConstant(*predicate) && predicate->arguments[0]->type.IsString() &&
      predicate->op != CompareOp::kNotEqual) {
    return std::make_unique<TextCompareFilter>(predicate, reader);
  }
  if (const Expression* like = FindLikeOfColumn(*predicate)) {
    return std::make_unique<TextFilter>(predicate, *like, reader);
  }
  return std::make_unique<DecodingFilter>(predicate, reader, pruning);
}

// A predicate on one column: works on codes in each chunk that allows it. That settles blocks by
// their bounds, so with pruning off it works on values.
class OneColumnFilter final : public BlockFilter {
 public:
  OneColumnFilter(ExpressionPtr predicate, size_t column, PartitionReader& reader, bool pruning)
      : predicate_(std::move(predicate)),
        column_(column),
        costly_(IsCostly(*predicate_)),
        reader_(reader),
        pruning_(pruning) {}

  void Open() override {
    if (pruning_) {
      on_codes_ = CodeFilter::Make(predicate_, column_, costly_, *reader_.ChunkOf(column_));
    }
    if (on_codes_) return;
    if (on_values_ == nullptr) on_values_ = CompileByStructure(predicate_, reader_, pruning_);
    on_values_->Open();
  }

  Match Verdict(size_t block) const override {
    return on_codes_ ? on_codes_->Verdict(block) : on_values_->Verdict(block);
  }
  BlockVerdicts Verdicts(size_t first, uint32_t wanted) const override {
    return on_codes_ ? on_codes_->Verdicts(first, wanted) : on_values_->Verdicts(first, wanted);
  }

  void Keep(size_t block, Mask& rows) override {
    if (on_codes_) {
      on_codes_->Keep(block, rows);
    } else {
      on_values_->Keep(block, rows);
    }
  }

 private:
  ExpressionPtr predicate_;
  size_t column_;
  bool costly_;
  PartitionReader& reader_;
  bool pruning_;
  std::optional<CodeFilter> on_codes_;
  FilterPtr on_values_;
};

}  // namespace

FilterPtr CompileFilter(const ExpressionPtr& predicate, PartitionReader& reader, bool pruning) {
  // Kept whole, so that a volatile value that two parts share is drawn once.
  if (IsVolatile(*predicate)) return std::make_unique<DecodingFilter>(predicate, reader, pruning);
  const std::vector<size_t> columns = ColumnsOf(*predicate);
  if (columns.size() != 1) return CompileByStructure(predicate, reader, pruning);
  return std::make_unique<OneColumnFilter>(predicate, columns[0], reader, pruning);
}

}  // namespace drumlin
