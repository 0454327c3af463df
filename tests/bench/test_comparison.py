"""The comparison with other engines checks every answer, and judges and keeps its figures."""

import contextlib
import datetime
import os
import re
import signal
from decimal import Decimal
from xml.etree import ElementTree

import duckdb
import pytest

from bench import loading
from bench.speed import chart, tables, verdicts, workloads
from bench.speed.checking import check
from bench.speed.comparison import PEERS, chosen_queries
from bench.speed.contenders import is_installed
from bench.speed.figures import Case, ColumnScan, Figures, Growth, QueryFigures, Timing
from bench.speed.trial import Trial, entries
from bench.speed.workloads import WORKLOADS, make_source
from bench.suite import Query

INSTALLED = [name for name in PEERS if is_installed(name)]
needs_flights = pytest.mark.skipif(
    not WORKLOADS["flights"].suite.exists(), reason="../shared is absent"
)


@pytest.fixture
def cache(bench_folder, monkeypatch):
    monkeypatch.setattr(loading, "CACHE", bench_folder / "drumlin")


def case_of(**queries):
    case = Case("events", "unsorted", "a machine", 1_000_000, 2)
    for label, times in queries.items():
        warm = {name: Timing(ms, None if ms else "FAILS: no") for name, ms in times.items()}
        case.queries[label] = QueryFigures(label, f"SELECT '{label}'", warm=warm)
        case.versions |= dict.fromkeys(times, "1.0")
    return case


def row_of(output, name):
    rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in output.splitlines())
    return next(row[1:] for row in rows if row[:1] == [name])


@pytest.mark.parametrize(
    ("value", "expected", "is_same"),
    [
        ("2026-01-01 03:09:10.96", datetime.datetime(2026, 1, 1, 3, 9, 10, 960000), True),
        ("2026-01-01 03:09:10", datetime.datetime(2026, 1, 1, 3, 9, 10), True),
        ("2026-01-01 03:09:10", datetime.datetime(2026, 1, 1, 3, 9, 10, 1), False),
        ("2026-01-02", datetime.date(2026, 1, 1), False),
        (Decimal("0.049949"), 0.0499494, True),
        (Decimal("0.05"), 0.0499494, False),
        (0.049949, 0.0499494, False),
        (Decimal("1.000001"), Decimal("1.000002"), False),
        (Decimal("0.00"), None, False),
    ],
)
def test_answers_may_differ_in_type_but_not_in_value(value, expected, is_same):
    assert (check("Polars", [(value,)], [(expected,)], ordered=True) is None) == is_same


def test_queries_that_share_a_name_are_numbered_and_timed_once():
    found = entries([Query("a", "1"), Query("b", "2"), Query("a", "3")], runs=5)
    assert [(e.label, e.runs, e.is_first_of_name) for e in found] == [
        ("a#1", 1, True),
        ("b", 5, True),
        ("a#2", 1, False),
    ]


def test_each_query_is_judged_by_its_own_fastest_peer(capsys):
    case = case_of(
        a={"drumlin": 1, "duckdb": 16, "polars": 8},
        b={"drumlin": 4, "duckdb": 16, "polars": None, "clickhouse": 2},
    )
    assert verdicts.standing(case).slower == [(0.5, "b")]
    tables.print_case(case)
    tables.print_summary([case])
    output = capsys.readouterr().out
    assert row_of(output, "b") == ["4.00", "16.0", "", "2.00", "4.00", "0.50", "Polars FAILS"]
    summary = ["3", "8.00", "2.00 MISSED", "0.50 MISSED", "b", "1 of 2"]
    assert row_of(output, "events, unsorted") == summary


def test_bandwidth_threads_and_growth_are_held_to_their_targets(capsys):
    case = case_of(a={}, b={})
    case.memory_bytes_per_second, case.cpu_cache_bytes = 10e9, 3_000_000
    case.column_scans = {
        "narrow": ColumnScan(0.6, 1_000_000),
        "cached": ColumnScan(0.5, 2_000_000),
        "slow": ColumnScan(1, 4_000_000),
        "fast": ColumnScan(1, 8_000_000),
    }
    case.queries["a"].by_threads = [17, 10]
    case.queries["a"].side_by_side_ms = 18.9
    case.queries["b"].growth = Growth([1, 12], [30e6, 500e6], [10e6, 100e6])
    tables.print_case(case)
    output = capsys.readouterr().out
    assert [row_of(output, name)[-2:] for name in case.column_scans] == [
        ["0.17", "0.600 MISSED"],
        ["0.40", "0.500"],
        ["0.40 MISSED", "1.000"],
        ["0.80", "1.000"],
    ]
    assert row_of(output, "a")[-2:] == ["1.70 MISSED", "1.80"]
    assert row_of(output, "b")[2:] == ["12.00 MISSED", "500", "100", "400", "20"]


def test_the_charts_bars_are_in_proportion_and_a_failure_is_marked():
    times = {"drumlin": 1, "duckdb": 8, "polars": 2}
    picture = chart.draw([case_of(a=times, b=times | {"polars": None})])
    shapes = ElementTree.fromstring(picture)
    widths = [float(bar.get("width")) for bar in shapes.findall("{*}rect")]
    assert [width / widths[0] for width in widths] == [1, 8, 2]
    assert sum(text.text.endswith("*") for text in shapes.findall("{*}text")) == 1
    assert chart.draw([case_of(a={})]) is None


