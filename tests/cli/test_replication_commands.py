"""`drumlin replicate` and `drumlin promote`, between folders and with stores in S3."""

import csv
import shutil

import pytest

FINGERPRINT = (
    "SELECT COUNT(*), HASH_AGG(*) FROM orders UNION ALL SELECT COUNT(*), HASH_AGG(*) FROM s"
)


@pytest.fixture
def standby(drumlin):
    return drumlin.beside("standby")


def test_the_failover_drill(drumlin, standby):
    drumlin.run("generate", "orders", "--rows", 20_000, "--partition-rows", 2_000)
    drumlin.run(
        "sql", "CREATE STREAM s ON TABLE orders; DELETE FROM orders WHERE order_id % 997 = 0"
    )
    drumlin.run("replicate", standby.db)
    refreshed = drumlin.rows(FINGERPRINT)
    assert standby.rows(FINGERPRINT) == refreshed and refreshed[1][0] > 0

    lost = drumlin.json("sql", "UPDATE orders SET amount = 0 WHERE order_id < 10")["statement_id"]
    assert "drumlin promote" in standby.run("sql", "DELETE FROM orders", status=1).stderr
    promotion = standby.json("promote")
    assert (promotion["epoch"], promotion["version"]) == (2, 3)
    assert standby.rows(FINGERPRINT) == refreshed
    standby.run("sql", "DELETE FROM orders WHERE order_id > 19000")
    after = standby.rows(FINGERPRINT)
    for flags in ([], ["--discard-diverged"]):
        refusal = drumlin.run("replicate", standby.db, *flags, status=1).stderr
        assert f"drumlin replicate {standby.db} {drumlin.db}" in refusal
    assert standby.rows(FINGERPRINT) == after != refreshed

    diverged = drumlin.rows(FINGERPRINT)
    refusal = standby.run("replicate", drumlin.db, status=1).stderr
    assert all(
        part in refusal for part in ("version 4", lost, "UPDATE orders", "--discard-diverged")
    )
    (commit,) = standby.json("replicate", drumlin.db, "--dry-run")["diverged"]
    assert (commit["statement_id"], commit["tables"]) == (lost, ["orders"])
    assert drumlin.rows(FINGERPRINT) == diverged
    done = standby.run("replicate", drumlin.db, "--discard-diverged").stdout
    assert "Discarded 1 diverged commit" in done and lost in done
    assert drumlin.rows(FINGERPRINT) == after

    assert "in epoch 3" in drumlin.run("promote").stdout
    drumlin.run("sql", "UPDATE orders SET amount = 1 WHERE order_id = 5")
    assert drumlin.json("replicate", standby.db)["failed_back"]
    assert standby.rows(FINGERPRINT) == drumlin.rows(FINGERPRINT) != after
    for each in (drumlin, standby):
        each.run("maintain")
        assert each.json("check")["notes"] == []


def test_each_format_and_a_dry_run(drumlin, standby):
    drumlin.numbers(100, "--partition-rows", 50)
    assert "Would copy 2 files" in drumlin.run("replicate", "standby", "--dry-run").stdout
    assert not standby.db.exists()
    (record,) = csv.DictReader(
        drumlin.run("replicate", "standby", "--format", "csv").stdout.splitlines()
    )
    assert (record["target"], record["files_copied"]) == (str(standby.db), "2")
    assert int(record["bytes_copied"]) == sum(file.stat().st_size for file in standby.data_files())
    assert drumlin.run("replicate", "standby").stdout == (
        f"Refreshed {standby.db} to version 1: 1 table, 0 new commits. "
        "No file to copy; it had 2 files already.\n"
    )


def test_wrong_folders_are_refused_and_left_alone(drumlin, standby):
    assert "no database" in drumlin.run("replicate", "standby", status=1).stderr
    assert "no database" in drumlin.run("promote", status=1).stderr
    assert list(drumlin.folder.iterdir()) == []
    drumlin.numbers(3)
    assert "a primary already" in drumlin.run("promote", status=1).stderr
    assert "database itself" in drumlin.run("replicate", "./db/", status=2).stderr
    assert "is a file" in drumlin.run("replicate", "numbers.csv", status=1).stderr
    assert "drumlin init" in drumlin.run("replicate", "s3://lake/x", status=2).stderr
    other = drumlin.beside("other")
    other.numbers(5)
    before = sorted(other.db.iterdir())
    refusal = drumlin.run("replicate", "other", "--discard-diverged", status=1).stderr
    assert "holds another database" in refusal and sorted(other.db.iterdir()) == before
    drumlin.run("replicate", "standby")
    assert "is a secondary" in standby.run("replicate", "third", status=1).stderr
    assert not (drumlin.folder / "third").exists()


