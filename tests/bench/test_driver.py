"""The benchmark driver reads suites, tells answers apart, and runs from end to end."""

import math
import subprocess
from decimal import Decimal
from pathlib import Path

import pytest

import drumlin
from bench import encryption, loading, sorting
from bench.answers import WrongAnswer, find_difference
from bench.embedding_queries import host_queries
from bench.suite import Query, read_suite

ROOT = Path(__file__).resolve().parents[2]


def test_a_suite_is_split_into_named_queries(tmp_path):
    file = tmp_path / "suite.sql"
    file.write_text("-- A title;\n\n-- name: a/b\nSELECT ';'\nFROM t;\nSELECT 2")
    assert read_suite(file) == [Query("a/b", "SELECT ';'\nFROM t"), Query("2", "SELECT 2")]


def test_only_an_outermost_order_by_fixes_the_order():
    assert Query("", "SELECT MAX((a)) FROM t order  by 1").is_ordered
    assert not Query("", "SELECT 'ORDER BY' FROM (SELECT f(a) FROM t ORDER BY a)").is_ordered


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ([(1,)], []),
        ([(1,)], [(1, 1)]),
        ([(None,)], [(0,)]),
        ([(None,)], [(0.0,)]),
        ([(10**18,)], [(10**18 + 1,)]),
        ([(Decimal("100000000000.01"),)], [(Decimal("100000000000.02"),)]),
        ([(1.0,)], [(1.000001,)]),
        ([(math.nan,)], [(math.inf,)]),
        ([(1,), (1,), (2,)], [(1,), (2,), (2,)]),
    ],
)
def test_other_answers_differ(ours, theirs):
    assert find_difference(ours, theirs, ordered=False)


def test_rounding_never_counts_and_order_counts_if_asked():
    ours = [(0.1 + 0.2, "a"), (math.nan, None), (0.3, "b")]
    theirs = [(0.1 + 0.2, "b"), (0.3, "a"), (float("nan"), None)]
    assert find_difference(ours, theirs, ordered=False) is None
    assert find_difference(ours, theirs, ordered=True)


@pytest.mark.parametrize("suite", ["lineitem.sql", "star.sql"])
def test_a_suite_agrees_with_duckdb(bench, suite):
    result = bench(f"--suite=bench/{suite}", "--peers=duckdb")
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("same |") == len(read_suite(ROOT / "bench" / suite))
    assert "geometric mean" in result.stdout
    assert "peak RSS" in result.stdout


def test_the_scale_benchmark_prints_each_operation_beside_its_target(bench):
    result = bench("--partitions=50")
    assert result.returncode == 0, result.stderr
    targets = [line.split("|")[-2].strip() for line in result.stdout.splitlines() if "|" in line]
    assert targets[2:] == ["100", "100", "100", "1000", "1000"]


def test_the_sort_benchmark_times_each_key_with_and_without_a_limit(bench):
    result = bench("--reuse", "--sort=256MiB", "--filter=strings|curve")
    assert result.returncode == 0, result.stderr
    rows = [line.split("|") for line in result.stdout.splitlines() if "l_ship" in line]
    assert [row[2].strip() for row in rows] == ["none", "none", "256MiB", "256MiB"]
    assert [bool(row[5].strip()) for row in rows] == [True, False, True, False]


@pytest.mark.parametrize(
    ("rows", "complaint"),
    [("ORDER BY n DESC", "9 rows out of order"), ("WHERE n > 0", "changed the rows")],
)
def test_the_sort_benchmark_refuses_a_wrong_result(tmp_path, rows, complaint):
    parquet, db = tmp_path / "lineitem.parquet", tmp_path / "db"
    loading.write_parquet("SELECT range AS n FROM range(10)", parquet)
    loading.load_drumlin(parquet, db, 1)
    create = f"CREATE TABLE sorted AS SELECT * FROM lineitem {rows}"
    subprocess.run(["drumlin", "sql", db, create], check=True, capture_output=True)
    with pytest.raises(WrongAnswer, match=complaint):
        sorting.check(db, sorting.Key("n", "n"))


def test_the_advice_benchmark_ranks_fifty_keys(bench):
    result = bench("--advice=1500000")
    assert result.returncode == 0, result.stderr
    assert result.stdout.splitlines()[-1].split("|")[1].strip() == "50"


def test_the_advisor_predicts_long_tails_that_a_plain_sample_misses(bench):
    result = bench("--accuracy=1000000", "--filter=tails")
    assert result.returncode == 0, result.stderr
    _, _, advised, _, plain, _ = map(str.strip, result.stdout.splitlines()[-1].split("|"))
    assert advised.startswith("6 of 6;")
    assert not plain.startswith("6 of 6;")


def test_a_different_answer_fails_the_run(bench, tmp_path):
    suite = tmp_path / "suite.sql"
    suite.write_text("-- name: chance\nSELECT RANDOM();\n-- name: left_out\nSELECT 1;")
    result = bench("--reuse", f"--suite={suite}", "--filter=chance", "--peers=duckdb")
    assert result.returncode == 1
    assert "Drumlin DIFFERS" in result.stdout
    assert "left_out" not in result.stdout


def test_the_encryption_benchmarks_page_cache_run_finds_only_that_cache_full(tmp_path):
    subprocess.run(["drumlin", "generate", tmp_path, "events", "--rows=5000"], check=True)
    with drumlin.connect(tmp_path) as db:
        db.sql("ALTER SESSION SET USE_CACHED_RESULT = FALSE")

        def cached_percentage():
            result = db.sql("SELECT COUNT(DISTINCT page_url) FROM events")
            result.fetchall()
            return result.profile["percentage_scanned_from_cache"]

        assert [cached_percentage(), cached_percentage()] == [0, 100]
        encryption._drop_memory_cache(db)
        assert not loading.is_evicted(tmp_path / "data")
        assert cached_percentage() == 0


def test_the_embedding_benchmark_checks_both_hosts_the_export_and_point_queries(bench):
    result = bench("--embedding")
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("same |") == 2 * len(host_queries(1)) + 3
