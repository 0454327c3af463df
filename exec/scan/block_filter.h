// A predicate compiled to run on the encoded blocks of a partition. One thread.
#pragma once

#include "exec/scan/block_verdicts.h"
#include "exec/scan/partition_reader.h"

namespace drumlin {

class BlockFilter {
 public:
  virtual ~BlockFilter() = default;

  // Prepares for the reader's current partition.
  virtual void Open() = 0;

  // From the block's bounds alone.
  virtual Match Verdict(size_t block) const = 0;
  // The same for the blocks first + i, where bit i of `wanted` is set. At least one is.
  virtual BlockVerdicts Verdicts(size_t first, uint32_t wanted) const {
    return BlockVerdicts::Of(first, wanted, [this](size_t block) { return Verdict(block); });
  }

  // Keeps the rows for which the predicate is TRUE, in a block whose verdict is kSomeRows.
  virtual void Keep(size_t block, Mask& rows) = 0;

  // The same for any block.
  void Apply(size_t block, Mask& rows) {
    const Match verdict = Verdict(block);
    if (verdict == Match::kNoRow) rows = Mask{};
    if (verdict == Match::kSomeRows) Keep(block, rows);
  }
};

std::unique_ptr<BlockFilter> CompileFilter(const ExpressionPtr& predicate, PartitionReader& reader,
                                           bool pruning);

}  // namespace drumlin
