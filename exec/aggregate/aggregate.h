// What the step above a running aggregation can tell it, and how one is cut into parts that run
// apart. Stateless.
#pragma once

#include "exec/aggregate/common_partials.h"
#include "exec/operator.h"

namespace drumlin {

// Before the first stage: if `step` is an aggregation, it may leave out every group but the first
// `count` by `key` and those that tie with the last of them.
void OfferTopGroups(Operator& step, const SortKey& key, uint64_t count);

// In place of reading its stages: runs an aggregation, and gives its groups unfinished.
void TakePartials(Operator& aggregation, const PartialTaker& take);
// The same for one with no key and no DISTINCT, but of just the partitions that statistics answer.
// Its scan is left with the others, and reads none.
void TakeStatistics(Operator& aggregation, const PartialTaker& take);

// Calls its argument, from any threads of the arena, with each batch of a list of common partials.
using PartialSource = std::function<void(const std::function<void(size_t list, const Batch&)>&)>;
// An aggregation over partials in place of its input. It takes them to hold every copy of each of
// their DISTINCT values, so its own partials have only the first list.
OperatorPtr NewMergingAggregation(const Plan& plan, const ExecutionOptions& options,
                                  PartialSource source);

}  // namespace drumlin
