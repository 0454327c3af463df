#include "exec/scan/morsel_scanner.h"

#include <algorithm>
#include <chrono>

namespace drumlin {
namespace {

// The weight that a term's past keeps after each morsel.
constexpr double kDecay = 0.9;
// Blocks with no more rows left than this are handed on together, as one. Picking their rows singly
// costs about as much as unpacking them, and the steps above then pay once for many.
constexpr size_t kMaxGatheredRows = 80;

}  // namespace

double MorselScanner::RunningTerm::CostPerDrop() const {
  if (keeps_its_place) return std::numeric_limits<double>::infinity();
  if (blocks == 0) return 0;
  return nanoseconds / blocks * rows_in / (rows_in - rows_out + 1);
}

MorselScanner::MorselScanner(ChunkMeter& meter, ReadAhead* ahead, std::deque<FilterTerm>& terms,
                             bool pruning)
    : reader_(meter, ahead), terms_(terms), pruning_(pruning) {
  for (FilterTerm& term : terms) {
    running_.push_back(
        {CompileFilter(term.runs_as, reader_, pruning), &term.counters, term.keeps_its_place});
  }
}

void MorselScanner::SetBound(const ExpressionPtr& predicate, FilterCounters& counters) {
  if (predicate == bound_predicate_) return;
  bound_predicate_ = predicate;
  bound_ = {CompileFilter(predicate, reader_, pruning_), &counters};
  bound_is_open_ = false;
}

void MorselScanner::Open(size_t partition) {
  reader_.Open(partition);
  order_.clear();
  bound_is_open_ = false;
  for (size_t i = 0; i < terms_.size(); ++i) {
    if (terms_[i].verdicts[partition] == Match::kEveryRow) continue;
    // Fetched even if another term leaves no row, so that the bytes scanned do not depend on the
    // order, which depends on timing.
    for (const size_t column : terms_[i].columns) reader_.ChunkOf(column);
    running_[i].filter->Open();
    order_.push_back(&running_[i]);
  }
}

void MorselScanner::Scan(size_t partition, size_t first_block, size_t blocks, bool backwards,
                         const Consumer& consume) {
  if (partition != reader_.partition()) Open(partition);
  first_block_ = first_block;
  blocks_ = blocks;
  for (size_t i = 0; i < blocks_; ++i) counts_[i] = reader_.RowsIn(first_block + i);

  // Ties, and so the terms that keep their places, stay in written order.
  std::ranges::sort(order_, {},
                    [](RunningTerm* term) { return std::pair(term->CostPerDrop(), term); });
  const bool bounded = bound_.filter != nullptr;
  if (bounded && !std::exchange(bound_is_open_, true)) bound_.filter->Open();
  if (bounded) PruneBlocks(bound_);
  for (RunningTerm* term : order_) PruneBlocks(*term);
  for (size_t i = 0; i < blocks_; ++i) {
    if (counts_[i] == kBlockRows) {
      masks_[i] = kAllRows;
    } else if (counts_[i] > 0) {
      masks_[i] = Mask::FirstRows(counts_[i]);
    }
  }
  if (bounded) FilterBlocks(bound_);
  for (RunningTerm* term : order_) FilterBlocks(*term);
  HandOn(backwards, consume);
}

void MorselScanner::Pick(size_t partition, size_t first_block, std::span<const uint32_t> rows,
                         bool backwards, const Consumer& consume) {
  if (partition != reader_.partition()) reader_.Open(partition);
  first_block_ = first_block;
  blocks_ = std::min(kMorselBlocks, BlockCount(reader_.rows()) - first_block);
  masks_.fill(Mask{});
  counts_.fill(0);
  const size_t first = first_block * kBlockRows;
  for (auto row = std::ranges::lower_bound(rows, first);
       row != rows.end() && *row < first + kMorselRows; ++row) {
    const size_t i = (*row - first) / kBlockRows;
    masks_[i].Set(*row % kBlockRows);
    ++counts_[i];
  }
  HandOn(backwards, consume);
}

void MorselScanner::HandOn(bool backwards, const Consumer& consume) {
  const auto at = [&](size_t step) { return backwards ? blocks_ - 1 - step : step; };
  for (size_t step = 0; step < blocks_;) {
    const size_t first = at(step);
    if (counts_[first] > kMaxGatheredRows) {
      block_.MoveTo(first_block_ + first, masks_[first]);
      consume(block_);
      ++step;
      continue;
    }
    size_t rows = 0;
    for (; step < blocks_ && counts_[at(step)] <= std::min(kMaxGatheredRows, kBlockRows - rows);
         ++step) {
      rows += counts_[at(step)];
    }
    if (rows == 0) continue;
    uint32_t* next = gathered_.data();
    const size_t last = at(step - 1);
    for (size_t i = std::min(first, last); i <= std::max(first, last); ++i) {
      if (counts_[i] > 0) next += ListRows(masks_[i], (first_block_ + i) * kBlockRows, next);
    }
    block_.MoveTo({gathered_.data(), rows});
    consume(block_);
  }
}

void MorselScanner::PruneBlocks(RunningTerm& term) {
  uint64_t pruned = 0;
  for (size_t i = 0; i < blocks_; ++i) {
    if (counts_[i] == 0) continue;
    term.verdicts[i] = term.filter->Verdict(first_block_ + i);
    if (term.verdicts[i] != Match::kNoRow) continue;
    counts_[i] = 0;
    ++pruned;
  }
  if (pruned > 0) term.counters->blocks_pruned += pruned;
}

void MorselScanner::FilterBlocks(RunningTerm& term) {
  if (std::ranges::all_of(counts_.begin(), counts_.begin() + blocks_, std::logical_not())) return;
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  uint64_t blocks = 0;
  uint64_t rows_in = 0;
  uint64_t rows_out = 0;
  for (size_t i = 0; i < blocks_; ++i) {
    if (counts_[i] == 0) continue;
    ++blocks;
    rows_in += counts_[i];
    if (term.verdicts[i] == Match::kSomeRows) {
      term.filter->Keep(first_block_ + i, masks_[i]);
      counts_[i] = CountRows(masks_[i]);
    }
    rows_out += counts_[i];
  }
  const std::chrono::duration<double, std::nano> elapsed = Clock::now() - start;
  term.nanoseconds = term.nanoseconds * kDecay + elapsed.count();
  term.blocks = term.blocks * kDecay + static_cast<double>(blocks);
  term.rows_in = term.rows_in * kDecay + static_cast<double>(rows_in);
  term.rows_out = term.rows_out * kDecay + static_cast<double>(rows_out);
  term.counters->rows_in += rows_in;
  term.counters->rows_out += rows_out;
}

}  // namespace drumlin
