// One thread's share of a scan: filters a morsel term by term, then hands on its blocks.
#pragma once

#include <array>

#include "exec/operator.h"
#include "exec/scan/block_filter.h"
#include "exec/scan/filter_term.h"

namespace drumlin {

class MorselScanner {
 public:
  MorselScanner(ChunkMeter& meter, ReadAhead* ahead, std::deque<FilterTerm>& terms, bool pruning);

  // Also applies `predicate` from now on, before all other terms, in place of any earlier one.
  void SetBound(const ExpressionPtr& predicate, FilterCounters& counters);

  // Starts on a morsel of at most kMorselBlocks, and leaves the rows that pass.
  void Scan(size_t partition, size_t first_block, size_t blocks);
  // Or leaves, unfiltered, those of the partition's ascending `rows` that lie in the morsel.
  void Pick(size_t partition, size_t first_block, std::span<const uint32_t> rows);

  // One of these follows.
  void HandOn(bool backwards, const Consumer& consume);
  uint64_t CountLeft() const;

 private:
  struct RunningTerm {
    // Nanoseconds for each block that it looks at, over the share of rows that it drops.
    double CostPerDrop() const;

    std::unique_ptr<BlockFilter> filter;
    FilterCounters* counters = nullptr;
    bool keeps_its_place = false;
    uint32_t unsettled = 0;  // The blocks of the morsel that its verdicts leave open.
    // Decaying sums, so that the order follows the data.
    double nanoseconds = 0;
    double blocks = 0;
    double rows_in = 0;
    double rows_out = 0;
  };

  void Open(size_t partition);
  void PruneBlocks(RunningTerm& term);
  void FilterBlocks(RunningTerm& term);

  std::array<Mask, kMorselBlocks> masks_{};
  std::array<uint16_t, kMorselBlocks> counts_{};
  std::array<uint32_t, kBlockRows + kListSlack> gathered_{};
  size_t first_block_ = 0;
  // A bit for each block that has rows left. Only those have a count and a mask.
  uint32_t live_ = 0;
  static_assert(kMorselBlocks <= 32);
  PartitionReader reader_;
  ScanBlock block_{reader_};
  const std::deque<FilterTerm>& terms_;
  bool pruning_;
  std::vector<RunningTerm> running_;
  // Those that the open partition's statistics did not settle, in the order in which they run.
  std::vector<RunningTerm*> order_;
  ExpressionPtr bound_predicate_;
  RunningTerm bound_;
  bool bound_is_open_ = false;
};

}  // namespace drumlin
