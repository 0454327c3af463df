"""Rotating and rekeying, in a folder and in S3, also when they are killed."""

import json
import shutil
import threading
import time

import pytest
from conftest import PATIENCE_S
from sealed import Sealed, fingerprint, holders, key_file, read_keys

HISTORY = """ALTER SESSION SET AUTO_RECLUSTER = FALSE;
             CREATE VIEW v AS SELECT SUM(i) AS total FROM t;
             CREATE STREAM s ON TABLE t;
             UPDATE t SET i = i + 1000 WHERE i % 50 = 0;
             CREATE TABLE c CLONE t;
             ALTER TABLE c CLUSTER BY (i % 7);
             ALTER TABLE c RECLUSTER;
             ALTER TABLE t ADD COLUMN j INT;
             CREATE TABLE gone AS SELECT 'kept' AS s;
             DROP TABLE gone"""
ANSWERS = """ALTER SESSION SET USE_CACHED_RESULT = FALSE;
             SELECT * FROM v;
             SELECT HASH_AGG(*) FROM t AT(VERSION => 1);
             SELECT HASH_AGG(*), COUNT(*) FROM s;
             SELECT HASH_AGG(*), SYSTEM$CLUSTERING_INFORMATION('c') FROM c;
             SELECT HASH_AGG(*) FROM information_schema.automatic_clustering_history;
             SELECT COUNT(*) FROM information_schema.query_history WHERE query_text LIKE 'UPD%'"""


@pytest.fixture
def db(tmp_path):
    return Sealed(tmp_path, key=key_file(tmp_path, 1))


@pytest.fixture
def new(tmp_path):
    return key_file(tmp_path, 2)


def fill(db):
    db.numbers(200, "--partition-rows", 50)
    db.run("sql", HISTORY)


def answers(db):
    lines = db.run("sql", ANSWERS, "--format", "json").stdout.splitlines()
    return [json.loads(line)["rows"] for line in lines]


def wrapped_keys(db):
    return db.column(
        "SELECT wrapped_key FROM database_keys UNION ALL SELECT wrapped_key FROM table_keys "
        "UNION ALL SELECT wrapped_key FROM files"
    )


def objects(s3):
    return {name: s3.read(name) for name in s3.names()}


def kill(process):
    process.kill()
    process.communicate()


def test_rotate_changes_the_key_and_no_data(db, new):
    fill(db)
    expected, old, files = answers(db), db.key, db.data_files()
    [wrapped] = db.column("SELECT wrapped_key FROM database_keys")
    assert holders(db.contents(), wrapped) == {"catalog.sqlite"}
    assert db.rotate(new) == {
        "old_fingerprint": fingerprint(old),
        "fingerprint": fingerprint(new),
        "snapshots_deleted": 0,
    }
    assert holders(db.contents(), wrapped) == set()
    assert "wrong key" in db.having(old).run("sql", "SELECT 1", status=1).stderr
    assert db.data_files() == files and answers(db) == expected
    assert db.json("check")["notes"] == []


def test_rotate_refuses_what_would_lock_the_user_out(db, new):
    assert "no database" in db.run("keys rotate", "--new-key-file", new, status=1).stderr
    db.numbers(3)
    short = db.write("short.key", "hush")
    assert "not a key file" in db.run("keys rotate", "--new-key-file", short, status=1).stderr
    assert "same key" in db.run("keys rotate", "--new-key-file", db.key, status=2).stderr
    assert "--new-key-file" in db.run("keys rotate", status=2).stderr
    stranger = db.having(key_file(db.folder, 3))
    assert "wrong key" in stranger.run("keys rotate", "--new-key-file", new, status=1).stderr
    assert db.rows("SELECT COUNT(*) FROM t") == [[3]]


@pytest.mark.parametrize("finisher", ["rotate", "maintain"])
def test_a_rotation_that_is_killed_after_its_commit_is_finished_later(db, new, finisher):
    db.numbers(3)
    [wrapped] = db.column("SELECT wrapped_key FROM database_keys")
    # Its connection keeps the log, and its transaction keeps the old page in the catalog.
    with db.catalog() as reader:
        reader.execute("BEGIN").execute("SELECT * FROM encryption").fetchall()
        rotation = db.start("keys rotate", "--new-key-file", new)
        while db.column("SELECT root_fingerprint FROM encryption") != [fingerprint(new)]:
            assert rotation.poll() is None
            time.sleep(0.01)
        kill(rotation)
        reader.execute("COMMIT")
        db.run("sql", "SELECT 1", status=1)
        [note] = db.having(new).json("check")["notes"]
        assert "old key" in note["message"]
        assert holders(db.contents(), wrapped) != set()
        if finisher == "rotate":
            assert "already" in db.run("keys rotate", "--new-key-file", new).stdout
        else:
            db.having(new).run("maintain")
        assert holders(db.contents(), wrapped) == set()
    assert db.having(new).json("check")["notes"] == []


def test_a_rotation_that_is_killed_at_any_time_leaves_exactly_one_key(db, new):
    db.numbers(3)
    start = time.perf_counter()
    keys = [db.key, new]
    db.rotate(new)
    duration = time.perf_counter() - start
    for step in range(5):
        [other] = (key for key in keys if key != db.key)
        rotation = db.start("keys rotate", "--new-key-file", other)
        time.sleep(duration * (0.6 + 0.1 * step))
        kill(rotation)
        tries = {key: db.having(key).start("sql", "SELECT SUM(i) FROM t") for key in keys}
        [db.key] = (key for key, sql in tries.items() if b"3" in sql.communicate()[0])