def test_saved_figures_are_resumed_only_under_the_same_conditions(tmp_path):
    first = Figures(tmp_path / "figures.json")
    case = first.resume(case_of(a={"drumlin": 1}, b={"drumlin": 2}))
    first.save()
    again = Figures(first.path)
    assert again.resume(case_of()) == case
    again.cases[0].keep({"a": "SELECT 'a'", "b": "SELECT 'changed'"})
    assert list(again.cases[0].queries) == ["a"]
    other = case_of()
    other.threads = 1
    assert again.resume(other) is other
    assert again.cases == [other]


@needs_flights
def test_flights_are_repeated_to_the_row_count_and_sorted(cache):
    source = make_source(WORKLOADS["flights"], "sorted", workloads.FULL_SCALE / 80)
    keys = duckdb.read_parquet(str(source.parquet)).project("dest, time_hour").fetchall()
    assert len(keys) == source.rows == 375_000
    assert keys == sorted(keys)
    facts = {c.name: (c.has_nulls, c.bits, c.values, c.is_whole_seconds) for c in source.columns}
    assert facts["origin"] == (False, None, ["EWR", "JFK", "LGA"], False)
    assert facts["dep_delay"] == (True, 16, None, False)
    assert facts["time_hour"] == (False, None, None, True)


@pytest.mark.parametrize(
    ("workload", "layout", "pattern", "queries"),
    [
        ("lineitem", "unsorted", "", 16),
        pytest.param("flights", "sorted", "#[12]$", 10, marks=needs_flights),
        ("events", "unsorted", "", 22),
    ],
)
def test_every_installed_engine_answers_as_duckdb_does(
    cache, tmp_path, workload, layout, pattern, queries
):
    source = make_source(WORKLOADS[workload], layout, 0.003)
    suite = chosen_queries(WORKLOADS[workload], re.compile(pattern), 1)
    case = Case(workload, layout, "", source.rows, 2)
    with contextlib.closing(Trial(case, source, tmp_path, INSTALLED, suite)) as trial:
        trial.load(reuse=False)
        trial.warm()
    assert len(case.queries) == queries
    for query in case.queries.values():
        assert [name for name, t in query.warm.items() if t.ms] == ["drumlin", *INSTALLED], query
    assert case.loads["drumlin"].disk_bytes > 0
    assert case.loads["polars"].disk_bytes is None


def test_the_parts_of_separate_runs_add_up_to_one_report(bench, tmp_path):
    chosen = ["--workloads=events", "--layouts=unsorted", "--peers=duckdb", "--threads=2"]
    chosen += ["--filter=errors", "--reuse", f"--data={tmp_path}"]
    for parts in ("warm,bandwidth", "threads,cold,growth"):
        result = bench(*chosen, f"--parts={parts}")
        assert result.returncode == 0, result.stderr
    [case] = Figures(tmp_path / "figures.json").cases
    query = case.queries["filter/errors"]
    assert list(query.warm) == ["drumlin", "duckdb"]
    assert list(query.cold) == ([] if "Skipping cold" in result.stderr else list(query.warm))
    assert len(query.by_threads) == 2
    assert query.side_by_side_ms > 0
    assert query.growth.cached_bytes[1] > 5 * query.growth.cached_bytes[0]
    assert case.column_scans["event_id"].bytes_scanned >= 8 * case.rows
    assert case.memory_bytes_per_second > 1e8
    assert "events, unsorted" in (tmp_path / "speed.svg").read_text()
    assert not list(tmp_path.rglob("large"))
    assert bench("--report", f"--data={tmp_path}").stdout == result.stdout


def test_a_peers_wrong_answer_error_or_end_takes_only_its_own_time_away(cache, tmp_path):
    source = make_source(WORKLOADS["events"], "unsorted", 0.01)
    sent_to_peer = {
        "wrong": "SELECT MIN(status_code) FROM events",
        "refused": "SELECT MAX(absent) FROM events",
        "right": "SELECT MAX(status_code) FROM events",
    }
    queries = [
        Query(name, f"SELECT MAX(status_code) AS {name}_ FROM events") for name in sent_to_peer
    ]
    texts = {query.sql: sent_to_peer[query.name] for query in queries}
    case = Case("events", "unsorted", "", source.rows, 1)
    trial = Trial(case, source, tmp_path, ["duckdb", "polars"], entries(queries, 1))
    with contextlib.closing(trial):
        trial.load(reuse=False)
        trial.peers[1].translate = texts.get
        trial.warm()
        found = [query.warm["polars"] for query in case.queries.values()]
        assert [(t.failure or "").partition(":")[0] for t in found] == ["DIFFERS", "FAILS", ""]
        assert [t.ms is None for t in found] == [True, True, False]
        os.kill(trial.peers[1].pid(), signal.SIGKILL)
        trial.warm()
    assert "process ended" in case.queries["right"].warm["polars"].failure
    assert trial.is_right
    assert all(query.warm["drumlin"].ms for query in case.queries.values())
