// Runs the fragments of one plan on a cluster, in place of their local operators.
#pragma once

#include <memory>

#include "engine/cluster/cluster_use.h"
#include "exec/step_delegate.h"

namespace drumlin {

// `plan` is as Unshare gives it, and `memory_bytes` is the client's limit. `cluster` outlives the
// delegate, which asks it nothing until a query needs rows.
std::unique_ptr<StepDelegate> Distribute(PlanPtr plan, ClusterUse& cluster, uint64_t memory_bytes);

}  // namespace drumlin