def test_rekey_replaces_every_key_and_file_and_makes_no_version(db):
    fill(db)
    expected, files, wrapped = answers(db), db.data_files(), wrapped_keys(db)
    versions = db.column("SELECT version FROM versions")
    database, tables, file_keys = read_keys(db)
    [old_id] = db.column("SELECT database_key_id FROM encryption")
    sealed_under_old = [old_id.to_bytes(8, "little"), old_id.to_bytes(8, "little").hex().encode()]
    db.rows("SELECT MAX(i) FROM t")
    assert holders(db.contents(), sealed_under_old[0]) == {"catalog.sqlite", "history", "results"}
    assert holders(db.contents(), sealed_under_old[1]) == {"catalog.sqlite", "history"}
    size = sum(file.stat().st_size for file in files)

    report = db.json("keys rekey")
    assert (report["files_rewritten"], report["bytes_rewritten"]) == (len(files), size)
    assert not report["resumed"] and report["files_in_use"] == 0
    assert len(db.data_files()) == len(files) and not set(db.data_files()) & set(files)
    assert all(holders(db.contents(), old) == set() for old in [*wrapped, *sealed_under_old])
    after = read_keys(db)
    old_keys = {database, *tables.values(), *file_keys.values()}
    assert len(old_keys | {after[0], *after[1].values(), *after[2].values()}) == 2 * len(old_keys)

    assert db.column("SELECT version FROM versions") == versions
    assert answers(db) == expected
    assert db.rows("UNDROP TABLE gone; SELECT * FROM gone") == [["kept"]]
    assert db.json("load", "t", "numbers.csv", "--skip-loaded")["rows"] == 0
    report = db.json("check")
    assert report["ok"] and report["notes"] == []


@pytest.mark.parametrize("is_rotated", [False, True])
def test_rekey_names_a_damaged_file_and_loses_nothing(db, new, is_rotated):
    db.numbers(100, "--partition-rows", 50)
    files = db.data_files()
    sound = files[0].read_bytes()
    files[0].write_bytes(sound[:20] + bytes([sound[20] ^ 1]) + sound[21:])
    assert f"{files[0]} is damaged" in db.run("keys rekey", status=1).stderr
    assert db.data_files() == files
    files[0].write_bytes(sound)
    assert "rekey was interrupted" in db.run("check").stdout
    if is_rotated:
        db.rotate(new)
    assert db.json("keys rekey")["resumed"] != is_rotated
    assert db.rows("SELECT SUM(i) FROM t") == [[4950]]


def test_a_store_and_its_cache_hold_no_value(db, s3):
    twin = Sealed(db.folder, "twin")
    for each in (db, twin):
        each.run("init", "--store", s3.url(each.db.name))
        each.run("sql", "CREATE TABLE t AS SELECT 'Planted' || 'Value' AS s, 1 AS i")
        each.run("maintain")
        assert each.rows("SELECT s FROM t WHERE i % 2 = 1") == [["PlantedValue"]]
    found = {name.rpartition("/")[0] for name, data in objects(s3).items() if b"Planted" in data}
    assert found == {"twin/data", "twin/catalog"}
    assert "cache" in holders(twin.contents(), b"PlantedValue")
    assert holders(db.contents(), b"PlantedValue") == set()
    profile = db.json("sql", "SELECT s, i FROM t")["profile"]
    assert profile["percentage_scanned_from_cache"] == 100


def test_a_restore_needs_the_newest_key_and_fences_nobody_without_it(db, new, s3):
    db.run("init", "--store", s3.url())
    fill(db)
    db.run("maintain")
    expected, old = answers(db)[:5], db.key
    [wrapped] = db.column("SELECT wrapped_key FROM database_keys")
    assert holders(objects(s3), wrapped) == {"catalog"}
    assert db.rotate(new)["snapshots_deleted"] >= 2
    assert holders(objects(s3), wrapped) == set()

    restore = ["init", "--store", s3.url(), "--restore"]
    assert "wrong key" in Sealed(db.folder, "other", old).run(*restore, status=1).stderr
    assert "is encrypted" in Sealed(db.folder, "other").run(*restore, status=1).stderr
    files = s3.names("data")
    chunks = {data for name, data in db.contents().items() if name.count("/") == 2 and "." in name}
    db.run("keys rekey")
    assert len(s3.names("data")) == len(files) and not set(s3.names("data")) & set(files)
    assert chunks and not chunks & set(db.contents().values())

    restored = Sealed(db.folder, "other", new)
    assert restored.json(*restore)["files_missing"] == 0
    assert answers(restored)[:5] == expected
    assert "can only be read" in db.run("keys rotate", "--new-key-file", old, status=1).stderr
    db.run("init", "--store", s3.url(), "--adopt")


def test_a_rekey_that_is_killed_keeps_the_old_files_and_resumes(db, s3, proxy):
    db.run("init", "--store", s3.url())
    db.numbers(300, "--partition-rows", 1)
    listed = set(s3.names("data"))
    held, released = threading.Event(), threading.Event()

    def hold_second_batch(request):
        if request.startswith("PUT") and db.column("SELECT COUNT(*) FROM retired_files") != [0]:
            held.set()
            released.wait(PATIENCE_S)
            return "reset"
        return None

    proxy.fault = hold_second_batch
    rekey = db.start("keys rekey")
    assert held.wait(PATIENCE_S)
    kill(rekey)
    proxy.fault = lambda _: None
    released.set()
    assert listed <= set(s3.names("data"))
    report = db.json("keys rekey")
    assert report["resumed"] and report["files_rewritten"] == 300 - 256
    shutil.rmtree(db.db)
    db.run("init", "--store", s3.url(), "--restore")
    assert len(s3.names("data")) == 300 and not listed & set(s3.names("data"))
    assert db.rows("SELECT SUM(i % 1000) FROM t") == [[300 * 299 // 2]]
