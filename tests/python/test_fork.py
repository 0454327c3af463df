"""A forked child gets a clear error or a database of its own, and never harms its parent."""

import subprocess
import sys
import textwrap

import pytest

# Each case has its own interpreter, since what a child may do depends on all that came before.
PRELUDE = """
import multiprocessing, os, signal, sys, warnings
import drumlin

warnings.simplefilter("ignore", DeprecationWarning)
path = sys.argv[1]

def fill(db):
    db.sql("CREATE TABLE t (i INT) PARTITION_ROWS = 10")
    db.execute_many("INSERT INTO t VALUES (?)", [(i,) for i in range(100)])

def refused(call):
    try:
        call()
    except drumlin.UsageError as error:
        return "fork" in str(error) and "spawn" in str(error)
    return False

def in_child(work):
    if (child := os.fork()) == 0:
        signal.alarm(20)
        work()
        sys.exit()
    assert os.waitpid(child, 0)[1] == 0

def add(value):
    with drumlin.connect(path) as db:
        return db.sql("INSERT INTO t SELECT ? FROM t WHERE i % 100 = 7", [value]).rows_changed
"""


def run(tmp_path, script):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script), tmp_path / "db"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_child_is_refused_and_its_exit_leaves_the_parent_alone(tmp_path):
    run(
        tmp_path,
        """
        db, temporary = drumlin.connect(path), drumlin.connect()
        fill(db)
        fill(temporary)
        db.sql("CREATE TEMPORARY TABLE kept AS SELECT 1000 AS k")
        result, table = db.sql("SELECT i FROM t"), db.table("t")
        scan = table.scan(filter="i < 3")
        db.sql("BEGIN")
        db.sql("DELETE FROM t WHERE i > 0")

        def child():
            for call in [lambda: db.sql("COMMIT"), lambda: db.table("t"), db.connect,
                         result.fetchall, table.scan, scan.read, lambda: scan.read_split(0),
                         lambda: drumlin.connect(path), drumlin.connect]:
                assert refused(call), call
            result.close()
            db.close()

        in_child(child)
        assert len(result.fetchall()) == 100
        assert scan.read().fetchall() == [(0,), (1,), (2,)]
        db.sql("INSERT INTO t SELECT k FROM kept")
        db.sql("COMMIT")
        assert drumlin.connect(path).sql("SELECT i FROM t ORDER BY i").fetchall() == [(0,), (1000,)]
        assert temporary.sql("SELECT SUM(i % 2) FROM t").fetchall() == [(50,)]
        """,
    )


def test_a_pool_reports_the_error_while_the_parent_has_a_database_open(tmp_path):
    run(
        tmp_path,
        """
        with drumlin.connect(path) as db:
            fill(db)
            with multiprocessing.get_context("fork").Pool(1) as pool:
                assert refused(lambda: pool.map(add, [100]))
            assert add(100) == 1
        """,
    )


@pytest.mark.parametrize("threads", [1, 3])
def test_a_pool_works_once_the_parent_has_closed_its_database(tmp_path, threads):
    run(
        tmp_path,
        f"""
        with drumlin.connect(path, threads={threads}) as db:
            fill(db)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map(add, [100, 200, 300]) == [1, 1, 1]
        assert drumlin.connect(path).sql("SELECT SUM(i) FROM t WHERE i >= 100").fetchone() == (600,)
        """,
    )
