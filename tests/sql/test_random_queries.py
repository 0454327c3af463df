"""Seeded random queries give the same answers as DuckDB's native tables on the same rows.

docs/reference/development.md describes the environment variables that set the seed and the sizes.
"""

import contextlib
import os
import random
import re
import subprocess
from dataclasses import dataclass, replace

import duckdb
import pyarrow.parquet as pq
import pytest
from random_queries import tables
from random_queries.changes import ChangeMaker, with_shared_bounds
from random_queries.joins import JoinMaker
from random_queries.queries import QueryMaker, Sampler
from random_queries.terms import Unsuitable
from random_queries.windows import WindowMaker

from bench.answers import EXACT, find_difference
from bench.engines import Drumlin, DrumlinError, connect_duckdb, duckdb_rows

SEED = int(os.environ.get("DRUMLIN_SEED", "1"))
QUERIES = int(os.environ.get("DRUMLIN_QUERIES", "600"))
ROWS = int(os.environ.get("DRUMLIN_ROWS", "8200"))
ONLY_QUERY = os.environ.get("DRUMLIN_QUERY")
MOST_FAILURES = 40
FAILURES_SHOWN = 5
DICTIONARIES = "FORCE_ENCODING = 'dictionary'"
# Each query then runs twice, so that the second answer is a stored one.
REUSE = "USE_CACHED_RESULT = TRUE"
# The least there is, under which most sorts, windows, groupings and joins spill.
TINY_MEMORY = ("--memory-limit", "1MiB")
HOST_DEVICE = ("--device", "cuda-host")


@dataclass(frozen=True)
class Run:
    table: str
    partition_rows: int
    share: float  # Of QUERIES.
    setting: str = "USE_PRUNING = TRUE"
    compression: str = "AUTO"
    threads: int = 3
    maker: type = QueryMaker
    flags: tuple = ()  # For the process that runs the queries.


def forced(encoding, partition_rows, compression="AUTO"):
    return Run("varied", partition_rows, 0.2, f"FORCE_ENCODING = '{encoding}'", compression)


RUNS = {
    "ragged_partitions": Run("varied", 2500, 1),
    "one_partition": Run("varied", 100_000, 0.3, threads=1),
    "no_pruning": Run("varied", 2048, 0.2, "USE_PRUNING = FALSE"),
    "reused_results": Run("varied", 2500, 0.1, REUSE),
    "tiny_partitions": Run("short", 3, 0.8),
    "many_groups": Run("large", 70_000, 0.08),
    "constant": forced("constant", 700),
    "frame_of_reference": forced("frame_of_reference", 3073, "NONE"),
    "run_length": forced("run_length", 2500, "LZ4"),
    "dictionary": forced("dictionary", 2047),
    "scaled_double": forced("scaled_double", 2500),
    "symbol_table": forced("symbol_table", 3333),
    "plain": forced("plain", 2500, "ZSTD"),
    "joins": Run("varied", 2500, 0.15, maker=JoinMaker),
    "joins_of_dictionaries": Run("varied", 700, 0.05, DICTIONARIES, maker=JoinMaker),
    "joins_of_tiny_partitions": Run("short", 3, 0.2, maker=JoinMaker),
    "windows": Run("varied", 2500, 0.1, maker=WindowMaker),
    "windows_of_tiny_partitions": Run("short", 3, 0.2, maker=WindowMaker),
    "tiny_memory": Run("varied", 2500, 0.2, flags=TINY_MEMORY),
    "joins_in_tiny_memory": Run("varied", 2500, 0.05, maker=JoinMaker, flags=TINY_MEMORY),
    "windows_in_tiny_memory": Run("varied", 2500, 0.1, maker=WindowMaker, flags=TINY_MEMORY),
}
RUNS |= {
    f"{name}_on_cuda_host": replace(run, share=run.share / 2, flags=run.flags + HOST_DEVICE)
    for name, run in RUNS.items()
    if run.maker is QueryMaker or name == "joins"
}
CHANGE_RUNS = {
    "ragged_partitions": Run("varied", 1500, 0.05),
    "tiny_partitions": Run("short", 7, 0.1, REUSE),
}


@pytest.fixture(scope="module")
def duck():
    with connect_duckdb() as connection:
        yield connection


@pytest.fixture(scope="module")
def table_named(duck, tmp_path_factory):
    """Makes a table once, in DuckDB and as a Parquet file."""
    makers = {
        "varied": (tables.varied_table, ROWS),
        "short": (tables.varied_table, 40),
        "large": (tables.large_table, 300_000),
    }
    made = {}

    def get(name):
        if name not in made:
            make, rows = makers[name]
            table = make(SEED, name, rows)
            duck.from_arrow(table.data).create(name)
            parquet = tmp_path_factory.mktemp(name) / "rows.parquet"
            pq.write_table(table.data, parquet)
            made[name] = table, parquet
        return made[name]

    return get


def find_fault(query, may_overflow, expected, drumlin):
    try:
        rows = drumlin.rows(query.sql.ours)
    except DrumlinError as error:
        overflowed = error.status == 1 and re.search("overflow|out of range", str(error))
        return None if may_overflow and overflowed else str(error)
    return find_difference(rows, expected, query.ordered, [c.tolerance for c in query.columns])


