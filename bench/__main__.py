"""Runs the kernel suite, then a SQL suite on TPC-H's tables beside DuckDB."""

import argparse
import contextlib
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import duckdb

from bench import advice, loading, scale, sorting, spill
from bench.advice_cases import CASES
from bench.answers import find_difference
from bench.engines import Drumlin, DrumlinError, connect_duckdb, duckdb_rows
from bench.printing import print_conditions, print_table
from bench.suite import Query, read_suite

HERE = Path(__file__).resolve().parent
MEGABYTE = 1e6
CLUSTER_PARTITIONS = 20_000


@dataclass(frozen=True)
class Timing:
    query: Query
    drumlin_ms: float
    duckdb_ms: float
    difference: str | None


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add("--scale", type=float, default=3, help="TPC-H scale factor (default: 3)")
    add("--runs", type=int, help="timed runs of each query (default: 7) or sort (default: 3)")
    cores = len(os.sched_getaffinity(0))
    add("--threads", type=int, default=cores, help=f"for both engines (default: {cores})")
    add(
        "--filter",
        type=re.compile,
        default="",
        metavar="REGEX",
        help="of the names of queries, keys or tables",
    )
    add("--suite", type=Path, default=HERE / "lineitem.sql", metavar="FILE", help="other queries")
    add("--data", type=Path, metavar="FOLDER", help="for the databases (default: build/bench)")
    loads = parser.add_mutually_exclusive_group().add_argument
    loads("--reuse", action="store_true", help="query the databases that an earlier run loaded")
    loads("--load-only", action="store_true", help="measure the loads, and nothing else")
    add("--no-kernels", action="store_true", help="skip the kernel suite")
    instead = parser.add_mutually_exclusive_group().add_argument
    instead(
        "--sort",
        nargs="?",
        const=sorting.DEFAULT_MEMORY_LIMIT,
        metavar="LIMIT",
        help="in place of both suites, time sorts of lineitem in memory and under a memory limit "
        f"(default: {sorting.DEFAULT_MEMORY_LIMIT})",
    )
    instead(
        "--spill",
        type=int,
        nargs="?",
        const=spill.DEFAULT_LIMIT_MIB,
        metavar="MIB",
        help="in place of both suites, run a GROUP BY, a join and a sort that each need ten times "
        f"this memory limit (default: {spill.DEFAULT_LIMIT_MIB})",
    )
    instead(
        "--partitions",
        type=int,
        nargs="?",
        const=scale.TARGET_PARTITIONS,
        metavar="N",
        help="in place of both suites, time commits, a query, a clone and an open on a table of N "
        f"partitions (default: {scale.TARGET_PARTITIONS})",
    )
    instead(
        "--advice",
        type=int,
        nargs="?",
        const=advice.SPEED_ROWS,
        metavar="ROWS",
        help=f"in place of both suites, time the advisor (default: {advice.SPEED_ROWS} rows)",
    )
    instead(
        "--accuracy",
        type=int,
        nargs="?",
        const=advice.ACCURACY_ROWS,
        metavar="ROWS",
        help="in place of both suites, compare the advisor's predictions with built layouts "
        f"(default: {advice.ACCURACY_ROWS} rows)",
    )
    instead(
        "--cluster",
        type=int,
        nargs="?",
        const=CLUSTER_PARTITIONS,
        metavar="N",
        help="in place of both suites, time lineitem on one Dask worker and on two, and a resize "
        f"and the client's costs on a table of N partitions (default: {CLUSTER_PARTITIONS})",
    )
    instead(
        "--embedding",
        action="store_true",
        help="in place of both suites, time a table in Python: through DuckDB and Polars, exported "
        "to Arrow, and read by key",
    )
    instead(
        "--encryption",
        action="store_true",
        help="in place of both suites, time lineitem encrypted and plain, warm and cold",
    )
    arguments = parser.parse_args()
    if arguments.runs is None:
        arguments.runs = 3 if arguments.sort else 7
    sizes = (arguments.scale, arguments.runs, arguments.threads, arguments.partitions)
    rows = (arguments.advice, arguments.accuracy)
    if any(s is not None and s <= 0 for s in (*sizes, *rows, arguments.spill, arguments.cluster)):
        parser.error("every size and count must be positive")
    if arguments.accuracy or arguments.embedding or arguments.cluster:
        return arguments
    if arguments.spill:
        if not any(map(arguments.filter.search, spill.QUERIES)):
            parser.error(f"--filter matches none of {', '.join(spill.QUERIES)}")
        return arguments
    if arguments.sort:
        arguments.keys = [key for key in sorting.KEYS if arguments.filter.search(key.name)]
        if not arguments.keys:
            parser.error(f"--filter matches none of {', '.join(k.name for k in sorting.KEYS)}")
        return arguments
    if not arguments.suite.is_file():
        parser.error(f"no file {arguments.suite}")
    arguments.queries = [q for q in read_suite(arguments.suite) if arguments.filter.search(q.name)]
    if not arguments.queries:
        parser.error(f"no query of {arguments.suite} has a name that --filter matches")
    return arguments


