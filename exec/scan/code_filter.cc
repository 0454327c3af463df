#include "exec/scan/code_filter.h"

#include <algorithm>

#include "functions/evaluator.h"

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
  UInt128 begin = 0;
  UInt128 end = UInt128{chunk_->codes()->max_code()} + 1;
  for (const ExpressionPtr& term : terms) {
    if (!ComparesColumnWithConstant(*term) || (term->op == kNotEqual && terms.size() > 1)) {
      return false;
    }
    const CompareOp op = term->op;
    const Value& constant = term->arguments[1]->value;
    if (op != kLess && op != kLessEqual) {
      begin = std::max(begin, chunk_->CountCodesBelow(constant, op == kGreater));
    }
    if (op != kGreater && op != kGreaterEqual) {
      end = std::min(end, chunk_->CountCodesBelow(constant, op != kLess));
    }
  }
  SetRange(begin, end, terms[0]->op != kNotEqual);
  return true;
}

void CodeFilter::SetRange(UInt128 begin, UInt128 end, bool inside) {
  if (begin >= end) fixed_ = inside ? Match::kNoRow : Match::kEveryRow;
  range_ = {static_cast<uint64_t>(begin), static_cast<uint64_t>(end - 1)};
  inside_ = inside;
}

bool CodeFilter::FromDomain(const ExpressionPtr& predicate, size_t column) {
  const std::optional<Column> verdicts = TryEvaluateOver(predicate, column, chunk_->Domain());
  if (!verdicts) return false;
  const auto passes = [&](size_t place) {
    return !verdicts->IsNull(place) && verdicts->values<int64_t>()[place] != 0;
  };
  const size_t codes = chunk_->codes()->max_code() + 1;
  keeps_nulls_ = chunk_->has_nulls() && passes(codes);

  std::vector<size_t> changes;
  for (size_t code = 1; code < codes && changes.size() <= 2; ++code) {
    if (passes(code) != passes(code - 1)) changes.push_back(code);
  }
  if (changes.size() <= 2) {
    changes.resize(2, codes);
    SetRange(changes[0], changes[1], !passes(0));
    return true;
  }
  set_.resize(codes / 32 + 3);
  set_below_.resize(codes + 1);
  for (size_t code = 0; code < codes; ++code) {
    const auto bit = static_cast<uint32_t>(passes(code));
    set_[code / 32] |= bit << (code % 32);
    set_below_[code + 1] = set_below_[code] + bit;
  }
  return true;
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
    const uint64_t passing = set_below_[bounds.high + 1] - set_below_[bounds.low];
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
  if (!chunk_->has_nulls()) return of_codes;
  const Mask rows = Mask::FirstRows(chunk_->RowsIn(block));
  const Mask nulls = rows - *chunk_->Validity(block);
  const Match of_nulls = keeps_nulls_ ? Match::kEveryRow : Match::kNoRow;
  if (nulls == rows) return of_nulls;
  return !nulls.Any() || of_codes == of_nulls ? of_codes : Match::kSomeRows;
}

void CodeFilter::Keep(size_t block, Mask& rows) const {
  const Mask* valid = chunk_->Validity(block);
  Mask kept_nulls{};
  if (valid != nullptr && keeps_nulls_) kept_nulls = rows - *valid;
  const Match of_codes = valid == nullptr ? Match::kSomeRows : VerdictOfCodes(block);
  if (of_codes == Match::kNoRow) {
    rows = Mask{};
  } else if (of_codes == Match::kSomeRows && set_.empty()) {
    chunk_->codes()->KeepRange(block, range_, inside_, rows);
  } else if (of_codes == Match::kSomeRows) {
    chunk_->codes()->KeepSet(block, set_.data(), rows);
  }
  if (valid != nullptr) (rows &= *valid) |= kept_nulls;
}

}  // namespace drumlin
