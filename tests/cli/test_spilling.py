"""ORDER BY and windows past the memory limit, as the command runs them."""

from pathlib import Path

import pytest

SORT = "SELECT * FROM events ORDER BY page_url DESC, tenant_id"
WINDOW = (
    "SELECT event_id, page_url, RANK() OVER (PARTITION BY event_type ORDER BY event_ts) FROM events"
)
LOW_LIMIT = ("--memory-limit", "4MiB", "--threads", "3")


@pytest.fixture
def events(drumlin):
    drumlin.run("generate", "events", "--rows", 60_000, "--partition-rows", 10_000)
    return drumlin


def spilled_bytes(result):
    return result["profile"]["bytes_spilled_to_local_storage"]


def open_files(process):
    return {str(link.readlink()) for link in Path(f"/proc/{process.pid}/fd").iterdir()}


@pytest.mark.parametrize("sql", [SORT, WINDOW])
def test_gives_the_same_rows_and_counts_what_it_spilled(events, sql):
    script = f"ALTER SESSION SET USE_CACHED_RESULT = FALSE; {sql}"
    in_memory = events.json("sql", script, "--profile")
    spilled = events.json("sql", script, "--profile", *LOW_LIMIT)
    assert spilled["rows"] == in_memory["rows"]
    assert spilled_bytes(in_memory) == 0
    assert spilled_bytes(spilled) > 1_000_000


def test_explain_analyze_names_the_spill(events):
    assert "sorted runs" in events.run("sql", f"EXPLAIN ANALYZE {SORT}", *LOW_LIMIT).stdout


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs /proc")
def test_a_killed_sort_leaves_nothing_behind(events):
    def large_files():
        return {p for p in events.db.rglob("*") if p.is_file() and p.stat().st_size > 200_000}

    before = large_files()
    with events.start("sql", SORT, "--format", "csv", *LOW_LIMIT) as process:
        # Once rows come, the runs are on disk, and the full pipe holds the merge where it is.
        assert process.stdout.read(1000)
        unnamed = [name for name in open_files(process) if name.endswith("(deleted)")]
        assert any(name.startswith(str(events.db)) for name in unnamed)
        process.kill()
    assert large_files() == before
    assert events.rows("SELECT COUNT(*) FROM events") == [[60_000]]


@pytest.mark.parametrize("kind", ["JOIN", "RIGHT JOIN"])
def test_a_spilled_join_computes_nothing_for_a_row_that_it_drops(drumlin, kind):
    drumlin.numbers(100_000)
    sql = (
        f"SELECT SUM(q) FROM (SELECT i, 1 / (i % 2) AS q FROM t) x {kind} "
        "(SELECT i FROM t WHERE i % 2 = 1) odd ON x.i = odd.i"
    )
    result = drumlin.json("sql", sql, "--profile", "--memory-limit", "2MiB")
    assert result["rows"] == [[50_000]]
    assert spilled_bytes(result) > 0
