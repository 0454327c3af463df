"""The disk cache and the reads of a database in S3, across processes."""

import json
import shutil

import pytest

ROWS = 20_000
QUERY = "SELECT SUM(i % 7) FROM t"
ANSWER = [[sum(i % 7 for i in range(ROWS))]]
NO_REUSE = "ALTER SESSION SET USE_CACHED_RESULT = FALSE; "


@pytest.fixture
def remote(drumlin, s3):
    drumlin.run("init", "--store", s3.url())
    drumlin.numbers(ROWS, "--partition-rows", 1000)
    return drumlin


def cached_percent(drumlin):
    result = drumlin.json("sql", NO_REUSE + QUERY)
    assert result["rows"] == ANSWER
    return result["profile"]["percentage_scanned_from_cache"]


def chunk_files(drumlin):
    return sorted((drumlin.db / "cache").glob("*/*.*"))


def test_a_load_warms_the_disk_and_a_lost_cache_is_fetched_again(remote):
    assert cached_percent(remote) == 100
    shutil.rmtree(remote.db / "cache")
    assert cached_percent(remote) == 0
    assert cached_percent(remote) == 100
    for path in chunk_files(remote)[:5]:
        path.write_bytes(bytes(path.stat().st_size))
    assert 0 < cached_percent(remote) < 100
    assert cached_percent(remote) == 100


def test_processes_fill_one_cache_together(remote):
    shutil.rmtree(remote.db / "cache")
    for process in [remote.start("sql", NO_REUSE + QUERY, "--format", "json") for _ in range(3)]:
        assert json.loads(process.communicate()[0].splitlines()[-1])["rows"] == ANSWER
    assert cached_percent(remote) == 100


def test_rewrites_read_a_cold_store(remote):
    for statement in (
        "UPDATE t SET i = i + 7 WHERE i % 500 = 0",
        "ALTER TABLE t CLUSTER BY (i % 3)",
    ):
        shutil.rmtree(remote.db / "cache")
        remote.run("sql", statement)
        (remote.db / "cache").mkdir(exist_ok=True)
    remote.run("recluster", "t")
    assert cached_percent(remote) == 100
    remote.run("check")


def test_measure_says_what_it_made_cold(remote):
    flags = ("--workload", remote.write("workload.sql", QUERY), "--tables", "t", "--runs", 2)
    before = {path: path.stat().st_ino for path in chunk_files(remote)}
    assert not remote.json("measure", *flags, "--warm-only")["is_cold"]
    assert {path: path.stat().st_ino for path in chunk_files(remote)} == before

    remote.run("sql", "CREATE TABLE other AS SELECT 1 AS i")
    result = remote.json("measure", *flags)
    assert result["is_cold"]
    assert result["tables"][0]["cold"]["resident_fraction"] == 0
    assert any("store's own caches" in note for note in result["notes"])
    assert chunk_files(remote) == sorted(before)


def test_trial_layouts_leave_nothing_outside_the_warehouses_cache(remote):
    remote.run("sql", "ALTER WAREHOUSE SET DISK_CACHE_LIMIT = 0")
    workload = ("--workload", remote.write("workload.sql", "SELECT SUM(i) FROM t WHERE i % 7 = 3"))
    remote.run("measure", *workload, "--tables", "t", "--try", "i % 7", "--runs", 2)
    remote.run("advise", "t", *workload, "--try", "i % 7", "--verify")
    assert chunk_files(remote) == []


def test_maintain_removes_what_was_cached_for_a_dropped_warehouse(remote):
    def entries():
        return {path.name for path in cache.iterdir()}

    cache = remote.db / "cache"
    remote.run("sql", f"CREATE WAREHOUSE kept; {NO_REUSE}{QUERY}")
    kept = entries()
    remote.run("sql", f"CREATE WAREHOUSE gone; {NO_REUSE}{QUERY}")
    # A statement that outlasts the drop in another process puts its files back like this.
    saved = shutil.copytree(cache, remote.folder / "saved")
    remote.run("sql", "DROP WAREHOUSE gone")
    shutil.copytree(saved, cache, dirs_exist_ok=True)
    assert entries() > kept
    remote.run("maintain")
    assert entries() == kept
    assert cached_percent(remote) == 100
