"""`--device`, as a user meets it. cuda-host stands in for the GPU."""

import contextlib
import subprocess
from pathlib import Path

import pytest

from bench.answers import find_difference
from bench.engines import Drumlin
from bench.suite import read_suite

SUITE = Path(__file__).resolve().parents[3] / "shared" / "bench" / "lineitem.sql"
HOST = ("--device", "cuda-host")
SUM = "SELECT SUM(i * 3) FROM t WHERE i > 10"
ANSWER = [[3 * sum(range(11, 40_000))]]


@pytest.fixture
def table(drumlin):
    drumlin.numbers(40_000, "--partition-rows", 5000)
    return drumlin


@pytest.fixture
def no_gpu(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


@contextlib.contextmanager
def session(db, *flags):
    with contextlib.closing(Drumlin(db, flags=flags)) as opened:
        yield opened


def batches(result):
    return [batch for scan in result["profile"]["scans"] for batch in scan["batches"]]


def copied(result):
    return sum(batch["bytes_copied"] for batch in batches(result))


def test_the_default_is_the_cpu(table):
    result = table.json("sql", SUM)
    assert (result["rows"], result["profile"]["device"], batches(result)) == (ANSWER, "cpu", [])


def test_cuda_without_a_gpu_is_an_error_that_changes_nothing(drumlin, no_gpu):
    error = drumlin.run("sql", "CREATE TABLE t (i INT)", "--device", "cuda", status=1).stderr
    assert "the device cuda cannot be used" in error
    assert "auto" in error
    assert not drumlin.db.exists()


def test_auto_without_a_gpu_runs_on_the_cpu_and_says_why(table, no_gpu):
    result = table.json("sql", SUM, "--device", "auto")
    assert (result["rows"], result["profile"]["device"]) == (ANSWER, "cpu")
    assert sum(batch["partitions"] for batch in batches(result)) == 8
    assert all(batch["device"] == "cpu" and batch["reason"] for batch in batches(result))


def test_the_profile_and_the_history_say_where_batches_ran(table):
    result = table.json("sql", SUM, *HOST)
    assert (result["rows"], result["profile"]["device"]) == (ANSWER, "cuda-host")
    assert {batch["device"] for batch in batches(result)} == {"cuda-host"}
    assert sum(batch["partitions"] for batch in batches(result)) == 8
    history = "SELECT device FROM information_schema.query_history WHERE query_id = '{}'"
    assert table.rows(history.format(result["statement_id"])) == [["cuda-host"]]
    shown = table.run("sql", SUM + " AND i > 11", "--profile", *HOST)
    assert "batch on" in shown.stdout + shown.stderr


def test_explain_says_where_a_step_runs_and_why(table):
    def plan(sql, *flags):
        return table.run("sql", sql, *flags).stdout

    assert "runs on" not in plan(f"EXPLAIN {SUM}")
    assert "runs on cuda-host" in plan(f"EXPLAIN {SUM}", *HOST)
    assert "batch on cuda-host: 8 partitions" in plan(f"EXPLAIN ANALYZE {SUM}", *HOST)
    for explain, start in (("EXPLAIN", "runs on cpu"), ("EXPLAIN ANALYZE", "batch on cpu")):
        lines = plan(f"{explain} SELECT MEDIAN(i) FROM t", *HOST).splitlines()
        assert any(start in line and "MEDIAN" in line for line in lines), lines


def test_each_warehouse_keeps_its_chunks_until_it_is_suspended(table):
    with session(table.db, *HOST) as db:
        cold = copied(db.execute(SUM))
        assert cold > 0
        assert copied(db.execute(SUM)) == 0
        db.execute("CREATE WAREHOUSE other")
        assert copied(db.execute(SUM)) == cold
        db.execute("ALTER WAREHOUSE other SUSPEND")
        assert copied(db.execute(SUM)) == cold
        db.execute("USE WAREHOUSE compute_wh")
        assert copied(db.execute(SUM)) == 0


def test_too_little_device_memory_changes_no_answer(table):
    result = table.json("sql", SUM, *HOST, "--device-memory-limit", "4KiB")
    assert result["rows"] == ANSWER
    assert any(b["device"] == "cpu" and "memory" in b["reason"] for b in batches(result))


@pytest.mark.parametrize("value", ["i * 461168601842738", "1 / (i - 39999)"])
def test_a_failing_row_gives_the_error_of_the_cpu(table, value):
    sql = f"SELECT MAX({value}) FROM t WHERE i < 20000 OR i = 39999"
    assert table.run("sql", sql, *HOST, status=1).stderr == table.run("sql", sql, status=1).stderr
    spared = table.json("sql", sql.replace("i = 39999", "i = -1"), *HOST)
    assert {batch["device"] for batch in batches(spared)} == {"cuda-host"}


def test_a_measurement_records_its_device(table):
    workload = table.write("workload.sql", SUM + ";")
    flags = ("--workload", workload, "--tables", "t", "--warm-only", "--runs", 6)
    assert table.json("measure", *flags, *HOST)["machine"]["device"] == "cuda-host"


@pytest.mark.skipif(not SUITE.exists(), reason="../shared/bench is absent")
def test_the_speed_suite_runs_wholly_on_the_device(drumlin):
    subprocess.run(
        drumlin.command("generate", "lineitem", "--rows", 300_000, "--partition-rows", 70_000),
        check=True,
    )
    offloadable = [
        query
        for query in read_suite(SUITE)
        if not query.name.startswith("text/") and "DISTINCT" not in query.sql
    ]
    assert len(offloadable) == 13
    with session(drumlin.db) as cpu, session(drumlin.db, *HOST) as host:
        for query in offloadable:
            # The needle is a key of a larger table.
            sql = query.sql.replace("123456", "1234")
            assert find_difference(host.rows(sql), cpu.rows(sql), True) is None, query.name
            placed = batches(host.execute(sql))
            assert {batch["device"] for batch in placed} == {"cuda-host"}, (query.name, placed)
