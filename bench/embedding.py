"""Times a table in Python: as a source for DuckDB and Polars, exported whole, and read by key."""

import os
import random
import re
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq

import drumlin
from bench import loading
from bench.answers import find_difference
from bench.engines import Row, connect_duckdb
from bench.printing import print_conditions, print_table
from bench.timing import medians_ms

if TYPE_CHECKING:
    from bench.embedding_queries import HostQuery

HOST_TARGET = 2
EXPORT_TARGET = 3
POINT_TARGET_MS = 1
POINT_QUERIES = 2000
_POINT_COLUMNS = ["l_linenumber", "l_quantity", "l_extendedprice", "l_shipdate", "l_shipmode"]


@dataclass(frozen=True)
class Setup:
    parquet: Path
    connection: drumlin.Connection
    table: drumlin.Table
    threads: int
    runs: int


def _limit_threads(threads: int) -> None:
    """A host and Drumlin each have that many, so the process is also held to that many cores."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
    os.environ["POLARS_MAX_THREADS"] = str(threads)  # Read when Polars is imported.
    pa.set_cpu_count(threads)


def _verdict(name: str, difference: str | None) -> str:
    if difference:
        print(f"{name}: {difference}", file=sys.stderr)
    return "DIFFERS" if difference else "same"


def _figures(our_ms: float, their_ms: float, target: int) -> list[str]:
    return [f"{our_ms:.1f}", f"{their_ms:.1f}", f"{their_ms / our_ms:.2f}", str(target)]


Answerer = Callable[["HostQuery"], list[Row]]


def _through_duckdb(setup: Setup) -> tuple[Answerer, Answerer]:
    ours, theirs = (connect_duckdb(threads=setup.threads) for _ in range(2))
    setup.table.to_duckdb(ours).create_view("lineitem")
    # An open table has its statistics in memory too.
    theirs.execute("SET parquet_metadata_cache = true")
    theirs.read_parquet(str(setup.parquet)).create_view("lineitem")
    return (
        lambda query: ours.execute(query.sql).fetchall(),
        lambda query: theirs.execute(query.sql).fetchall(),
    )


def _through_polars(setup: Setup) -> tuple[Answerer, Answerer]:
    import polars as pl

    ours, theirs = setup.table.lazy(), pl.scan_parquet(setup.parquet)
    return (
        lambda query: query.polars(ours).collect().rows(),
        lambda query: query.polars(theirs).collect().rows(),
    )


_HOSTS = {"DuckDB": _through_duckdb, "Polars": _through_polars}


def _compare_host(setup: Setup, host: str, queries: Sequence["HostQuery"]) -> list[list[str]]:
    ours, theirs = _HOSTS[host](setup)

    def row(query: "HostQuery") -> list[str]:
        difference = find_difference(ours(query), theirs(query), ordered=True)
        times = medians_ms([lambda: ours(query), lambda: theirs(query)], setup.runs)
        profile = setup.table.last_profile
        assert profile is not None
        scanned = f"{profile['partitions_scanned']} of {profile['partitions_total']}"
        figures = _figures(times[0], times[1], HOST_TARGET)
        return [query.name, scanned, *figures, _verdict(f"{host}/{query.name}", difference)]

    rows = [row(query) for query in queries]
    header = ["partitions", "Drumlin, ms", "Parquet, ms", "speed-up", "target", "answer"]
    print_table([f"through {host}", *header], rows)
    return rows


def _export_difference(ours: pa.Table, parquet: Path) -> str | None:
    names = pq.read_schema(parquet).names
    if ours.column_names != names:
        return f"the columns are {ours.column_names}"
    for name in names:
        theirs = pq.read_table(parquet, columns=[name])[name]
        if not ours[name].equals(theirs.cast(ours[name].type)):
            return f"{name} differs"
    return None


def _compare_export(setup: Setup) -> list[list[str]]:
    difference = _export_difference(setup.table.to_arrow(), setup.parquet)
    turns = [setup.table.to_arrow, lambda: pq.read_table(setup.parquet)]
    our_ms, their_ms = medians_ms(turns, setup.runs)
    figures = _figures(our_ms, their_ms, EXPORT_TARGET)
    rows = [[f"{setup.table.rows:,} rows", *figures, _verdict("export", difference)]]
    header = ["Drumlin, ms", "pyarrow, ms", "speed-up", "target", "answer"]
    print_table(["export to Arrow", *header], rows)
    return rows


def _orders(parquet: Path, count: int) -> list[tuple[int, list[Row]]]:
    """Random order keys, all different, each with its rows."""
    keys = pq.read_table(parquet, columns=["l_orderkey"])["l_orderkey"].unique()
    chosen = keys.take(random.Random(0).sample(range(len(keys)), count)).to_pylist()
    found: dict[int, list[Row]] = {key: [] for key in chosen}
    with connect_duckdb() as duck:
        select = f"SELECT l_orderkey, {', '.join(_POINT_COLUMNS)} FROM read_parquet(?)"
        where = "WHERE l_orderkey IN (SELECT UNNEST(?)) ORDER BY ALL"
        for key, *row in duck.execute(f"{select} {where}", [str(parquet), chosen]).fetchall():
            found[key].append(tuple(row))
    return list(found.items())


def _time_points(setup: Setup) -> list[list[str]]:
    """With the default settings, so that history and the result cache do their work."""
    select = f"SELECT {', '.join(_POINT_COLUMNS)} FROM lineitem WHERE l_orderkey = ?"
    ways: dict[str, Callable[[int], Any]] = {
        "Connection.sql": lambda key: setup.connection.sql(select, [key]),
        "Table.scan": lambda key: setup.table.scan(_POINT_COLUMNS, "l_orderkey = ?", [key]).read(),
    }
    # Brings the columns into the data cache. A scan stores no result that a key could reuse.
    for _ in setup.table.scan(["l_orderkey", *_POINT_COLUMNS]).read().to_reader():
        pass
    # An earlier run of the benchmark has left its results in the cache, for the same text.
    select += f" /* {time.time_ns()} */"
    times: dict[str, list[float]] = {name: [] for name in ways}
    differences: dict[str, str | None] = dict.fromkeys(ways)
    for number, (key, expected) in enumerate(_orders(setup.parquet, POINT_QUERIES * len(ways))):
        name = list(ways)[number % len(ways)]
        start = time.perf_counter()
        result = ways[name](key)
        found = result.fetchall()
        times[name].append((time.perf_counter() - start) * 1000)
        if result.profile["result_reused"]:
            differences[name] = "a result was reused"
        differences[name] = differences[name] or find_difference(found, expected, ordered=True)
    rows = [
        [
            name,
            f"{statistics.median(found_ms):.3f}",
            f"{statistics.quantiles(found_ms, n=100)[-1]:.3f}",
            str(POINT_TARGET_MS),
            _verdict(name, differences[name]),
        ]
        for name, found_ms in times.items()
    ]
    print_table(["point query", "median, ms", "p99, ms", "target, ms", "answer"], rows)
    return rows


def report(
    data: Path, scale: float, threads: int, runs: int, names: re.Pattern[str], reuse: bool
) -> bool:
    """Returns whether all answers agree."""
    parquet = loading.table_parquet("lineitem", scale)
    database = loading.database_of(parquet, data / f"embedding{scale:g}", threads, reuse)
    print_conditions(f"TPC-H's lineitem at scale factor {scale:g}", threads)
    _limit_threads(threads)
    import polars as pl

    from bench.embedding_queries import host_queries

    rows = []
    with drumlin.connect(database, threads=threads) as connection:
        setup = Setup(parquet, connection, connection.table("lineitem"), threads, runs)
        for host in _HOSTS:
            if queries := [q for q in host_queries(scale) if names.search(f"{host}/{q.name}")]:
                rows += _compare_host(setup, host, queries)
        if names.search("export"):
            rows += _compare_export(setup)
        if names.search("point"):
            rows += _time_points(setup)
    if not rows:
        print("error: --filter matches none of DuckDB, Polars, export, point", file=sys.stderr)
        return False
    print(
        f"\nMedians of {runs} interleaved runs after a warm-up, and of {POINT_QUERIES:,} keys for "
        f"each point query. Polars {pl.__version__}, pyarrow {pa.__version__}."
    )
    return all(row[-1] == "same" for row in rows)
