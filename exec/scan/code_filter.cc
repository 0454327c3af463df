#include "exec/scan/code_filter.h"

#include <algorithm>

#include "exec/scan/passing_range.h"
#include "functions/evaluator.h"
#include "kernels/block_search.h"

namespace drumlin {
namespace {

// So few values cost less to evaluate than one block does, whatever the predicate.
constexpr size_t kSmallDomain = 256;

}  // namespace

bool ComparesColumnWithConstant(const Expression& term) {
  return term.kind == ExpressionKind::kCompare &&
         term.arguments[0]->kind == ExpressionKind::kColumn &&
         term.arguments[1]->kind == ExpressionKind::kConstant &&
         !term.arguments[1]->value.is_null();
}

const Expression* FindLikeOfColumn(const Expression& term) {
  const Expression& call = term.kind == ExpressionKind::kNot ? *term.arguments[0] : term;
  const bool is_like =
      call.kind == ExpressionKind::kCall && call.function->intrinsic == Intrinsic::kLike &&
      call.function->like.pieces.size() > 1 && call.arguments[0]->kind == ExpressionKind::kColumn;
  return is_like ? &call : nullptr;
}

std::optional<CodeFilter> CodeFilter::Make(const ExpressionPtr& predicate, size_t column,
                                           bool costly, const Chunk& chunk) {
  return MakeWithin(predicate, column, costly ? chunk.rows() / 2 : 0, chunk);
}

std::optional<CodeFilter> CodeFilter::MakeWithin(const ExpressionPtr& predicate, size_t column,
                                                 size_t max_domain, const Chunk& chunk) {
  CodeFilter filter(chunk);
  if (filter.FromNullTest(*predicate)) return filter;
  if (chunk.codes() == nullptr) return std::nullopt;
  if (filter.FromComparisons(predicate)) return filter;
  const size_t affordable = std::max(kSmallDomain, max_domain);
  if (filter.FromPattern(*predicate, affordable)) return filter;
  if (chunk.DomainSize() <= affordable && filter.FromDomain(predicate, column)) return filter;
  return std::nullopt;
}

bool CodeFilter::FromNullTest(const Expression& predicate) {
  const bool negated = predicate.kind == ExpressionKind::kNot;
  const Expression& test = negated ? *predicate.arguments[0] : predicate;
  if (test.kind != ExpressionKind::kIsNull || test.arguments[0]->kind != ExpressionKind::kColumn) {
    return false;
  }
  keeps_nulls_ = !negated;
  fixed_ = negated ? Match::kEveryRow : Match::kNoRow;
  return true;
}

bool CodeFilter::FromComparisons(const ExpressionPtr& predicate) {
  using enum CompareOp;
  const std::vector<ExpressionPtr> terms = Conjuncts(predicate);
  PassingRange<UInt128> codes{0, UInt128{chunk_->codes()->max_code()} + 1};
  for (const ExpressionPtr& term : terms) {
    if (!ComparesColumnWithConstant(*term) || (term->op == kNotEqual && terms.size() > 1)) {
      return false;
    }
    codes.Narrow(term->op, [&](bool or_equal) {
      return chunk_->CountCodesBelow(term->arguments[1]->value, !or_equal);
    });
  }
  SetRange(codes.begin, codes.end, terms[0]->op != kNotEqual);
  return true;
}

void CodeFilter::SetRange(UInt128 begin, UInt128 end, bool inside) {
  if (begin >= end) fixed_ = inside ? Match::kNoRow : Match::kEveryRow;
  range_ = {static_cast<uint64_t>(begin), static_cast<uint64_t>(end - 1)};
  inside_ = inside;
}

bool CodeFilter::FromPattern(const Expression& predicate, size_t max_domain) {
  const Expression* like = FindLikeOfColumn(predicate);
  if (like == nullptr) return false;
  const std::vector<std::string>& pieces = like->function->like.pieces;
  const bool negated = like != &predicate;
  const size_t codes = chunk_->codes()->max_code() + 1;
  if (pieces.size() == 2 && pieces[1].empty()) {
    // The strings that start alike lie together, up to the first with a greater start.
    std::string past = pieces[0];
    while (!past.empty() && static_cast<uint8_t>(past.back()) == UINT8_MAX) past.pop_back();
    if (!past.empty()) past.back() = static_cast<char>(static_cast<uint8_t>(past.back()) + 1);
    const auto below = [&](const std::string& text) {
      return chunk_->CountCodesBelow(Value::String(chunk_->type(), text), false);
    };
    SetRange(below(pieces[0]), past.empty() ? codes : below(past), !negated);
    return true;
  }
  const std::unique_ptr<BlockSearch> search = chunk_->SearchDomain(pieces);
  if (search == nullptr || chunk_->DomainSize() > max_domain) return false;
  std::vector<Mask> passing(BlockCount(codes), kAllRows);
  for (size_t block = 0; block < passing.size(); ++block) {
    search->Keep(block, passing[block]);
    if (negated) passing[block] = kAllRows - passing[block];
  }
  SetCodes(passing);
  return true;
}

bool CodeFilter::FromDomain(const ExpressionPtr& predicate, size_t column) {
  const std::optional<Column> verdicts = TryEvaluateOver(predicate, column, chunk_->Domain());
  if (!verdicts) return false;
  std::vector<Mask> passing(BlockCount(verdicts->size()), kAllRows);
  for (size_t block = 0; block < passing.size(); ++block) {
    const Vector values = verdicts->View(block);
    const size_t rows = std::min(kBlockRows, verdicts->size() - block * kBlockRows);
    KeepInRange(values.As<uint64_t>(), 1, UINT64_MAX - 1, rows, passing[block]);
    if (values.validity != nullptr) passing[block] &= *values.validity;
  }
  const size_t null_place = verdicts->size() - 1;
  keeps_nulls_ =
      chunk_->has_nulls() && passing[null_place / kBlockRows].Test(null_place % kBlockRows);
  SetCodes(passing);
  return true;
}

void CodeFilter::SetCodes(std::span<const Mask> passing) {
  const size_t codes = chunk_->codes()->max_code() + 1;
  std::vector<uint32_t> set(codes / 32 + 3);
  std::memcpy(set.data(), passing.data(), (codes + 7) / 8);
  set[codes / 32] &= (uint32_t{1} << (codes % 32)) - 1;

  // The codes that differ from the one before. With at most two, the set is a range.
  std::vector<size_t> changes;
  const uint32_t first_passes = set[0] & 1;
  uint32_t carry = first_passes;
  for (size_t word = 0; word * 32 < codes && changes.size() <= 2; ++word) {
    for (uint32_t bits = set[word] ^ (set[word] << 1 | carry); bits != 0; bits &= bits - 1) {
      const size_t code = word * 32 + std::countr_zero(bits);
      if (code < codes) changes.push_back(code);
    }
    carry = set[word] >> 31;
  }
  if (changes.size() <= 2) {
    changes.resize(2, codes);
    SetRange(changes[0], changes[1], first_passes == 0);
    return;
  }
  set_ = std::move(set);
  set_below_.resize(set_.size());
  for (size_t word = 1; word < set_.size(); ++word) {
    set_below_[word] = set_below_[word - 1] + std::popcount(set_[word - 1]);
  }
}

uint32_t CodeFilter::CountInSetBelow(uint64_t code) const {
  const uint32_t lesser = set_[code / 32] & ((uint32_t{1} << (code % 32)) - 1);
  return set_below_[code / 32] + std::popcount(lesser);
}

gpu::TermTest CodeFilter::ForDevice(uint32_t place) const {
  gpu::CodeTest test{.chunk = place, .keeps_nulls = keeps_nulls_};
  if (fixed_ != Match::kSomeRows) {
    test.inside = fixed_ == Match::kEveryRow;
  } else if (set_.empty()) {
    test.low = range_.low;
    test.high = range_.high;
    test.inside = inside_;
  } else {
    test.set = set_;
  }
  const bool keeps_values =
      test.set.empty() && test.inside && test.low == 0 && test.high >= chunk_->codes()->max_code();
  if (keeps_values && (keeps_nulls_ || !chunk_->has_nulls())) return gpu::EveryRow{};
  return test;
}

Match CodeFilter::VerdictOfCodes(size_t block) const {
  if (fixed_ != Match::kSomeRows) return fixed_;
  const CodeRange bounds = chunk_->codes()->Bounds(block);
  if (!set_.empty()) {
    const uint64_t passing = CountInSetBelow(bounds.high + 1) - CountInSetBelow(bounds.low);
    if (passing == 0) return Match::kNoRow;
    return passing > bounds.high - bounds.low ? Match::kEveryRow : Match::kSomeRows;
  }
  if (bounds.high < range_.low || bounds.low > range_.high) {
    return inside_ ? Match::kNoRow : Match::kEveryRow;
  }
  if (bounds.low >= range_.low && bounds.high <= range_.high) {
    return inside_ ? Match::kEveryRow : Match::kNoRow;
  }
  return Match::kSomeRows;
}

Match CodeFilter::Verdict(size_t block) const {
  const Match of_codes = VerdictOfCodes(block);
  const Match of_nulls = keeps_nulls_ ? Match::kEveryRow : Match::kNoRow;
  // A block of NULLs alone has one code, so the validity need not be read in the usual case.
  if (!chunk_->has_nulls() || of_codes == of_nulls || of_codes == Match::kSomeRows) return of_codes;
  const size_t valid = CountValid(block);
  if (valid == 0) return of_nulls;
  return valid == chunk_->RowsIn(block) ? of_codes : Match::kSomeRows;
}

BlockVerdicts CodeFilter::Verdicts(size_t first, uint32_t wanted) const {
  const auto verdict_of = [this](size_t block) { return Verdict(block); };
  if (fixed_ != Match::kSomeRows || !set_.empty() || keeps_nulls_) {
    return BlockVerdicts::Of(first, wanted, verdict_of);
  }
  const auto [meeting, within] = chunk_->codes()->FindBlocks(first, std::bit_width(wanted), range_);
  const uint32_t passing = (inside_ ? within : ~meeting) & wanted;
  // Where every code passes, the NULLs decide.
  BlockVerdicts verdicts = chunk_->has_nulls() ? BlockVerdicts::Of(first, passing, verdict_of)
                                               : BlockVerdicts{.every_row = passing};
  verdicts.some_rows |= meeting & ~within & wanted;
  return verdicts;
}

size_t CodeFilter::CountValid(size_t block) const {
  const Mask& valid = *chunk_->Validity(block);
  const size_t rows = chunk_->RowsIn(block);
  return rows == kBlockRows ? CountRows(valid) : CountRows(valid & Mask::FirstRows(rows));
}

void CodeFilter::KeepCodes(size_t block, Mask& rows) const {
  if (set_.empty()) {
    chunk_->codes()->KeepRange(block, range_, inside_, rows);
  } else {
    chunk_->codes()->KeepSet(block, set_.data(), rows);
  }
}

void CodeFilter::Keep(size_t block, Mask& rows) const {
  if (!chunk_->has_nulls()) return KeepCodes(block, rows);
  const Mask& valid = *chunk_->Validity(block);
  Mask kept_nulls;
  if (keeps_nulls_) kept_nulls = rows - valid;
  rows &= valid;
  const Match of_codes = VerdictOfCodes(block);
  if (of_codes == Match::kNoRow) rows = Mask{};
  if (of_codes == Match::kSomeRows) KeepCodes(block, rows);
  if (keeps_nulls_) rows |= kept_nulls;
}

}  // namespace drumlin
