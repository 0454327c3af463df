// Computes a window call over rows that are already in window order. Stateless.
#pragma once

#include "core/column.h"
#include "functions/window.h"

namespace drumlin {

class SlicedValues;

// The rows to compute: whole partitions, or a slice of one that does not fit in memory.
struct WindowRows {
  size_t size() const { return end - begin; }

  size_t begin = 0;
  size_t end = 0;
  // Each list starts with the one that holds `begin`, and ends where its last one does.
  std::vector<size_t> partition_starts;
  // Of each run of rows that tie in the order. Every partition starts one.
  std::vector<size_t> peer_starts;
  // How many such runs of the first partition lie before the first that is listed.
  size_t earlier_peers = 0;
};

// The expressions whose values ComputeWindow takes.
std::vector<ExpressionPtr> WindowInputs(const WindowCall& call);

// `inputs` and the result start at row `rows.begin`. A slice needs `whole`.
Column ComputeWindow(const WindowCall& call, const WindowRows& rows, std::span<const Column> inputs,
                     const SlicedValues* whole = nullptr);

// False for those that need all of a partition's values at once, such as MEDIAN.
bool CanComputeInSlices(const WindowCall& call);

// Where one row stands. All ranges are half-open.
struct WindowPlace {
  size_t row;
  size_t partition_begin;
  size_t partition_end;
  size_t peers_begin;
  size_t peers_end;

  // Neither end ever moves back from one row to the next. It may be empty.
  std::pair<size_t, size_t> Frame(const WindowFrame& frame) const;
};

template <typename Visitor>
void ForEachPlace(const WindowRows& rows, Visitor visit) {
  const size_t* partition = rows.partition_starts.data();
  const size_t* peers = rows.peer_starts.data();
  for (size_t row = rows.begin; row < rows.end; ++row) {
    if (row == partition[1]) ++partition;
    if (row == peers[1]) ++peers;
    visit(WindowPlace{row, partition[0], partition[1], peers[0], peers[1]});
  }
}

bool CoversPartition(const WindowFrame& frame);

// `value` is the aggregate's accumulated value, or null for COUNT(*).
Column AggregateOverFrames(const WindowCall& call, const WindowRows& rows, const Column* value);
Column AggregateOverSlices(const WindowCall& call, const WindowRows& rows,
                           const SlicedValues& whole);

}  // namespace drumlin
