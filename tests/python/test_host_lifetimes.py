"""A relation or a frame outlives what it came from, and its failures reach the user."""

import gc
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pytest
from host_support import SALES_ROWS, load_sales

import drumlin


def through_duckdb(table):
    duck = duckdb.connect()
    relation = table.to_duckdb(duck)
    return lambda end: [key for (key,) in relation.filter(f"id < {end}").select("id").fetchall()]


def through_polars(table):
    frame = table.lazy()
    return lambda end: frame.filter(pl.col("id") < end).select("id").collect()["id"].to_list()


@pytest.fixture(params=[through_duckdb, through_polars])
def host(request):
    """Makes of a table a function that gives the ids below a number."""
    return request.param


def test_the_rows_stay_after_the_table_changes_and_the_connection_closes(host, tmp_path):
    with drumlin.connect(tmp_path) as db:
        ids_below = host(load_sales(db))
        db.sql("DELETE FROM sales WHERE id < 2")
        assert ids_below(3) == [0, 1, 2]
        db.sql("DROP TABLE sales")
    gc.collect()
    assert ids_below(SALES_ROWS) == list(range(SALES_ROWS))


def test_a_closed_table_is_an_error(host, db):
    with load_sales(db) as table:
        ids_below = host(table)
    with pytest.raises(Exception, match=r"table .*closed"):
        ids_below(3)
    with pytest.raises(drumlin.UsageError, match="closed"):
        host(table)


def test_an_empty_table(host, db):
    db.sql("CREATE TABLE t (id INTEGER)")
    assert host(db.table("t"))(3) == []


def test_threads_share_a_table(host, db):
    table = load_sales(db)
    ends = range(0, SALES_ROWS, 50)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda end: host(table)(end), ends)) == [[*range(n)] for n in ends]


def test_threads_share_a_frame(db):
    ids_below, ends = through_polars(load_sales(db)), range(0, SALES_ROWS, 50)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ids_below, ends)) == [[*range(n)] for n in ends]


def test_a_file_that_is_lost_in_mid_scan_is_an_error(host, tmp_path):
    rows = 1_000_000
    with drumlin.connect(tmp_path) as db:
        db.load("t", pa.table({"id": pa.arange(0, rows)}), partition_rows=rows // 10)
        sound = set((tmp_path / "data").iterdir())
        db.sql("INSERT INTO t VALUES (-1), (-3)")
    (last,) = set((tmp_path / "data").iterdir()) - sound
    last.unlink()
    with drumlin.connect(tmp_path) as db, pytest.raises(Exception, match=last.name):
        host(db.table("t"))(rows)


PRELUDE = """
import os, signal, sys, threading, time, duckdb, drumlin, polars as pl, pyarrow as pa
db = drumlin.connect()
db.load("t", pa.table({"id": pa.arange(0, 2_000_000)}), partition_rows=100_000)
table, duck = db.table("t"), duckdb.connect()
relation, frame = table.to_duckdb(duck), table.lazy()
queries = [
    lambda: relation.filter("id > 5").sum("id").fetchall(),
    lambda: relation.filter("id NOT IN (7, 900000)").count("*").fetchall(),
    lambda: frame.filter(pl.col("id") > 5).sum().collect(engine="streaming"),
    lambda: frame.filter(pl.col("id") > 5).sum().collect(engine="in-memory"),
]
"""


def run_python(program):
    package_folder = str(Path(drumlin.__file__).parents[1])
    done = subprocess.run(
        [sys.executable, "-c", PRELUDE + program],
        env=os.environ | {"PYTHONPATH": package_folder},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return done


def test_ctrl_c_stops_a_query_and_spoils_no_later_one():
    program = """
def interrupt(*_):
    # Polars raises its own KeyboardInterrupt, and then lets Python's handler raise another.
    if not isinstance(sys.exc_info()[1], KeyboardInterrupt):
        raise KeyboardInterrupt

signal.signal(signal.SIGINT, interrupt)
for query in queries:
    expected = str(query())
    for delay in (0.003, 0.011, 0.023):
        try:
            threading.Timer(delay, os.kill, [os.getpid(), signal.SIGINT]).start()
            deadline = time.monotonic() + 10
            while time.monotonic() < deadline:
                assert str(query()) == expected
        except KeyboardInterrupt:
            print("stopped")
        except (RuntimeError, duckdb.Error, pl.exceptions.ComputeError) as error:
            print("stopped" if "interrupt" in str(error).lower() else error)
        assert str(query()) == expected
"""
    assert run_python(program).stdout.split() == ["stopped"] * 12


def test_python_exits_with_scans_half_read():
    program = """
rows = duck.execute("SELECT id FROM relation WHERE id > 5")
batches = frame.filter(pl.col("id") > 5).collect_batches(chunk_size=10)
first = frame.filter(pl.col("id") > 5).first()
print(rows.fetchone()[0], next(batches)["id"][0], first.collect().item())
"""
    done = run_python(program)
    assert (done.stdout.split(), done.stderr) == (["6"] * 3, "")
