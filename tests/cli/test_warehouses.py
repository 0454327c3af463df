"""Warehouses from the command line, where each call is a process of its own."""

import os
import shutil
import tempfile
import time
from pathlib import Path

import pytest


def shown(drumlin, name, *flags):
    result = drumlin.json("sql", f"SHOW WAREHOUSES LIKE '{name}'", *flags)
    [row] = result["rows"]
    return dict(zip((column["name"] for column in result["columns"]), row, strict=True))


def test_commands_run_on_the_warehouse_that_the_flag_names(drumlin):
    drumlin.run("sql", "CREATE WAREHOUSE etl")
    drumlin.numbers(100, "--warehouse", "ETL")
    drumlin.run("sql", "ALTER TABLE t CLUSTER BY (i)")
    drumlin.run("recluster", "t", "--warehouse", "etl")
    drumlin.run("maintain", "--warehouse", "etl")
    assert drumlin.rows(
        "SELECT SPLIT_PART(query_text, ' ', 1) FROM information_schema.query_history "
        "WHERE warehouse_name = 'etl' ORDER BY start_time"
    ) == [["LOAD"], ["RECLUSTER"], ["MAINTAIN"]]
    assert drumlin.json("sql", "SELECT 1", "--warehouse", "etl")["profile"]["warehouse"] == "etl"
    assert "warehouse COMPUTE_WH" in drumlin.run("sql", "SELECT 1", "--profile").stdout
    refused = drumlin.run("sql", "SELECT 1", "--warehouse", "etls", status=1)
    assert 'no warehouse "etls"; did you mean "etl"?' in refused.stderr


def test_the_flags_cap_a_named_warehouse(drumlin):
    drumlin.run("sql", "CREATE WAREHOUSE big WAREHOUSE_SIZE = X6LARGE")
    big = shown(drumlin, "big", "--threads", 3, "--memory-limit", "64MiB")
    assert (big["size"], big["threads"], big["memory_limit"]) == ("6X-Large", 3, 64 << 20)


def test_a_read_only_db_can_suspend_but_not_define(drumlin, monkeypatch):
    drumlin.numbers(100)
    if os.geteuid() == 0:  # Root would write regardless.
        plain = drumlin.command
        prefix = ["setpriv", "--bounding-set=-dac_override"]
        monkeypatch.setattr(drumlin, "command", lambda *words: prefix + plain(*words))
    for path in [drumlin.db, *drumlin.db.rglob("*")]:
        path.chmod(0o555)
    try:
        [[status]] = drumlin.rows("ALTER WAREHOUSE SUSPEND")
        assert status.startswith("Warehouse COMPUTE_WH suspended")
        assert drumlin.rows("ALTER WAREHOUSE SUSPEND; SELECT SUM(i + 1) FROM t") == [[5050]]
        assert "read-only" in drumlin.run("sql", "CREATE WAREHOUSE w", status=1).stderr
    finally:
        for path in [drumlin.db, *drumlin.db.rglob("*")]:
            path.chmod(0o755)


@pytest.mark.skipif(not Path("/dev/shm").is_dir(), reason="needs a file system in memory")
def test_suspend_says_where_the_files_stay_in_the_page_cache(drumlin):
    folder = Path(tempfile.mkdtemp(dir="/dev/shm"))
    try:
        drumlin.db = folder / "db"
        drumlin.numbers(100)
        [[status]] = drumlin.rows("ALTER WAREHOUSE SUSPEND")
    finally:
        shutil.rmtree(folder)
    assert "kept 1 of the table files' 1 pages" in status
    assert "may not be cold" in status


def test_the_disk_cache_outlives_a_process_but_no_suspension_resize_or_drop(drumlin, s3):
    def on_w(sql):
        script = f"ALTER SESSION SET USE_CACHED_RESULT = FALSE; {sql}"
        return drumlin.json("sql", script, "--warehouse", "w")

    def from_cache():
        result = on_w("SELECT COUNT(*) FROM t WHERE i % 2 = 0")
        return result["profile"]["percentage_scanned_from_cache"]

    drumlin.run("init", "--store", s3.url())
    drumlin.run("sql", "CREATE WAREHOUSE w AUTO_SUSPEND = 3600")
    drumlin.numbers(1000)
    cache = drumlin.db / "cache" / str(shown(drumlin, "w")["id"])
    assert [from_cache(), from_cache()] == [0, 100]
    for action in ["SUSPEND", "SET WAREHOUSE_SIZE = SMALL"]:
        on_w(f"ALTER WAREHOUSE {action}")
        assert [from_cache(), from_cache()] == [0, 100]
    for idle_s, expected in [(1800, 100), (3700, 0)]:
        used = time.time() - idle_s
        os.utime(cache.with_suffix(".used"), (used, used))
        assert from_cache() == expected
    on_w("DROP WAREHOUSE w")
    assert not cache.exists()
    assert shown(drumlin, "compute_wh")["disk_cached_bytes"] > 0
