"""Times loading, reclustering and advice on Dask workers of one thread each."""

import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from distributed import Client

import drumlin
from bench import loading
from bench.answers import WrongAnswer
from drumlin.dask import Warehouse

KEY = "l_shipdate"
WORKLOAD = [f"SELECT SUM(l_quantity) FROM t WHERE l_partkey = {key}" for key in (5, 900, 1700)]
DIGEST = "SELECT COUNT(*), HASH_AGG(*) FROM t"


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _one_run(folder: Path, parquet: Path, client: Client | None) -> tuple[dict[str, float], object]:
    """The time of each step on a new database, and a digest of the rows that they leave."""
    loading.remove(folder)
    with drumlin.connect(folder, threads=1) as db:
        session = db if client is None else Warehouse(client, db)
        times = {"load": _seconds(lambda: session.load("t", parquet))}
        times["advise"] = _seconds(lambda: session.advise("t", workload=WORKLOAD))
        db.sql(f"ALTER TABLE t CLUSTER BY ({KEY})")
        times["recluster"] = _seconds(lambda: session.recluster("t"))
        digests = [db.sql(DIGEST).fetchall()]
        times["sorted load"] = _seconds(
            lambda: session.load("t", parquet, cluster_by=KEY, replace=True)
        )
        digests.append(db.sql(DIGEST).fetchall())
    loading.remove(folder)
    return times, digests


def speed_rows(
    folder: Path, parquet: Path, clients: Sequence[Client], runs: int
) -> list[list[str]]:
    """Median seconds: locally, and on each cluster. They take turns."""
    places = [None, *clients]
    found = [[_one_run(folder, parquet, place) for place in places] for _ in range(runs)]
    first_times, expected = found[0][0]
    if any(digests != expected for run in found for _, digests in run):
        raise WrongAnswer("the workers wrote other rows than a local load")
    return [
        [
            step,
            *(f"{statistics.median(r[i][0][step] for r in found):.1f}" for i in range(len(places))),
        ]
        for step in first_times
    ]
