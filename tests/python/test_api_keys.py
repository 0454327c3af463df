"""Encrypted databases in Python, and key changes beside open connections."""

import contextlib
import threading
from pathlib import Path

import pyarrow as pa
import pytest

import drumlin

ROWS = 4000
TOTAL = [(ROWS * (ROWS - 1) // 2,)]
SUM = "SELECT SUM(i % 1000000) FROM t"


@pytest.fixture
def keys(tmp_path):
    paths = [tmp_path / f"{name}.key" for name in ("old", "new")]
    for path in paths:
        drumlin.new_key_file(path)
    return paths


@pytest.fixture
def folder(tmp_path, keys):
    with drumlin.connect(tmp_path / "db", key_file=keys[0]) as db:
        db.load("t", pa.table({"i": range(ROWS)}), partition_rows=500)
    return tmp_path / "db"


def cold(folder, key):
    """A connection that keeps no chunk in memory, and reuses no result."""
    db = drumlin.connect(folder, key_file=key)
    db.sql("ALTER SESSION SET USE_CACHED_RESULT = FALSE")
    return db


def uncached_sum(db):
    db.sql("ALTER WAREHOUSE compute_wh SUSPEND")
    return db.sql(SUM).fetchall()


def test_the_key_is_checked_on_connecting(folder, keys):
    with pytest.raises(drumlin.IoError, match="wrong key"):
        drumlin.connect(folder, key_file=keys[1])
    with pytest.raises(drumlin.IoError, match="key_file"):
        drumlin.connect(folder)
    with pytest.raises(drumlin.UsageError, match="key_file must not be empty"):
        drumlin.connect(folder, key_file="")
    with pytest.raises(drumlin.dbapi.OperationalError, match="is encrypted"):
        drumlin.dbapi.connect(folder)
    with contextlib.closing(drumlin.dbapi.connect(folder, key_file=keys[0])) as connection:
        assert connection.cursor().execute(SUM).fetchall() == TOTAL


def test_a_plain_database_has_no_keys_to_change(db, keys):
    db.sql("CREATE TABLE t (i INT)")
    for change in (db.rekey, lambda: db.rotate_key(keys[0])):
        with pytest.raises(drumlin.IoError, match="not encrypted"):
            change()


@pytest.mark.parametrize("is_encrypted", [False, True])
def test_bound_values_and_spilled_rows_are_hidden(tmp_path, keys, is_encrypted):
    folder = tmp_path / "db"
    key = keys[0] if is_encrypted else None
    with drumlin.connect(folder, key_file=key, memory_limit="16MiB", threads=1) as db:
        db.load("t", pa.table({"i": range(60_000)}), partition_rows=4096)
        db.sql("SELECT ?", ["BoundValue"]).fetchall()
        wide = "REPEAT('Spilled' || 'Value', 30) || CAST(i AS VARCHAR)"
        result = db.sql(f"SELECT {wide} AS s, i FROM t ORDER BY s DESC")
        assert result.fetchone()[1] == 9999
        open_files = [link for link in Path("/proc/self/fd").iterdir() if link.exists()]
        spill = [link for link in open_files if str(link.readlink()).startswith(f"{folder}/#")]
        spilled = b"".join(link.read_bytes() for link in spill)
        assert len(spilled) > 8 << 20
        assert (b"SpilledValue" in spilled) != is_encrypted
        assert [i for _, i in result.fetchall()] == sorted(range(60_000), key=str)[-2::-1]
    assert (b"BoundValue" in (folder / "history/1.queries").read_bytes()) != is_encrypted


def test_a_pinned_table_keeps_its_files_through_a_rekey(folder, keys):
    with cold(folder, keys[0]) as reader, cold(folder, keys[0]) as db:
        with reader.table("t") as pinned:
            report = db.rekey()
            assert (report.files_rewritten, report.files_in_use) == (8, 8)
            assert db.maintain().files_in_use == 8
            assert {"replaced" in note.message for note in db.check().notes} == {True}
            assert pa.table(pinned)["i"].to_pylist() == list(range(ROWS))
        with reader.table("t"):
            assert db.maintain().files_deleted == 8
        assert len(list((folder / "data").iterdir())) == 8
        assert uncached_sum(reader) == TOTAL


def test_a_transaction_commits_across_a_rekey(folder, keys):
    with cold(folder, keys[0]) as writer, cold(folder, keys[0]) as db:
        writer.sql("BEGIN")
        writer.sql("UPDATE t SET i = i + 1000000 WHERE i < 10")
        with pytest.raises(drumlin.UsageError, match="COMMIT"):
            writer.rekey()
        db.rekey()
        assert uncached_sum(writer) == TOTAL
        writer.sql("COMMIT")
        assert db.sql("SELECT COUNT(*) FROM t WHERE i >= 1000000").fetchall() == [(10,)]
        assert db.check()


def test_queries_and_updates_run_beside_rekeys(folder, keys):
    done, found = threading.Event(), []

    def work():
        with cold(folder, keys[0]) as db:
            while not done.is_set() or not found:
                try:
                    db.sql("UPDATE t SET i = i + 1000000 WHERE i % 1000000 = 7")
                    found.append(uncached_sum(db))
                except drumlin.Error as error:
                    found.append(error)

    thread = threading.Thread(target=work)
    thread.start()
    try:
        with cold(folder, keys[0]) as db:
            for _ in range(8):
                db.rekey()
    finally:
        done.set()
        thread.join()
    assert found == [TOTAL] * len(found) != []


def test_an_open_database_outlives_a_rotation_but_not_the_next_rekey(folder, keys):
    with cold(folder, keys[0]) as stale, cold(folder, keys[0]) as db:
        report = db.rotate_key(keys[1])
        assert report.fingerprint != report.old_fingerprint
        assert uncached_sum(stale) == TOTAL
        # Either would put a database key under the old root key again.
        for change in (stale.rekey, lambda: stale.rotate_key(keys[0])):
            with pytest.raises(drumlin.IoError, match="has been rotated"):
                change()
        db.rekey()
        with pytest.raises(drumlin.IoError, match="has been rotated"):
            uncached_sum(stale)
        keys[1].replace(keys[0])
        assert uncached_sum(stale) == TOTAL == uncached_sum(db)