def test_maintain_runs_due_refreshes_and_fails_where_one_does(drumlin, standby):
    drumlin.numbers(3)
    group = (
        "CREATE FAILOVER GROUP {0} ALLOWED_DATABASES = main TARGET = '{0}' "
        "REPLICATION_SCHEDULE = '10 MINUTE'"
    )
    drumlin.run("sql", f"{group.format('blocked')}; {group.format('standby')}")
    drumlin.write("blocked", "")
    done = drumlin.run("maintain", status=1)
    assert "group blocked was not refreshed" in done.stderr and "(group standby)" in done.stdout
    assert standby.rows("SELECT COUNT(*) FROM t") == [[3]]
    (drumlin.folder / "blocked").unlink()
    (refresh,) = drumlin.json("maintain")["refreshes"]
    assert (refresh["group"], refresh["error"]) == ("blocked", None)
    assert drumlin.rows(
        "SELECT replication_group_name, is_scheduled, error_message IS NULL "
        "FROM information_schema.database_replication_usage_history"
    ) == [["blocked", True, False], ["standby", True, True], ["blocked", True, True]]


def test_a_secondary_in_s3_is_restored_from_its_snapshot(drumlin, standby, s3):
    drumlin.numbers(100, "--partition-rows", 25)
    standby.run("init", "--store", s3.url())
    assert drumlin.json("replicate", standby.db)["snapshot_uploaded"]
    assert s3.names("data") == [f"data/{file.name}" for file in drumlin.data_files()]

    shutil.rmtree(standby.db)
    standby.run("init", "--store", s3.url(), "--restore")
    drumlin.run("sql", "INSERT INTO t VALUES (100)")
    assert drumlin.json("replicate", standby.db)["files_copied"] == 1
    expected = drumlin.rows("SELECT HASH_AGG(*) FROM t")

    # Both folders are lost, and only the store is left.
    third = drumlin.beside("third")
    third.run("init", "--store", s3.url(), "--restore")
    assert "can only be read" in drumlin.run("replicate", standby.db, status=1).stderr
    assert "can only be read" in standby.run("promote", status=1).stderr
    third.run("promote")
    shutil.rmtree(third.db)
    third.run("init", "--store", s3.url(), "--restore")
    assert third.rows("SELECT HASH_AGG(*) FROM t") == expected
    third.run("sql", "INSERT INTO t VALUES (101)")
    assert third.json("replicate", drumlin.db)["files_copied"] == 1
    assert drumlin.json("check")["ok"]


def test_a_refresh_outlasts_faults_of_the_store(drumlin, standby, s3, proxy):
    drumlin.run("init", "--store", s3.url())
    drumlin.numbers(3)
    drumlin.run("replicate", standby.db)
    standby.run("promote")
    standby.numbers(12, "--partition-rows", 1)
    drumlin.run("sql", "INSERT INTO t VALUES (-1); INSERT INTO t VALUES (-2); DELETE FROM t")
    drumlin.run("maintain")

    def deny(part):
        proxy.fault = lambda r: "denied" if r.method in ("PUT", "POST") and part in r else None

    stored = s3.names("data")
    deny(next(file.name for file in standby.data_files() if f"data/{file.name}" not in stored))
    standby.run("replicate", drumlin.db, "--discard-diverged", status=1)
    assert drumlin.rows("SELECT COUNT(*) FROM t") == [[0]]
    deny("/catalog/")
    failure = standby.run("replicate", drumlin.db, "--discard-diverged", status=1).stderr
    assert "was refreshed, but its store has no snapshot" in failure
    assert drumlin.rows("SELECT COUNT(*) FROM t") == [[15]]

    # The newest snapshot is of a greater version, which has been discarded.
    proxy.fault = lambda _: None
    assert drumlin.json("maintain")["snapshot_version"] == 3
    assert len(s3.names("data")) == 13


def test_a_dry_run_keeps_its_scratch_file_where_tmpdir_says(drumlin, monkeypatch):
    drumlin.numbers(100)
    monkeypatch.setenv("TMPDIR", "scratch")
    missing = drumlin.run("replicate", "standby", "--dry-run", status=1).stderr
    assert str(drumlin.folder / "scratch") in missing and "internal" not in missing
    (drumlin.folder / "scratch").mkdir()
    assert "Would copy 1 file" in drumlin.run("replicate", "standby", "--dry-run").stdout
    assert list((drumlin.folder / "scratch").iterdir()) == []