def compare_loads(arguments: argparse.Namespace, ours: Path, theirs: Path) -> None:
    def row(name: str, drumlin: float, duck: float, digits: int = 0) -> list[str]:
        return [name, f"{drumlin:.{digits}f}", f"{duck:.{digits}f}", f"{duck / drumlin:.2f}"]

    rows = []
    finished = ours.with_name("loaded")
    if not (arguments.reuse and finished.exists()):
        parquet = loading.table_parquet("lineitem", arguments.scale)
        finished.parent.mkdir(parents=True, exist_ok=True)
        finished.unlink(missing_ok=True)
        a = loading.load_drumlin(parquet, ours, arguments.threads)
        b = loading.load_duckdb(parquet, theirs, arguments.threads)
        finished.touch()
        peaks = (load.peak_resident_bytes / MEGABYTE for load in (a, b))
        rows += [
            row("time, s", a.seconds, b.seconds, 2),
            row("peak RSS, MB", next(peaks), next(peaks)),
        ]
    our_size, their_size = (loading.size_on_disk(path) / MEGABYTE for path in (ours, theirs))
    rows.append(row("size on disk, MB", our_size, their_size, 1))
    print_table(["load", "Drumlin", "DuckDB", "DuckDB / Drumlin"], rows)


def time_query(
    query: Query, drumlin: Drumlin, duck: duckdb.DuckDBPyConnection, runs: int
) -> Timing:
    """Each run is timed from sending the text to holding the rows as Python values."""
    answers = drumlin.rows(query.sql), duckdb_rows(duck, query.sql)
    our_times: list[float] = []
    their_times: list[float] = []
    turns: list[tuple[Callable[[], object], list[float]]] = [
        (lambda: drumlin.execute(query.sql), our_times),
        (lambda: duck.execute(query.sql).fetchall(), their_times),
    ]
    for _ in range(1 + runs):
        for run, times in turns:
            start = time.perf_counter()
            run()
            times.append((time.perf_counter() - start) * 1000)
    # The first round is a warm-up.
    our_ms, their_ms = statistics.median(our_times[1:]), statistics.median(their_times[1:])
    return Timing(query, our_ms, their_ms, find_difference(*answers, query.is_ordered))


def print_timings(timings: list[Timing]) -> None:
    def row(name: str, our_ms: float, their_ms: float, answer: str) -> list[str]:
        return [name, f"{our_ms:.1f}", f"{their_ms:.1f}", f"{their_ms / our_ms:.2f}", answer]

    rows = [
        row(t.query.name, t.drumlin_ms, t.duckdb_ms, "DIFFERS" if t.difference else "same")
        for t in timings
    ]
    our_mean = statistics.geometric_mean(timing.drumlin_ms for timing in timings)
    their_mean = statistics.geometric_mean(timing.duckdb_ms for timing in timings)
    rows.append(row("**geometric mean**", our_mean, their_mean, ""))
    print_table(["query", "Drumlin, ms", "DuckDB, ms", "speed-up", "answer"], rows)


def compare_queries(arguments: argparse.Namespace, ours: Path, theirs: Path) -> bool:
    """Returns whether all answers agree."""
    for table in loading.DIMENSIONS:
        if any(query.mentions(table) for query in arguments.queries):
            loading.add_dimension(table, arguments.scale, ours, theirs)
    timings = []
    with (
        contextlib.closing(Drumlin(ours, arguments.threads)) as drumlin,
        connect_duckdb(theirs, arguments.threads) as duck,
    ):
        target = drumlin.execute("SELECT COUNT(*) FROM lineitem")["profile"]["simd_target"]
        for query in arguments.queries:
            if sys.stderr.isatty():
                print(f"\033[K{query.name}", end="\r", file=sys.stderr, flush=True)
            timings.append(time_query(query, drumlin, duck, arguments.runs))
    if sys.stderr.isatty():
        print("\033[K", end="", file=sys.stderr, flush=True)
    print_timings(timings)
    print(f"\nMedians of {arguments.runs} interleaved runs after a warm-up. Drumlin used {target}.")
    for timing in timings:
        if timing.difference:
            print(f"\n{timing.query.name}: {timing.difference}", file=sys.stderr)
    return not any(timing.difference for timing in timings)


