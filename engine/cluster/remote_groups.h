// The aggregation at the top of a fragment, which the client finishes from partial groups.
#pragma once

#include "engine/cluster/fragment_run.h"

namespace drumlin {

// `run` outlives it, and has been pruned by its first stage. Its profile has no step below it.
OperatorPtr NewRemoteGroups(FragmentRun& run);

}  // namespace drumlin
