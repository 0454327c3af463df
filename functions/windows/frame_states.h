// The states of a window's aggregate, from the same accumulators as GROUP BY. One thread.
#pragma once

#include <algorithm>

#include "core/column.h"
#include "functions/aggregate.h"
#include "functions/aggregates/accumulator.h"
#include "kernels/selection.h"

namespace drumlin {

// A state is a count of values, and then the accumulator's words.
class FrameStates {
 public:
  explicit FrameStates(const AggregateCall& call)
      : call_(call),
        accumulator_(NeedsOf(call, false).accumulator),
        words_(1 + (accumulator_ == nullptr ? 0 : accumulator_->words())) {}

  size_t words() const { return words_; }

  // Adds each row that `taken` allows to state number group_of(row), which never decreases.
  template <typename GroupOf>
  Buffer Accumulate(const Column* value, const std::vector<Mask>& taken, size_t rows, size_t groups,
                    GroupOf group_of) {
    Buffer states = Buffer::Zeroed(groups * words_ * sizeof(uint64_t));
    for (size_t block = 0; block < taken.size(); ++block) {
      const size_t first = block * kBlockRows;
      const size_t count = std::min(kBlockRows, rows - first);
      const size_t base = group_of(first);
      uint32_t offsets[kBlockRows];
      for (size_t i = 0; i < count; ++i) offsets[i] = (group_of(first + i) - base) * words_;
      const Vector values = value == nullptr ? Vector{} : value->View(block);
      const AccumulatorInput input{values, count, taken[block], CountRows(taken[block]), arena_};
      uint64_t* near = states.As<uint64_t>() + base * words_;
      CountAccumulator().AddEach(input, offsets, near);
      if (accumulator_ != nullptr) accumulator_->AddEach(input, offsets, near + 1);
    }
    return states;
  }

  void Merge(const uint64_t* from, uint64_t* to) {
    constexpr uint32_t kOffset = 0;
    *to += *from;
    if (accumulator_ != nullptr)
      accumulator_->Merge({from + 1, words_, 1}, &kOffset, to + 1, arena_);
  }

  // Of up to a block of states.
  void AppendResults(const uint64_t* states, size_t count, Column& out) {
    const Mask active = Mask::FirstRows(count);
    out.AppendVector(
        FinishAggregate(call_, {states, accumulator_, states + 1, words_, count, active}, room_),
        count);
  }

 private:
  VectorBuffer room_;
  const AggregateCall& call_;
  const Accumulator* accumulator_;
  size_t words_;
  Arena arena_;
};

inline std::vector<Mask> RowsWithValues(const Column* value, size_t rows) {
  std::vector<Mask> taken;
  for (size_t block = 0; block < BlockCount(rows); ++block) {
    taken.push_back(Mask::FirstRows(std::min(kBlockRows, rows - block * kBlockRows)));
    if (value != nullptr && value->may_have_nulls()) taken.back() &= value->validity()[block];
  }
  return taken;
}

}  // namespace drumlin
