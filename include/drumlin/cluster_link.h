// A Cluster that something else serves over a stream socket: drumlin.dask does, from a thread of
// this process or as `python -m drumlin.dask`. It has no thread of its own, and no call but the
// first waits long for the other end. docs/reference/clusters.md describes the messages.
#pragma once

#include <memory>

#include "drumlin/cluster.h"  // IWYU pragma: export
#include "drumlin/export.h"

namespace drumlin {

// Waits until the other end is ready, and throws the Error that it gives if it cannot be. It keeps
// a duplicate of `socket`, and shuts that down when the cluster and its jobs are gone.
DRUMLIN_API std::shared_ptr<Cluster> LinkToCluster(int socket);

}  // namespace drumlin
