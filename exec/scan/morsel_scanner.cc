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

void MorselScanner::Scan(size_t partition, size_t first_block, size_t blocks) {
  if (partition != reader_.partition()) Open(partition);
  first_block_ = first_block;
  live_ = static_cast<uint32_t>((uint64_t{1} << blocks) - 1);

  // Ties, and so the terms that keep their places, stay in written order.
  std::ranges::sort(order_, {},
                    [](RunningTerm* term) { return std::pair(term->CostPerDrop(), term); });
  const bool bounded = bound_.filter != nullptr;
  if (bounded && !std::exchange(bound_is_open_, true)) bound_.filter->Open();
  if (bounded) PruneBlocks(bound_);
  for (RunningTerm* term : order_) PruneBlocks(*term);
  ForEachBlock(live_, [&](size_t i) {
    counts_[i] = reader_.RowsIn(first_block + i);
    masks_[i] = counts_[i] == kBlockRows ? kAllRows : Mask::FirstRows(counts_[i]);
  });
  if (bounded) FilterBlocks(bound_);
  for (RunningTerm* term : order_) FilterBlocks(*term);
}

void MorselScanner::Pick(size_t partition, size_t first_block, std::span<const uint32_t> rows) {
  if (partition != reader_.partition()) reader_.Open(partition);
  first_block_ = first_block;
  live_ = 0;
  masks_.fill(Mask{});
  counts_.fill(0);
  const size_t first = first_block * kBlockRows;
  for (auto row = std::ranges::lower_bound(rows, first);
       row != rows.end() && *row < first + kMorselRows; ++row) {
    const size_t i = (*row - first) / kBlockRows;
    masks_[i].Set(*row % kBlockRows);
    ++counts_[i];
    live_ |= uint32_t{1} << i;
  }
}

uint64_t MorselScanner::CountLeft() const {
  uint64_t rows = 0;
  ForEachBlock(live_, [&](size_t i) { rows += counts_[i]; });
  return rows;
}

void MorselScanner::HandOn(bool backwards, const Consumer& consume) {
  const auto next = [&] { return backwards ? std::bit_width(live_) - 1 : std::countr_zero(live_); };
  while (live_ != 0) {
    uint32_t sparse = 0;
    size_t rows = 0;
    while (live_ != 0 && counts_[next()] <= std::min(kMaxGatheredRows, kBlockRows - rows)) {
      rows += counts_[next()];
      sparse |= uint32_t{1} << next();
      live_ &= ~sparse;
      // Gathered rows ascend, which would change the order in which a top-k meets its ties.
      if (backwards) break;
    }
    if (sparse == 0) {
      block_.MoveTo(first_block_ + next(), masks_[next()]);
      live_ ^= uint32_t{1} << next();
    } else {
      uint32_t* end = gathered_.data();
      ForEachBlock(sparse, [&](size_t i) {
        end += ListRows(masks_[i], (first_block_ + i) * kBlockRows, end);
      });
      block_.MoveTo({gathered_.data(), rows});
    }
    consume(block_);
  }
}

void MorselScanner::PruneBlocks(RunningTerm& term) {
  if (live_ == 0) return;
  const BlockVerdicts verdicts = term.filter->Verdicts(first_block_, live_);
  term.unsettled = verdicts.some_rows;
  const uint32_t pruned = live_ & ~(verdicts.some_rows | verdicts.every_row);
  if (pruned != 0) term.counters->blocks_pruned += std::popcount(pruned);
  live_ &= ~pruned;
}

void MorselScanner::FilterBlocks(RunningTerm& term) {
  if (live_ == 0) return;
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  uint64_t blocks = 0;
  uint64_t rows_in = 0;
  uint64_t rows_out = 0;
  ForEachBlock(live_, [&](size_t i) {
    ++blocks;
    rows_in += counts_[i];
    if ((term.unsettled >> i & 1) != 0) {
      term.filter->Keep(first_block_ + i, masks_[i]);
      counts_[i] = CountRows(masks_[i]);
      live_ ^= static_cast<uint32_t>(counts_[i] == 0) << i;
    }
    rows_out += counts_[i];
  });
  const std::chrono::duration<double, std::nano> elapsed = Clock::now() - start;
  term.nanoseconds = term.nanoseconds * kDecay + elapsed.count();
  term.blocks = term.blocks * kDecay + static_cast<double>(blocks);
  term.rows_in = term.rows_in * kDecay + static_cast<double>(rows_in);
  term.rows_out = term.rows_out * kDecay + static_cast<double>(rows_out);
  term.counters->rows_in += rows_in;
  term.counters->rows_out += rows_out;
}

}  // namespace drumlin
