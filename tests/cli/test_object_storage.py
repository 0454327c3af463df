"""A database whose partitions lie in S3: its use, its owner, its snapshots and its restoring."""

import json
import os
import shutil

import pytest

from tests.catalog_edits import edited

NO_HISTORY = "CREATE TRANSIENT TABLE t DATA_RETENTION_TIME_IN_DAYS = 0 AS SELECT 1 AS i"


def ask(process, statement):
    process.stdin.write(f"{statement};\n".encode())
    process.stdin.flush()
    return json.loads(process.stdout.readline())["rows"]


@pytest.fixture
def remote(drumlin, s3):
    drumlin.run("init", "--store", s3.url())
    return drumlin


def test_plain_init_makes_a_local_database_once(drumlin):
    assert drumlin.json("init")["store"] is None
    drumlin.numbers(3)
    assert len(drumlin.data_files()) == 1
    assert "is a database already" in drumlin.run("init", status=1).stderr
    assert drumlin.json("maintain")["snapshot_version"] is None
    assert "--store" in drumlin.run("init", "--restore", status=2).stderr


@pytest.mark.parametrize(
    ("url", "reason"),
    [
        ("/mnt/lake", "not an S3 URL"),
        ("s3://", "names no bucket"),
        ("s3://a b/c", "not the name of a bucket"),
        ("s3://lake/a/../b", '"/../"'),
        ("s3://key:hush@lake/a", "takes no keys"),
    ],
)
def test_a_bad_url_is_wrong_usage(drumlin, url, reason):
    message = drumlin.run("init", "--store", url, status=2).stderr
    assert reason in message and "hush" not in message
    assert not drumlin.db.exists()


def test_tables_work_as_in_a_folder(remote, s3):
    remote.numbers(1000, "--partition-rows", 250)
    assert len(s3.names("data")) == 4 and not (remote.db / "data").exists()
    update = remote.json("sql", "UPDATE t SET i = 999 - i WHERE i % 2 = 0")["statement_id"]
    remote.run("sql", "CREATE TABLE c CLONE t; DELETE FROM t WHERE i < 10")
    remote.run("sql", "ALTER TABLE c CLUSTER BY (i); ALTER TABLE c SUSPEND RECLUSTER")
    assert remote.json("recluster", "c")["partitions_removed"] == 4
    remote.run("maintain")
    shutil.rmtree(remote.db / "cache", ignore_errors=True)
    assert remote.rows(f"SELECT SUM(i % 1000) FROM t BEFORE(STATEMENT => '{update}')") == [[499500]]
    assert remote.rows("SELECT COUNT(DISTINCT i), MIN(i) FROM t") == [[495, 11]]
    assert remote.rows("SELECT COUNT(DISTINCT i), COUNT(*) FROM c") == [[500, 1000]]
    report = remote.json("check")
    assert report["ok"] and report["notes"] == []
    assert report["bytes"] == sum(s3.sizes("data").values())
    assert remote.rows(
        "SELECT SUM(active_bytes + time_travel_bytes + failsafe_bytes + retained_for_clone_bytes) "
        "FROM information_schema.table_storage_metrics"
    ) == [[report["bytes"]]]


def test_no_key_is_stored(remote, s3):
    remote.numbers(3)
    remote.run("maintain")
    stored = [path.read_bytes() for path in remote.db.rglob("*") if path.is_file()]
    stored += [s3.read(name) for name in s3.names()]
    assert not any(os.environ["AWS_SECRET_ACCESS_KEY"].encode() in each for each in stored)


def test_a_process_follows_an_init_that_came_after_it_began(drumlin, s3):
    drumlin.db.mkdir()
    process = drumlin.start("sql", "--format", "json")
    assert ask(process, "SELECT 1") == [[1]]
    drumlin.run("init", "--store", s3.url())
    ask(process, "CREATE TABLE t AS SELECT 7 AS i")
    process.communicate()
    assert len(s3.names("data")) == 1 and drumlin.json("check")["ok"]


