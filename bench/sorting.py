"""Sorts TPC-H's lineitem by some keys: `drumlin recluster` beside DuckDB's ORDER BY."""

import contextlib
import json
import shutil
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from bench import loading
from bench.answers import WrongAnswer
from bench.engines import Drumlin, DrumlinError

DEFAULT_MEMORY_LIMIT = "512MiB"
# Sorted partitions meet only where one key value spans their border.
MOST_DEPTH = 2

# Prints the seconds from opening the file to closing it, or nothing if memory ran out.
_DUCKDB_SORT = """
import sys, time, duckdb
database, key, threads, limit = sys.argv[1:]
config = {"threads": threads} | ({"memory_limit": limit} if limit else {})
start = time.perf_counter()
try:
    with duckdb.connect(database, config=config) as connection:
        connection.execute("SET enable_progress_bar = false")
        connection.execute(f"CREATE TABLE sorted AS SELECT * FROM lineitem ORDER BY {key}")
        connection.execute("CHECKPOINT")
    print(time.perf_counter() - start)
except duckdb.OutOfMemoryException:
    pass
"""

# In a process of its own, since the peak memory of a child counts from its parent's.
_DUCKDB_COUNT = """
import sys, duckdb
duckdb.execute("SET enable_progress_bar = false")
print(duckdb.execute(sys.argv[1], sys.argv[2:]).fetchall()[0][0])
"""


@dataclass(frozen=True)
class Key:
    name: str
    text: str
    is_curve: bool = False


KEYS = (
    Key("date", "l_shipdate"),
    Key("strings", "l_shipmode, l_shipinstruct"),
    Key("integer", "l_partkey"),
    Key("curve", "HILBERT(l_shipdate, l_partkey)", is_curve=True),
)


@dataclass(frozen=True)
class Comparison:
    drumlin: loading.Load
    # None for a curve, which DuckDB has no function for, and where it ran out of memory.
    duckdb: loading.Load | None


def _drumlin(*arguments: str | Path) -> str:
    result = subprocess.run(["drumlin", *arguments], capture_output=True, text=True)
    if result.returncode != 0:
        raise DrumlinError(result.returncode, result.stderr)
    return result.stdout


def _sort_drumlin(source: Path, work: Path, key: Key, threads: int, limit: str) -> loading.Load:
    loading.remove(work)
    shutil.copytree(source, work)
    _drumlin("sql", work, "CREATE TABLE sorted CLONE lineitem")
    _drumlin("sql", work, f"ALTER TABLE sorted CLUSTER BY ({key.text})")
    command = ["drumlin", "recluster", str(work), "sorted", f"--threads={threads}"]
    return loading.run_measured([*command, *([f"--memory-limit={limit}"] if limit else [])])[1]


def _sort_duckdb(
    source: Path, work: Path, key: Key, threads: int, limit: str
) -> loading.Load | None:
    loading.remove(work.with_name(f"{work.name}.wal"))
    shutil.copyfile(source, work)
    command = [sys.executable, "-c", _DUCKDB_SORT, str(work), key.text, str(threads), limit]
    seconds, cost = loading.run_measured(command)
    return loading.Load(float(seconds), cost.peak_resident_bytes) if seconds else None


def _count_rows_out_of_order(database: Path, key: Key) -> int:
    """DuckDB reads the key's columns as they lie in the table, and compares neighbours."""
    parquet = database.with_name("keys.parquet")
    loading.remove(parquet)
    _drumlin("sql", database, f"CREATE TABLE sorted_keys AS SELECT {key.text} FROM sorted")
    _drumlin("export", database, "sorted_keys", parquet)
    count = f"""
        SELECT COUNT(*) FILTER (tuple < previous) FROM (
            SELECT tuple, LAG(tuple) OVER (ORDER BY place) AS previous FROM (
                SELECT ROW({key.text}) AS tuple, file_row_number AS place
                FROM read_parquet(?, file_row_number = true)))"""
    return int(subprocess.check_output([sys.executable, "-c", _DUCKDB_COUNT, count, parquet]))


def check(database: Path, key: Key) -> None:
    with contextlib.closing(Drumlin(database)) as drumlin:
        digest = "SELECT COUNT(*), HASH_AGG(*) FROM {}"
        if drumlin.rows(digest.format("sorted")) != drumlin.rows(digest.format("lineitem")):
            raise WrongAnswer(f"sorting by {key.text} changed the rows")
    if key.is_curve:
        report = _drumlin("clustering", database, "sorted", "--exact", "--format=json")
        if (depth := json.loads(report)["average_depth"]) > MOST_DEPTH:
            raise WrongAnswer(f"sorting by {key.text} left an average depth of {depth}")
    elif count := _count_rows_out_of_order(database, key):
        raise WrongAnswer(f"sorting by {key.text} left {count} rows out of order")


def _summarize(runs: list[loading.Load]) -> loading.Load:
    seconds = statistics.median(run.seconds for run in runs)
    return loading.Load(seconds, max(run.peak_resident_bytes for run in runs))


def compare(ours: Path, theirs: Path, key: Key, threads: int, limit: str, runs: int) -> Comparison:
    """Each run sorts a fresh copy of a database that holds lineitem. `limit` may be empty."""
    folder = ours.with_name("sorting")
    folder.mkdir(exist_ok=True)
    our_runs, their_runs = [], []
    try:
        for _ in range(runs):
            our_runs.append(_sort_drumlin(ours, folder / ours.name, key, threads, limit))
            if not key.is_curve:
                their_runs.append(_sort_duckdb(theirs, folder / theirs.name, key, threads, limit))
        check(folder / ours.name, key)
    finally:
        loading.remove(folder)
    finished = [run for run in their_runs if run is not None]
    return Comparison(_summarize(our_runs), _summarize(finished) if finished else None)
