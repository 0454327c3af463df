#include "exec/aggregate/key_runs.h"

#include <algorithm>

namespace drumlin {
namespace {

// The last row of each run.
Mask FindRunEnds(const KeyLayout& layout, KeyRun keys) {
  Mask ends = Mask::FirstRows(keys.rows);
  if (layout.words() == 1) {
    KeepComparing(CompareOp::kNotEqual, Lane::kInt64, keys.first, keys.first + 1, keys.rows, ends);
  } else {
    for (size_t row = 0; row + 1 < keys.rows; ++row) {
      const uint64_t* key = keys.first + row * keys.stride;
      if (layout.Equal(key, key + keys.stride)) ends.Reset(row);
    }
  }
  ends.Set(keys.rows - 1);
  return ends;
}

bool IsTotal(const KeyedRows::Update& update) {
  const Accumulator* accumulator = update.part.accumulator;
  return update.values.validity == nullptr &&
         (accumulator == &CountAccumulator() ||
          (accumulator == &NarrowSumAccumulator() && update.values.lane <= Lane::kInt64));
}

// A run's total is a difference of two running totals, so no row waits for another's store.
template <typename RunningTotal>
void StoreTotals(std::span<const uint16_t> ends, RunningTotal through, size_t stride,
                 uint64_t* out) {
  uint64_t before = 0;
  for (const uint16_t end : ends) {
    *out = through(end) - before;
    before = through(end);
    out += stride;
  }
}

template <typename T>
void StoreSums(std::span<const uint16_t> ends, const T* values, size_t stride, uint64_t* out) {
  uint64_t sums[kBlockRows];
  uint64_t sum = 0;
#pragma GCC unroll 8
  for (size_t row = 0, last = ends.back(); row <= last; ++row) sums[row] = sum += values[row];
  StoreTotals(ends, [&](size_t row) { return sums[row]; }, stride, out);
}

}  // namespace

size_t GroupRuns(const GroupingSetup& setup, const KeyedRows& rows, KeyRun keys, uint64_t* records,
                 Arena& state_arena) {
  const size_t key_words = setup.keys.words();
  const size_t words = key_words + setup.states.words;
  const Mask is_end = FindRunEnds(setup.keys, keys);
  uint16_t listed[kBlockRows + kListSlack];
  const std::span<const uint16_t> ends(listed, ListRows(is_end, listed));
  const bool are_totals = std::ranges::all_of(rows.updates, IsTotal);
  if (!are_totals) std::fill_n(records, ends.size() * words, 0);
  for (size_t word = 0; word < key_words; ++word) {
    for (size_t run = 0; run < ends.size(); ++run) {
      records[run * words + word] = keys.first[ends[run] * keys.stride + word];
    }
  }

  uint64_t* states = records + key_words;
  if (!are_totals) {
    uint32_t offsets[kBlockRows];
    for (uint32_t row = 0, offset = 0; row < keys.rows; ++row) {
      offsets[row] = offset;
      offset += words & -static_cast<uint32_t>(is_end.Test(row));
    }
    rows.AddEach(offsets, states, state_arena);
    return ends.size();
  }
  for (const auto& [part, values, partials] : rows.updates) {
    if (part.accumulator == &CountAccumulator()) {
      StoreTotals(ends, [](size_t row) { return row + 1; }, words, states + part.offset);
    } else if (values.lane == Lane::kInt32) {
      StoreSums(ends, values.As<int32_t>(), words, states + part.offset);
    } else {
      StoreSums(ends, values.As<int64_t>(), words, states + part.offset);
    }
  }
  return ends.size();
}

}  // namespace drumlin
