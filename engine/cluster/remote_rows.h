// The rows of a fragment, in the order of a local query and in bounded memory.
//
// Neighbouring partitions belong to different workers, so the client asks for a *wave* of them at a
// time, and puts the tasks' rows back in order. Waves grow while few rows come back. A task with
// too many rows hands its partitions back, and the client reads those itself.
#pragma once

#include "engine/cluster/fragment_run.h"

namespace drumlin {

// `run` outlives it, and has been pruned by its first stage.
OperatorPtr NewRemoteRows(FragmentRun& run);

}  // namespace drumlin