def test_a_used_prefix_is_refused(remote, s3):
    other = remote.beside("other")
    before = s3.names()
    message = other.run("init", "--store", s3.url() + "/", status=1).stderr
    assert "already belongs" in message and str(remote.db) in message
    assert s3.names() == before and not other.db.exists()
    s3.write("theirs/data/a.csv", b"1")
    assert "a.csv" in other.run("init", "--store", s3.url("theirs"), status=1).stderr


def test_one_of_several_racing_inits_wins(drumlin, s3):
    racers = [drumlin.beside(f"db{i}") for i in range(4)]
    processes = [racer.start("init", "--store", s3.url()) for racer in racers]
    for process in processes:
        process.communicate()
    assert sorted(process.returncode for process in processes) == [0, 1, 1, 1]
    (winner,) = [racer for racer in racers if racer.db.exists()]
    winner.numbers(3)


def test_a_copy_reads_and_changes_nothing(remote, s3):
    remote.run("sql", NO_HISTORY + "; UPDATE t SET i = 2")
    copy = remote.beside("copy")
    shutil.copytree(remote.db, copy.db)
    before = s3.names()
    for command in (["sql", "INSERT INTO t VALUES (3)"], ["sql", "DROP TABLE t"], ["maintain"]):
        message = copy.run(*command, status=1).stderr
        assert f"belongs to the folder that was at {remote.db}" in message and "--adopt" in message
    assert s3.names() == before
    assert copy.rows("SELECT i FROM t") == [[2]] and copy.json("check")["ok"]


def test_a_renamed_folder_stays_the_owner_and_a_copy_can_adopt(remote, s3):
    remote.numbers(3)
    renamed, copy = remote.beside("renamed"), remote.beside("copy")
    remote.db.rename(renamed.db)
    renamed.numbers(3)
    shutil.copytree(renamed.db, copy.db)
    assert copy.json("init", "--store", s3.url(), "--adopt")["version"] == 2
    copy.numbers(3)
    assert str(copy.db) in renamed.run("sql", "TRUNCATE TABLE t", status=1).stderr
    copy.run("maintain")
    assert "old copy" in renamed.run("init", "--store", s3.url(), "--adopt", status=1).stderr
    assert copy.rows("SELECT COUNT(*) FROM t") == [[9]]


def test_only_a_folder_of_the_same_database_can_adopt(remote, s3):
    other, local = remote.beside("other"), remote.beside("local")
    other.run("init", "--store", s3.url("other"))
    adopt = ("init", "--store", s3.url(), "--adopt")
    assert "no database" in local.run(*adopt, status=1).stderr
    local.numbers(1)
    assert "has no store" in local.run(*adopt, status=1).stderr
    assert "another database" in other.run(*adopt, status=1).stderr
    remote.numbers(1)


def test_an_old_catalog_put_back_in_place_deletes_nothing(remote, s3):
    catalog = remote.db / "catalog.sqlite"
    old = catalog.read_bytes()
    remote.numbers(3)
    remote.run("maintain")
    catalog.write_bytes(old)
    assert "old copy" in remote.run("maintain", status=1).stderr
    (remote.db / "catalog.mark").unlink()
    assert "old copy" in remote.run("maintain", status=1).stderr
    assert len(s3.names("data")) == 1


def test_a_lost_catalog_or_store_record_is_named(remote, s3):
    remote.numbers(3)
    (remote.db / "store.json").unlink()
    assert "store.json is missing" in remote.run("sql", "INSERT INTO t VALUES (1)", status=1).stderr
    remote.run("init", "--store", s3.url(), "--adopt")
    (remote.db / "catalog.sqlite").unlink()
    for command in (["sql", "CREATE TABLE u (i INT)"], ["maintain"], ["init"]):
        message = remote.run(*command, status=1).stderr
        assert "catalog.sqlite is missing" in message and "--restore" in message
    assert len(s3.names("data")) == 1


def test_maintain_keeps_a_few_snapshots_and_deletes_only_its_own_files(remote, s3):
    remote.run("sql", NO_HISTORY)
    s3.write("data/notes.txt", b"mine")
    for value in range(2, 5):
        remote.run("sql", f"UPDATE t SET i = {value}")
        report = remote.json("maintain")
        assert (report["files_deleted"], report["snapshot_version"]) == (1, value)
    report = remote.json("maintain")
    assert report["snapshot_version"] is None and report["foreign_files"] == ["notes.txt"]
    assert len(s3.names("catalog")) == 3 and len(s3.names("data")) == 2


