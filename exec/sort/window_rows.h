// Computes window calls over whole partitions that are in memory. Stateless.
#pragma once

#include "exec/operator.h"
#include "functions/windows/compute.h"

namespace drumlin {

std::vector<SortKey> PartitionKeys(const WindowPlan& step);

// Every row of `rows`, as they stand.
std::vector<uint64_t> SameOrder(const Batch& rows);

// Where partitions and ties start, once `rows` are put in `order`.
WindowRows FindPlaces(const WindowPlan& step, const Batch& rows, std::span<const uint64_t> order);

// One column for each call, in that order.
std::vector<Column> ComputeCalls(const WindowPlan& step, const Batch& rows,
                                 std::span<const uint64_t> order, const ExecutionOptions& options);

// About what ComputeCalls takes beyond these rows.
size_t BytesToCompute(const WindowPlan& step, const Batch& rows);

}  // namespace drumlin
