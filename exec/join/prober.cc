#include "exec/join/prober.h"

#include <algorithm>

#include "planner/join_kind.h"
#include "planner/plan_builder.h"

namespace drumlin {
namespace {

enum MarkPlace : uint32_t { kFalsePlace, kTruePlace, kNullPlace };

Column MarkValues() {
  Column values(Type::Boolean());
  values.Append<int64_t>(0);
  values.Append<int64_t>(1);
  values.AppendNull();
  return values;
}

std::vector<ExpressionPtr> LeftKeys(const JoinPlan& plan) {
  std::vector<ExpressionPtr> keys;
  keys.reserve(plan.keys.size());
  for (const JoinKey& key : plan.keys) keys.push_back(key.left);
  return keys;
}

}  // namespace

Prober::Prober(const JoinPlan& plan, const Schema& left, BuiltSide& built,
               const ExecutionOptions& options)
    : pairs_(left, built.columns),
      marks_(MarkValues()),
      extended_(left.size(),
                plan.kind == JoinKind::kMark ? std::span(&marks_, 1) : std::span(built.columns)),
      plan_(plan),
      built_(built),
      options_(options),
      keys_(LeftKeys(plan)),
      condition_({&plan.condition, 1}),
      key_vectors_(plan.keys.size()) {}

Mask Prober::FindFirstMatches(Block& block) {
  if (2 * block.count() <= block.rows()) block.Compact();
  keys_.Reset(block);
  for (size_t i = 0; i < key_vectors_.size(); ++i) key_vectors_[i] = keys_.Evaluate(i);
  return built_.index.Find(key_vectors_, block.rows(), block.active(), extended_.built_rows());
}

void Prober::Probe(Block& block, const Consumer& consume) {
  Mask matched = FindFirstMatches(block);
  const JoinKind kind = plan_.kind;
  // Whether the first match is all that there is to know of a row.
  const bool one_pass =
      plan_.condition == nullptr &&
      (!GivesRightColumns(kind) || (built_.index.is_unique() && !KeepsUnmatchedRight(kind)));
  if (!one_pass) matched = WalkChains(block, matched, consume);
  if (kind == JoinKind::kInner && one_pass) {
    Give(block, matched, consume);
  } else if (kind == JoinKind::kLeft && one_pass) {
    Give(block, block.active(), consume);
  } else {
    Settle(block, matched, consume);
  }
}

void Prober::ProbeChunk(Block& block, Mask& matched, bool is_last, const Consumer& consume) {
  Mask found = FindFirstMatches(block);
  const bool gives_pairs = GivesRightColumns(plan_.kind);
  if (!gives_pairs) found -= matched;
  if (gives_pairs || plan_.condition != nullptr) found = WalkChains(block, found, consume);
  matched |= found;
  if (is_last) Settle(block, matched, consume);
}

// Gives the rows that depend only on whether there was a match.
void Prober::Settle(Block& block, const Mask& matched, const Consumer& consume) {
  const JoinKind kind = plan_.kind;
  if (kind == JoinKind::kMark) {
    SetMarks(block, matched);
    Give(block, block.active(), consume);
  } else if (kind == JoinKind::kSemi) {
    Give(block, matched, consume);
  } else if (kind == JoinKind::kAnti || KeepsUnmatchedLeft(kind)) {
    std::fill_n(extended_.built_rows(), block.rows(), built_.index.none());
    Give(block, block.active() - matched, consume);
  }
}

void Prober::Give(Block& block, const Mask& rows, const Consumer& consume) {
  if (!rows.Any()) return;
  if (rows != block.active()) block.Restrict(rows);
  extended_.Wrap(block);
  consume(extended_);
}

void Prober::SetMarks(const Block& block, const Mask& matched) {
  const bool may_be_null = plan_.mark_as_in && built_.has_rows;
  uint32_t* places = extended_.built_rows();
  for (size_t row = 0; row < block.rows(); ++row) {
    const bool unknown = may_be_null && (built_.has_null_key || key_vectors_[0].IsNull(row));
    places[row] = unknown ? kNullPlace : kFalsePlace;
  }
  matched.ForEach([&](size_t row) { places[row] = kTruePlace; });
}

// Gives out the pairs, if the join does, and returns the probe rows that are in one.
Mask Prober::WalkChains(Block& block, const Mask& candidates, const Consumer& consume) {
  const JoinIndex& index = built_.index;
  const bool wants_all = GivesRightColumns(plan_.kind);
  Mask matched{};
  size_t pairs = 0;
  candidates.ForEach([&](size_t row) {
    for (uint32_t other = extended_.built_rows()[row]; other != index.none();
         other = index.Next(other)) {
      pairs_.probe_rows()[pairs] = row;
      pairs_.built_rows()[pairs] = other;
      if (++pairs < kBlockRows) continue;
      FinishPairs(block, std::exchange(pairs, 0), matched, consume);
      if (!wants_all && matched.Test(row)) break;
    }
  });
  if (pairs > 0) FinishPairs(block, pairs, matched, consume);
  return matched;
}

void Prober::FinishPairs(Block& block, size_t pairs, Mask& matched, const Consumer& consume) {
  CheckNotCancelled(options_);
  pairs_.Start(&block, pairs);
  if (plan_.condition != nullptr) {
    condition_.Reset(pairs_);
    pairs_.Restrict(condition_.Select(0));
  }
  if (plan_.kind != JoinKind::kInner) {
    const bool marks_right = KeepsUnmatchedRight(plan_.kind);
    pairs_.active().ForEach([&](size_t pair) {
      matched.Set(pairs_.probe_rows()[pair]);
      if (marks_right)
        built_.matched[pairs_.built_rows()[pair]].store(true, std::memory_order_relaxed);
    });
  }
  if (GivesRightColumns(plan_.kind) && pairs_.count() > 0) consume(pairs_);
}

void Prober::GiveUnmatched(size_t first_row, const Consumer& consume) {
  size_t count = 0;
  for (size_t row = first_row; row < std::min(first_row + kBlockRows, built_.matched.size());
       ++row) {
    if (!built_.matched[row].load(std::memory_order_relaxed)) pairs_.built_rows()[count++] = row;
  }
  pairs_.Start(nullptr, count);
  if (count > 0) consume(pairs_);
}

}  // namespace drumlin
