// Puts the rows of a batch in order. Stateless.
#pragma once

#include "exec/operator.h"
#include "kernels/row_order.h"

namespace drumlin {

std::vector<OrderKey> OrderKeysOf(const std::vector<SortKey>& keys, const Batch& batch);

// The row numbers in order, found by all of the query's threads.
std::vector<uint64_t> OrderInParallel(const std::vector<SortKey>& keys, const Batch& batch,
                                      const ExecutionOptions& options);

// The part of an order that one of its morsels gives.
std::span<const uint64_t> MorselOf(std::span<const uint64_t> order, size_t morsel);

// The rows `rows` of `batch`, in that order.
Batch TakeRows(const Batch& batch, std::span<const uint64_t> rows);

// The same into `out`, whose strings then point into `batch`. It reuses the memory of `out`.
void PickRows(const Batch& batch, std::span<const uint64_t> rows, Batch& out);

// A copy of the rows from `begin` up to `end`.
Batch CopyRange(const Batch& batch, size_t begin, size_t end);

// Gives those rows of `batch` a block at a time. `beside` are further columns, which are in that
// order already, and in which the first of the rows is `first`.
void ProduceRows(const Batch& batch, std::span<const uint64_t> rows, const Consumer& consume,
                 std::span<const Column> beside = {}, size_t first = 0);

struct BatchRow {
  const Batch* batch;
  size_t row;
};

// Negative if `a` sorts before `b`, and 0 for a tie. For a few rows: it is slow.
int CompareRows(std::span<const SortKey> keys, BatchRow a, BatchRow b);

// The first number from `begin` up to `end` for which `is_past` holds, as it does for all later.
template <typename Predicate>
size_t FindFirst(size_t begin, size_t end, Predicate is_past) {
  while (begin < end) {
    const size_t middle = begin + (end - begin) / 2;
    if (is_past(middle)) {
      end = middle;
    } else {
      begin = middle + 1;
    }
  }
  return begin;
}

}  // namespace drumlin