def compare_sorts(arguments: argparse.Namespace, ours: Path, theirs: Path) -> None:
    def row(key: sorting.Key, limit: str) -> list[str]:
        found = sorting.compare(ours, theirs, key, arguments.threads, limit, arguments.runs)
        a, b = found.drumlin, found.duckdb
        absent = "" if key.is_curve else "out of memory"
        return [
            key.text,
            limit or "none",
            f"{a.seconds:.2f}",
            f"{b.seconds:.2f}" if b else absent,
            f"{b.seconds / a.seconds:.2f}" if b else "",
            f"{a.peak_resident_bytes / MEGABYTE:.0f}",
            f"{b.peak_resident_bytes / MEGABYTE:.0f}" if b else "",
        ]

    rows = [row(key, limit) for limit in ("", arguments.sort) for key in arguments.keys]
    times = ["Drumlin, s", "DuckDB, s", "speed-up"]
    print_table(["key", "memory limit", *times, "Drumlin RSS, MB", "DuckDB RSS, MB"], rows)
    print(f"\nMedians of {arguments.runs} interleaved runs. Drumlin's rows and order were checked.")


def run_suites(arguments: argparse.Namespace, data: Path) -> bool:
    """Returns whether all answers agree."""
    folder = data / f"sf{arguments.scale:g}"
    ours, theirs = folder / "drumlin", folder / "lineitem.duckdb"
    if not (arguments.no_kernels or arguments.load_only or arguments.sort):
        subprocess.run(["kernel_bench"], check=True)
        print()
    print_conditions(f"TPC-H at scale factor {arguments.scale:g}", arguments.threads)
    compare_loads(arguments, ours, theirs)
    if arguments.load_only:
        return True
    if arguments.sort:
        compare_sorts(arguments, ours, theirs)
        return True
    return compare_queries(arguments, ours, theirs)


def run_scale(arguments: argparse.Namespace, data: Path) -> None:
    partitions, threads = arguments.partitions, arguments.threads
    print_conditions(f"{partitions:,} partitions of {scale.PARTITION_ROWS} rows", threads)
    database = scale.load(data / f"partitions{partitions}", partitions, threads, arguments.reuse)
    rows = [
        [o.name, f"{o.median_ms:.1f}", f"{o.slowest_ms:.1f}", f"{o.target_ms:.0f}"]
        for o in scale.measure(database, partitions, threads, arguments.runs)
    ]
    print_table(["operation", "median, ms", "slowest, ms", "target, ms"], rows)
    print(
        f"\nOf {arguments.runs} runs. The targets are for {scale.TARGET_PARTITIONS:,} partitions."
    )


def main() -> int:
    arguments = parse_arguments()
    data = arguments.data or HERE.parent / "build" / "bench"
    try:
        if arguments.partitions:
            run_scale(arguments, data)
        elif arguments.spill:
            options = (arguments.spill, arguments.threads, arguments.filter, arguments.reuse)
            return 0 if spill.report(data, *options) else 1
        elif arguments.embedding:
            # What it imports would count in the peak memory of the other benchmarks' children.
            from bench import embedding

            sizes = (arguments.scale, arguments.threads, arguments.runs)
            return 0 if embedding.report(data, *sizes, arguments.filter, arguments.reuse) else 1
        elif arguments.cluster:
            from bench import cluster

            cluster.report(
                data, arguments.scale, arguments.cluster, arguments.runs, arguments.reuse
            )
        elif arguments.encryption:
            from bench import encryption

            sizes = (arguments.scale, arguments.threads, arguments.runs)
            return 0 if encryption.report(data, *sizes, arguments.queries) else 1
        elif arguments.advice:
            advice.report_speed(data / "advice", arguments.advice, arguments.threads)
        elif arguments.accuracy:
            cases = [case for case in CASES if arguments.filter.search(case.name)]
            advice.report_accuracy(data / "advice", cases, arguments.accuracy, arguments.threads)
        elif not run_suites(arguments, data):
            return 1
        return 0
    except (
        DrumlinError,
        duckdb.Error,
        scale.WrongAnswer,
        sorting.WrongResult,
        subprocess.CalledProcessError,
    ) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
