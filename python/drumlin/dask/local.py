"""Worker processes on this machine."""

from __future__ import annotations

from typing import Any

import dask.config
from dask.system import CPU_COUNT
from distributed import LocalCluster, Nanny, Status
from distributed.deploy.cluster import Cluster

from drumlin._arguments import count, optional_count

# Dask's own second is longer than most queries.
QUICK_STEALING = {"distributed.scheduler.work-stealing-interval": "100ms"}


class _RestartingCluster(LocalCluster):
    """Leaves a dead worker to its nanny.

    Dask looks for a worker 15 s after its death, and closes the nanny for good if it is absent: as
    after a slow start, or a second death just then.
    """

    def _update_worker_status(self, op: str, msg: Any) -> None:
        if op == "remove":
            nanny = self.workers.get(self.scheduler_info["workers"][msg]["name"])
            if isinstance(nanny, Nanny) and nanny.status == Status.running:
                Cluster._update_worker_status(self, op, msg)
                return
        LocalCluster._update_worker_status(self, op, msg)


def local_cluster(workers: int, *, threads: int | None = None, **options: Any) -> LocalCluster:
    """A Dask cluster that listens on loopback alone, has no dashboard, and steals work quickly.

    Each worker has `threads`, by default its share of the cores. `options` go to LocalCluster.
    """
    workers = count(workers, "workers")
    threads = optional_count(threads, "threads", least=1) or max(1, CPU_COUNT // max(1, workers))
    defaults = {
        "n_workers": workers,
        "threads_per_worker": threads,
        "host": "127.0.0.1",
        # Even without a dashboard, the scheduler serves HTTP.
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with dask.config.set(QUICK_STEALING):
        return _RestartingCluster(**defaults | options)  # type: ignore[no-untyped-call]
