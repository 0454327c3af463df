"""Refreshes that are interrupted, meet damage, or run beside other work."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

import drumlin
from tests.catalog_edits import edited

NO_HISTORY = "PARTITION_ROWS = 1 DATA_RETENTION_TIME_IN_DAYS = 0"


def test_a_killed_refresh_resumes(a, b):
    a.run("CREATE TABLE t AS SELECT -1 AS i")
    a.db.replicate(b)
    (old,) = b.files()
    a.numbers("t", 30)
    script = (
        "import os, sys, drumlin\n"
        "def die(progress): progress.fraction > 0.4 and os.kill(os.getpid(), 9)\n"
        "drumlin.connect(sys.argv[1], on_progress=die).replicate(sys.argv[2])"
    )
    assert subprocess.run([sys.executable, "-c", script, a, b]).returncode == -signal.SIGKILL
    assert b.values("SELECT i FROM t") == [-1]
    assert b.db.maintain().files_deleted == 0
    assert all("a refresh that has not finished" in note.message for note in b.db.check().notes)

    left = [b.path / "data" / name for name in b.files() if name != old]
    whole = [p for p in left if p.read_bytes() == (a.path / "data" / p.name).read_bytes()]
    assert 10 <= len(whole) < 30
    os.truncate(whole[0], 20)
    flip_byte(whole[1], 18)
    report = a.db.replicate(b)
    assert (report.files_resumed, report.files_copied) == (len(whole) - 2, 32 - len(whole))
    assert b.values("SELECT i FROM t") == list(range(-1, 30))
    assert b.db.check() and not b.db.check().notes
    assert sorted(p.name for p in b.path.glob("catalog.sqlite.*")) == []


def flip_byte(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda path: flip_byte(path, 18), "fails its checksum"),
        (lambda path: flip_byte(path, -20), "is damaged"),
        (lambda path: os.truncate(path, 30), "has 30 bytes"),
        (lambda path: path.unlink(), "is missing"),
    ],
)
def test_a_damaged_source_file_changes_nothing(a, b, damage, reason):
    a.run("CREATE TABLE t AS SELECT 1 AS i")
    a.db.replicate(b)
    a.run("UPDATE t SET i = 2")
    (name,) = set(a.files()) - set(b.files())
    damage(a.path / "data" / name)
    with pytest.raises(drumlin.CorruptionError, match=f"{a.path}/data/{name}.*{reason}"):
        a.db.replicate(b)
    assert b.values("SELECT i FROM t") == [1] and name not in b.files()
    history = "SELECT error_message FROM information_schema.database_replication_usage_history"
    assert reason in a.values(history + " WHERE NOT is_current")[0]


def test_a_damaged_source_catalog_is_not_spread(a, b):
    a.numbers("t", 3)
    with edited(a.path) as catalog:
        catalog.execute("DELETE FROM table_files WHERE file_id = 2")
    with pytest.raises(drumlin.CorruptionError, match=f"{a.path}/catalog.sqlite is damaged"):
        a.db.replicate(b)


def test_a_file_that_the_secondary_has_lost_is_copied_again(a, b):
    a.numbers("t", 3)
    a.db.replicate(b)
    (b.path / "data" / b.files()[0]).unlink()
    assert a.db.replicate(b).files_copied == 1 and b.db.check()


def test_a_first_refresh_that_was_cancelled_leaves_nothing_to_promote(a, b):
    a.numbers("t", 10)
    a.while_copying(a.db.cancel)
    with pytest.raises(drumlin.CancelledError):
        a.db.replicate(b)
    with pytest.raises(drumlin.IoError, match="first refresh has not finished"):
        b.db.promote()
    with pytest.raises(drumlin.IoError, match="read-only secondary"):
        b.run("CREATE TABLE x (i INT)")


def test_the_primary_keeps_the_files_of_a_running_refresh(a, b, site):
    a.run(f"CREATE TRANSIENT TABLE t (i INT) {NO_HISTORY}")
    a.numbers("t", 20)
    other = site("a")
    kept = []

    def delete_all():
        other.run("DELETE FROM t")
        kept.append(other.db.maintain().files_in_use)

    a.while_copying(delete_all)
    a.db.replicate(b)
    assert kept == [20] and b.values("SELECT COUNT(i) FROM t") == [20] and b.db.check()
    assert other.db.maintain().files_deleted == 20


def test_a_reader_of_the_secondary_outlasts_a_refresh(a, b):
    a.run(f"CREATE TRANSIENT TABLE t (i INT) {NO_HISTORY}; INSERT INTO t VALUES (1), (2)")
    a.db.replicate(b)
    with b.db.table("t") as pinned:
        a.run("DELETE FROM t")
        a.db.maintain()
        a.db.replicate(b)
        assert b.db.maintain().files_in_use == 2
        assert pa.table(pinned)["i"].to_pylist() == [1, 2]
    assert b.db.maintain().files_deleted == 2


def test_all_tables_switch_at_once_beside_writers_and_maintenance(a, b, site):
    for table in ("x", "y"):
        a.run(
            f"CREATE TRANSIENT TABLE {table} (i INT) {NO_HISTORY}; INSERT INTO {table} VALUES (0)"
        )
    a.db.replicate(b)
    finished = threading.Event()
    seen = set()

    def repeat(name, action):
        each = site(name)
        while not finished.is_set():
            action(each)

    def read(each):
        ((x, y),) = each.rows("SELECT x.i, y.i FROM x, y")
        assert x == -y
        seen.add(x)

    jobs = [
        ("a", lambda s: s.run("BEGIN; UPDATE x SET i = i + 1; UPDATE y SET i = i - 1; COMMIT")),
        ("a", lambda s: s.db.maintain()),
        ("a", lambda s: s.db.replicate(b)),
        ("a", lambda s: s.db.replicate(b)),
        ("b", lambda s: s.db.maintain()),
        ("b", read),
    ]
    with ThreadPoolExecutor(len(jobs)) as pool:
        running = [pool.submit(repeat, *job) for job in jobs]
        while len(seen) < 12 and not any(job.done() for job in running):
            finished.wait(0.01)
        finished.set()
        for job in running:
            job.result()
    assert b.db.check()
