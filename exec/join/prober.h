// Streams blocks of a join's left input past its built right input.
#pragma once

#include "exec/join/built_side.h"
#include "exec/join/joined_blocks.h"
#include "exec/operator.h"

namespace drumlin {

// One thread.
class Prober {
 public:
  Prober(const JoinPlan& plan, const Schema& left, BuiltSide& built,
         const ExecutionOptions& options);

  void Probe(Block& block, const Consumer& consume);

  // Where the built side is one chunk of the rows that the block may match. All the block's rows
  // are active. `matched` gathers those with a match from chunk to chunk, for the last to settle.
  void ProbeChunk(Block& block, Mask& matched, bool is_last, const Consumer& consume);

  // After all probes: gives those of up to a block of right rows that had no match.
  void GiveUnmatched(size_t first_row, const Consumer& consume);

 private:
  Mask FindFirstMatches(Block& block);
  Mask WalkChains(Block& block, const Mask& candidates, const Consumer& consume);
  void FinishPairs(Block& block, size_t pairs, Mask& matched, const Consumer& consume);
  void Settle(Block& block, const Mask& matched, const Consumer& consume);
  void Give(Block& block, const Mask& rows, const Consumer& consume);
  void SetMarks(const Block& block, const Mask& matched);

  PairBlock pairs_;
  // The values of a mark, by its place.
  LookupTable marks_;
  ExtendedBlock extended_;
  const JoinPlan& plan_;
  BuiltSide& built_;
  const ExecutionOptions& options_;
  Evaluator keys_;
  Evaluator condition_;
  std::vector<Vector> key_vectors_;
};

}  // namespace drumlin
