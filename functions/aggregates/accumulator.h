// The running state of an aggregate: a few 64-bit words, all zero while it is empty.
// Accumulators hold no state of their own, and are safe to share between threads.
#pragma once

#include <functional>

#include "core/column.h"
#include "kernels/column_statistics.h"

namespace drumlin {

// A block of values to accumulate.
struct AccumulatorInput {
  const Vector& values;
  size_t rows;
  // The rows to take, none of them NULL, and how many they are.
  const Mask& taken;
  size_t count;
  // For what a state points at. It must outlive every state that this one is merged into.
  Arena& arena;

  // Calls `visit(row)` for each.
  template <typename Visitor>
  void ForEach(Visitor visit) const {
    if (count < rows) {
      taken.ForEach(visit);
      return;
    }
    const size_t end = rows;
#pragma GCC unroll 4
    for (size_t row = 0; row < end; ++row) visit(row);
  }
};

// `rows` states that lie `stride` words apart.
struct StateRun {
  const uint64_t* first;
  size_t stride;
  size_t rows;
};

// Calls its argument with the bytes of each run of a group's values, as often as it is asked.
using ValueRuns = std::function<void(const std::function<void(std::string_view)>&)>;

class Accumulator {
 public:
  virtual ~Accumulator() = default;

  virtual size_t words() const = 0;

  // Adds all the rows, at least one, to one state.
  virtual void AddAll(const AccumulatorInput& input, uint64_t* state) const;
  // Adds row i to the state at states + offsets[i].
  virtual void AddEach(const AccumulatorInput& input, const uint32_t* offsets,
                       uint64_t* states) const = 0;
  // AddEach, and in the same pass 1 to the word at counts + offsets[i]. False if it did neither.
  virtual bool AddEachAndCount(const AccumulatorInput& /*input*/, const uint32_t* /*offsets*/,
                               uint64_t* /*states*/, uint64_t* /*counts*/) const {
    return false;
  }
  // Merges state i of `from`, which must not be used again, into the one at states + offsets[i].
  virtual void Merge(StateRun from, const uint32_t* offsets, uint64_t* states,
                     Arena& arena) const = 0;

  // Whether a state can after all be merged again, as long as no row is added to any.
  virtual bool merge_keeps_source() const { return true; }

  // A partial is a state as one value of each of these types, which means the same in any process.
  virtual std::vector<Type> partial_types() const = 0;
  // Appends up to a block of states. Unless it is overridden, each word is a value as it is.
  virtual void AppendPartials(StateRun states, std::span<Column> partials) const;
  // Merges row i, of up to a block, into the state at states + offsets[i].
  virtual void MergePartials(std::span<const Column> partials, const uint32_t* offsets,
                             uint64_t* states, Arena& arena) const;

  // Whether states point into an arena, and about how many bytes of it one state's partial takes.
  virtual bool uses_arena() const { return false; }
  virtual size_t ArenaBytes(const uint64_t* /*state*/) const { return 0; }

  // Whether a state grows with every row. Only then may the next two be called.
  virtual bool keeps_values() const { return false; }
  // Moves about `bytes` of a state's values into the empty state `part`, unless that would be all.
  virtual bool SplitOff(uint64_t* /*state*/, size_t /*bytes*/, uint64_t* /*part*/) const {
    return false;
  }
  // Makes an empty state stand for the partials that `runs` gives, which must outlive it. It can
  // then only be read.
  virtual void ReferTo(const ValueRuns& /*runs*/, uint64_t* /*state*/) const {}

  // Whether a column's statistics can stand in for its rows, and adding them if so.
  virtual bool CanUse(const ColumnStatistics& /*statistics*/) const { return false; }
  virtual void AddStatistics(const ColumnStatistics& /*statistics*/, uint64_t /*rows*/,
                             uint64_t* /*state*/, Arena& /*arena*/) const {}
};

// Calls `merge(to, from)` for each pair of states in a Merge.
template <typename Visitor>
void ForEachPair(StateRun from, const uint32_t* offsets, uint64_t* states, Visitor merge) {
  for (size_t i = 0; i < from.rows; ++i) merge(states + offsets[i], from.first + i * from.stride);
}

// Counts rows, in one word. It does not read the values. Its partial is a BIGINT.
const Accumulator& CountAccumulator();

// The exact sum of integers, which cannot overflow however it is split and merged. Its partial is
// three BIGINTs a, b and c, for a + b * 2^64 + c * 2^128. A decimal is summed unscaled.
const Accumulator& ExactSumAccumulator();
// Nothing if it does not fit 128 bits.
std::optional<Int128> ReadExactSum(const uint64_t* state);
long double ApproximateExactSum(const uint64_t* state);
// True if the sum is just its first word, as a signed integer.
inline bool IsNarrowSum(const uint64_t* state) { return (state[1] | state[2]) == 0; }

// The same in just that word, for integers whose sum is known to fit it. Its partial is a
// BIGINT.
const Accumulator& NarrowSumAccumulator();

// A double, in one word, and a DOUBLE as a partial.
const Accumulator& DoubleSumAccumulator();

// Its partial is four DOUBLEs: the count, an origin, and the sums of the distances from that and of
// their squares.
const Accumulator& MomentsAccumulator();
// The sum of the squared distances from the mean, of a state that is not empty.
double ReadSquaredDeviations(const uint64_t* state);

// The least or greatest value of a column of `lane`. Its partial is that value, unscaled; where
// there is none, NULL or the worst value of the lane.
const Accumulator& ExtremeAccumulator(Lane lane, bool greatest);
// Stores the value of a state that is not empty as out[row], in `lane`.
void ReadExtreme(const uint64_t* state, Lane lane, bool greatest, void* out, size_t row);

// Every value of a column of `lane`, which is not kString. Its partial is a BINARY of the values in
// any order: little-endian, 16 bytes each for kInt128 and else 8, a double as its OrderedBits.
const Accumulator& ValueChainAccumulator(Lane lane);
// The value of that rank from 0, and the one after it, or itself again. A double is its
// OrderedBits.
std::pair<Int128, Int128> ReadRankAndNext(const uint64_t* state, Lane lane, size_t rank);

// An estimate of the number of distinct values. Its partial is a BINARY: a DistinctSketch, or if it
// is shorter, the hashes.
const Accumulator& SketchAccumulator();
uint64_t ReadSketch(const uint64_t* state);

}  // namespace drumlin
