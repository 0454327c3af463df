"""Times queries on Dask workers of one thread each, and what a cluster costs its client."""

import contextlib
import functools
import logging
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import psutil
from distributed import Client

import drumlin
from bench import cluster_writes, loading, scale
from bench.answers import WrongAnswer, find_difference
from bench.printing import print_conditions, print_table
from bench.suite import read_suite
from bench.timing import medians_ms
from drumlin.dask import Warehouse, graph, local_cluster

TARGET_SPEED_UP = 1.6
# It takes seconds on one thread, as no statistic or code can answer it.
LONG_SCAN = """
SELECT l_returnflag, COUNT(*), SUM(REGEXP_COUNT(l_comment, '[a-z]+ly'))
FROM lineitem WHERE l_quantity < 25 GROUP BY ALL ORDER BY 1
"""
FROM_SUITE = ("few_groups/tpch_q1", "many_groups/two_keys", "top/rows")
EVERY_PARTITION = "SELECT SUM(quantity * price) FROM orders"
ONE_PARTITION = "SELECT SUM(quantity * price) FROM orders WHERE id = 7"
SHORT_RUNS = 50


def _connect(database: Path) -> drumlin.Connection:
    db = drumlin.connect(database, threads=1)
    db.sql("ALTER SESSION SET USE_CACHED_RESULT = FALSE")
    return db


@contextlib.contextmanager
def _client(workers: int) -> Iterator[Client]:
    with (
        local_cluster(workers, threads=1, silence_logs=logging.ERROR) as cluster,
        Client(cluster, direct_to_workers=True) as client,
    ):
        client.wait_for_workers(workers)
        yield client


def _run(session: drumlin.Connection, sql: str) -> dict[str, Any]:
    result = session.sql(sql)
    result.fetchall()
    return result.profile


def _checked_ms(sessions: Sequence[drumlin.Connection], sql: str, runs: int) -> list[float]:
    """The sessions take turns, after a warm-up that compares their answers."""
    expected, *answers = (session.sql(sql).fetchall() for session in sessions)
    for answer in answers:
        if difference := find_difference(answer, expected, ordered=False):
            raise WrongAnswer(f"the workers' answer is not the local one: {difference}")
    return medians_ms([functools.partial(_run, session, sql) for session in sessions], runs)


def _speed_rows(database: Path, one: Client, two: Client, runs: int) -> list[list[str]]:
    suite = {q.name: q.sql for q in read_suite(Path(__file__).with_name("lineitem.sql"))}
    queries = {"long scan": LONG_SCAN} | {name: suite[name] for name in FROM_SUITE}
    rows = []
    with _connect(database) as db:
        sessions = [db, Warehouse(one, db), Warehouse(two, db)]
        for name, sql in queries.items():
            times = _checked_ms(sessions, sql, runs)
            rows.append([name, *(f"{ms:.0f}" for ms in times), f"{times[1] / times[2]:.2f}"])
    return rows


def _client_rows(database: Path, client: Client, partitions: int, runs: int) -> list[list[str]]:
    def each(total: float, digits: int = 0) -> str:
        return f"{total / partitions:.{digits}f}"

    with _connect(database) as db:
        _run(db, "SELECT 1")
        resident = psutil.Process().memory_info().rss
        db.plan(ONE_PARTITION)
        resident = psutil.Process().memory_info().rss - resident
        warehouse = Warehouse(client, db)
        local_ms, cluster_ms = _checked_ms([db, warehouse], ONE_PARTITION, SHORT_RUNS)
        with mock.patch.object(graph, "submit", wraps=graph.submit) as submit:
            _run(warehouse, EVERY_PARTITION)
        sent = sum(len(work) for call in submit.call_args_list for work in call.args[2])
        engine, whole = time.thread_time(), time.process_time()
        for _ in range(runs):
            _run(warehouse, EVERY_PARTITION)
        engine, whole = time.thread_time() - engine, time.process_time() - whole
    catalog = sum(map(loading.size_on_disk, database.glob("catalog*")))
    return [
        ["a query of one partition: local, ms", f"{local_ms:.1f}"],
        ["a query of one partition: on the cluster, ms", f"{cluster_ms:.1f}"],
        ["for each partition scanned: the client engine's CPU, µs", each(engine * 1e6 / runs, 1)],
        ["the same with Dask's client and scheduler, µs", each(whole * 1e6 / runs, 1)],
        ["for each partition scanned: bytes of tasks", each(sent)],
        ["for each partition: bytes of catalog", each(catalog)],
        ["for each partition: bytes of the client's memory", each(resident)],
    ]


def _resize_rows(database: Path, client: Client) -> list[list[str]]:
    def row(name: str) -> list[str]:
        profile = _run(warehouse, EVERY_PARTITION)
        stolen = sum(worker["bytes_stolen"] for worker in profile["workers"])
        share = f"{100 * stolen / profile['bytes_scanned']:.0f}"
        return [name, f"{profile['percentage_scanned_from_cache']:.0f}", share]

    def resize(workers: int) -> None:
        assert client.cluster is not None
        client.cluster.scale(workers)
        client.wait_for_workers(workers)

    resize(3)
    with _connect(database) as db:
        warehouse = Warehouse(client, db)
        rows = [row("3 workers, first run"), row("3 workers, again")]
        resize(4)
        return [*rows, row("4 workers, first run"), row("4 workers, again")]


def report(data: Path, scale_factor: float, partitions: int, runs: int, reuse: bool) -> None:
    print_conditions(f"TPC-H at scale factor {scale_factor:g}, on Dask workers", 1)
    cores = psutil.cpu_count() or 1
    parquet = loading.table_parquet("lineitem", scale_factor)
    lineitem = loading.database_of(parquet, data / f"cluster{scale_factor:g}", cores, reuse)
    orders = scale.load(data / f"partitions{partitions}", partitions, cores, reuse)

    with _client(2) as two, _client(1) as one:
        # First, while no freed memory can hide what the snapshot takes.
        costs = _client_rows(orders, one, partitions, runs)
        speeds = _speed_rows(lineitem, one, two, runs)
        print_table(["query", "local, ms", "1 worker, ms", "2 workers, ms", "2 over 1"], speeds)
        print(
            f"\nMedians of {runs} interleaved runs after a warm-up, with the same answers. "
            f"The target for the long scan is {TARGET_SPEED_UP}."
        )
        writes = cluster_writes.speed_rows(data / "written", parquet, [one, two], min(runs, 3))
        print_table(["writing", "local, s", "1 worker, s", "2 workers, s"], writes)
        print_table([f"on {partitions:,} partitions of eight columns", "cost"], costs)
        print_table(["resizing", "from cache, %", "stolen, %"], _resize_rows(orders, two))
