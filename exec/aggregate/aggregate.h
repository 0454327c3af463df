// What the step above a running aggregation can tell it. Stateless.
#pragma once

#include "exec/operator.h"

namespace drumlin {

// Before the first stage: if `step` is an aggregation, it may leave out every group but the first
// `count` by `key` and those that tie with the last of them.
void OfferTopGroups(Operator& step, const SortKey& key, uint64_t count);

}  // namespace drumlin