def test_maintain_deletes_what_a_killed_write_left(remote, s3):
    remote.numbers(3)
    process = remote.start("sql", "--format", "json")
    ask(process, "BEGIN")
    ask(process, "INSERT INTO t VALUES (1)")
    assert remote.json("maintain")["files_deleted"] == 0
    process.kill()
    process.communicate()
    assert remote.json("maintain")["orphans_deleted"] == 1
    assert len(s3.names("data")) == 1


def test_a_damaged_catalog_replaces_no_snapshot(remote, s3):
    remote.numbers(3)
    remote.run("maintain")
    before = s3.names()
    with edited(remote.db) as catalog:
        catalog.execute("DELETE FROM table_files")
    assert "is damaged" in remote.run("maintain", status=1).stderr
    assert s3.names() == before


def test_a_restore_has_the_tables_and_their_history(remote, s3):
    remote.numbers(100)
    delete = remote.json("sql", "DELETE FROM t WHERE i >= 10")["statement_id"]
    remote.run("maintain")
    shutil.rmtree(remote.db)
    report = remote.json("init", "--store", s3.url(), "--restore")
    assert (report["version"], report["tables"], report["files_missing"]) == (2, 1, 0)
    assert report["committed_on"].startswith("20") and report["files_stranded"] == 0
    assert remote.rows(f"SELECT SUM(i % 100) FROM t BEFORE(STATEMENT => '{delete}')") == [[4950]]
    remote.numbers(5)
    assert remote.rows("SELECT COUNT(*) FROM t") == [[15]] and remote.json("check")["ok"]


def test_a_restore_fences_off_a_running_process_and_spares_its_later_commits(remote, s3):
    remote.numbers(3)
    remote.run("maintain")
    process = remote.start("sql", "--format", "json")
    for statement in ("INSERT INTO t VALUES (10)", "BEGIN", "INSERT INTO t VALUES (20)"):
        ask(process, statement)
    new = remote.beside("new")
    done = new.run("init", "--store", s3.url(), "--restore")
    assert "at version 1 of" in done.stdout and "2 partition files outside" in done.stderr
    assert b"can only be read" in process.communicate(b"COMMIT;")[1]
    assert new.json("maintain")["files_deleted"] == 0 and len(s3.names("data")) == 3
    assert new.rows("SELECT SUM(i) FROM t") == [[3]]

    assert remote.json("init", "--store", s3.url(), "--adopt")["files_stranded"] == 1
    assert remote.rows("SELECT SUM(i) FROM t") == [[13]] and remote.json("check")["ok"]
    with edited(remote.db) as catalog:
        catalog.execute("UPDATE stranded_files SET until_micros = until_micros - 7 * 86400000000")
    assert remote.json("maintain")["orphans_deleted"] == 1


def test_a_damaged_snapshot_gives_way_to_an_older_one(remote, s3):
    remote.run("sql", NO_HISTORY)
    remote.run("maintain")
    remote.run("sql", "UPDATE t SET i = 2")
    remote.run("maintain")
    newest = s3.names("catalog")[-1]
    s3.write(newest, s3.read(newest)[:-1] + b"\xa5")
    report = remote.beside("new").json("init", "--store", s3.url(), "--restore")
    assert (report["version"], report["damaged_snapshots"]) == (1, [s3.url(newest)])
    assert (report["files_missing"], report["files_stranded"]) == (1, 1)


def test_a_restore_that_cannot_work_leaves_the_owner_alone(remote, s3):
    new = remote.beside("new")
    restore = ("init", "--restore", "--store")
    assert "no catalog snapshot" in new.run(*restore, s3.url("typo"), status=1).stderr
    assert "is a database already" in remote.run(*restore, s3.url(), status=1).stderr
    s3.write(s3.names("catalog")[0], b"")
    assert "every catalog snapshot" in new.run(*restore, s3.url(), status=1).stderr
    assert not new.db.exists()
    assert remote.json("maintain")["snapshot_version"] == 0