@contextlib.contextmanager
def drumlin_with(run, parquet, db):
    """With the rows as `loaded`, and again under the table's name in the run's layout."""
    subprocess.run(["drumlin", "load", db, "loaded", parquet], check=True, capture_output=True)
    with contextlib.closing(Drumlin(db, run.threads, [run.setting])) as drumlin:
        options = f"PARTITION_ROWS = {run.partition_rows} COMPRESSION = {run.compression}"
        drumlin.execute(f"CREATE TABLE {run.table} {options} AS SELECT * FROM loaded")
    with contextlib.closing(Drumlin(db, run.threads, [run.setting], run.flags)) as drumlin:
        yield drumlin


@pytest.mark.parametrize("name", RUNS)
def test_agrees_with_duckdb(name, duck, table_named, tmp_path):
    run = RUNS[name]
    table, parquet = table_named(run.table)
    db = tmp_path / "db"
    sampler = Sampler(duck)
    numbers = [int(ONLY_QUERY)] if ONLY_QUERY else range(max(1, int(QUERIES * run.share)))
    failures, unanswered = [], 0

    with drumlin_with(run, parquet, db) as drumlin:
        for number in numbers:
            maker = run.maker(random.Random(f"{SEED}/{name}/{number}"), table, sampler)
            try:
                query = maker.query()
                expected = duckdb_rows(duck, query.sql.theirs)
            except (Unsuitable, duckdb.OutOfRangeException):
                # DuckDB refuses the spread of values that include NaN or an infinity.
                unanswered += 1
                continue
            fault = find_fault(query, maker.may_overflow, expected, drumlin)
            if run.setting == REUSE:
                fault = fault or find_fault(query, maker.may_overflow, expected, drumlin)
            if fault:
                failures.append(
                    f"DRUMLIN_SEED={SEED} DRUMLIN_ROWS={ROWS} DRUMLIN_QUERY={number} ./dev run "
                    f"pytest 'tests/sql/test_random_queries.py::test_agrees_with_duckdb[{name}]'\n"
                    f"Drumlin, in {db} with {run.setting}:\n  {query.sql.ours}\n"
                    f"DuckDB, on {parquet} loaded as {table.name}:\n  {query.sql.theirs}\n{fault}"
                )
            if len(failures) == MOST_FAILURES:
                break

    if failures:
        shortest = "\n\n".join(sorted(failures, key=len)[:FAILURES_SHOWN])
        pytest.fail(f"{len(failures)} queries disagree. The shortest:\n\n{shortest}", pytrace=False)
    assert unanswered <= 2 + len(numbers) // 10
    if name.endswith("cuda_host") and not ONLY_QUERY:
        assert drumlin.offloaded > len(numbers) // 20


def change_in_duckdb(duck, table, statement):
    """Changes a copy, as the source of DuckDB's UPDATE ... FROM can see that UPDATE's own work."""
    duck.execute(f"CREATE TABLE changed AS FROM {table}")
    rows = duck.execute(statement.replace(f" {table} ", " changed ", 1)).fetchone()[0]
    duck.execute(f"DROP TABLE {table}; ALTER TABLE changed RENAME TO {table}")
    return rows


@pytest.mark.parametrize("name", CHANGE_RUNS)
def test_changes_agree_with_duckdb(name, table_named, tmp_path):
    run = CHANGE_RUNS[name]
    table, parquet = table_named(run.table)
    table, db = with_shared_bounds(table), tmp_path / "db"
    missing = f"SELECT * FROM loaded WHERE id NOT IN (SELECT id FROM {table.name})"
    refill = f"INSERT INTO {table.name} {missing}"
    statements, rows_changed = max(1, int(QUERIES * run.share)), 0

    with connect_duckdb() as duck, drumlin_with(run, parquet, db) as drumlin:

        def compare(columns, cause):
            sql = f"SELECT {', '.join(c.ours for c in columns)} FROM {table.name} ORDER BY id"
            exact = [EXACT] * len(columns)
            if fault := find_difference(drumlin.rows(sql), duckdb_rows(duck, sql), True, exact):
                pytest.fail(f"DRUMLIN_SEED={SEED}, in {db}: {cause}\n{fault}", pytrace=False)

        for copy in ("loaded", table.name):
            duck.from_arrow(table.data).create(copy)
        for number in range(statements):
            maker = ChangeMaker(random.Random(f"{SEED}/{name}/{number}"), table, Sampler(duck))
            maker.may_overflow = False
            statement = maker.statement()
            cause = f"statement {number}\nDrumlin: {statement.ours}\nDuckDB: {statement.theirs}"
            print(cause)
            rows_changed += change_in_duckdb(duck, table.name, statement.theirs)
            drumlin.execute(statement.ours)
            # With reuse, the same text each time, which a stale result would answer.
            compare(table.columns if run.setting == REUSE else maker.columns, cause)
            if not Sampler(duck).has_rows(table.name, table.data.num_rows // 2):
                duck.execute(refill)
                drumlin.execute(refill)
        compare(table.columns, "at the end")

    subprocess.run(["drumlin", "check", db], check=True)
    assert rows_changed > statements
