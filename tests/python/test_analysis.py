"""Clustering, advice and measurement: their settings, their workloads and their results."""

import copy
import dataclasses
import pickle
import subprocess
import sys

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from analysis_support import PARTITION_ROWS, STATEMENTS, WORKLOAD, cli_json, orders, without

import drumlin


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("analysis")
    pq.write_table(orders(), folder / "orders.parquet", row_group_size=PARTITION_ROWS)
    (folder / "w.sql").write_text(WORKLOAD)
    return folder


@pytest.fixture(scope="module")
def shop(folder):
    with drumlin.connect(folder / "db") as db:
        db.load("orders", orders(), partition_rows=PARTITION_ROWS)
        db.load("sorted", orders(), partition_rows=PARTITION_ROWS, cluster_by="tenant")
        yield db


@pytest.fixture(scope="module")
def results(shop, folder):
    return {
        "clustering": shop.clustering("orders", key="tenant"),
        "advice": shop.advise("orders", workload=folder / "w.sql", verify=1, max_candidates=4),
        "measurement": shop.measure(workload=WORKLOAD, tables=["orders", "sorted"], runs=2),
    }


@pytest.fixture(params=["clustering", "advice", "measurement"])
def result(results, request):
    return results[request.param]


def statements_of(shop, workload):
    measured = shop.measure(workload, "orders", runs=1, cold=False)
    return [query.sql for query in measured.queries]


def test_clustering_is_the_command_lines(shop, folder):
    report = shop.clustering("orders", ["day", "tenant"], filter="day < 20", exact=True)
    flags = ["--key", "day, tenant", "--where", "day < 20", "--exact"]
    assert report.to_dict() == cli_json("clustering", folder / "db", "orders", *flags)
    assert (report.table, report.key, report.total_partition_count) == ("orders", "day, tenant", 10)
    assert report.partition_depth_histogram["00001"] == 10
    assert report.ranges[0].lo == "(0, 0)"
    assert len(shop.clustering("sorted", max_drawn_ranges=5).ranges) == 5


def test_advice_is_the_command_lines_with_every_setting(shop, folder):
    numbers = {"partition_rows": 400, "full_rows": 16000, "sample_rows": 4000}
    numbers |= {"rows_per_day": 500, "loads_per_day": 2.5, "queries_per_day": 70}
    advice = shop.advise("orders", WORKLOAD, try_keys="amount, day", max_candidates=2, **numbers)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in numbers.items()]
    flags += ["--workload", folder / "w.sql", "--try", "amount, day", "--candidates=2"]
    printed = cli_json("advise", folder / "db", "orders", *flags)
    assert without(advice.to_dict(), "elapsed_seconds") == without(printed, "elapsed_seconds")
    assert (advice.verdict, advice.candidates[0].key) == ("cluster", "tenant")
    assert [each.key for each in advice.candidates if each.tried] == ["amount, day"]


def test_verify_builds_that_many_keys_or_three(shop, results):
    assert results["advice"].candidates[0].verified.confirms
    keys = ["day", "amount", "day, amount", "amount, day"]
    for verify, built in [(False, 0), (2, 2), (True, 3)]:
        advice = shop.advise("orders", STATEMENTS[:2], try_keys=keys, verify=verify)
        assert sum(each.verified is not None for each in advice.candidates) == built


def test_a_measurement_is_the_command_lines_but_for_its_times(shop, folder):
    seed = 2**64 - 1
    tried = {"try_keys": "tenant", "try_partition_rows": 1000, "try_compressions": "zstd"}
    measured = shop.measure(folder / "w.sql", "orders", runs=2, cold=False, seed=seed, **tried)
    flags = ["--tables=orders", "--try=tenant", "--try-partition-rows=1000", "--runs=2"]
    flags += ["--try-compression=zstd", "--warm-only", f"--seed={seed}"]
    printed = cli_json("measure", folder / "db", "--workload", folder / "w.sql", *flags)
    varying = ["warm", "warm_ms", "warm_finding", "warm_reason", "build_seconds", "notes"]
    varying += ["command", "started_at", "elapsed_seconds"]
    assert without(measured.to_dict(), *varying) == without(printed, *varying)
    assert measured.to_dict()["tables"][1]["warm"].keys() == printed["tables"][1]["warm"].keys()
    assert measured.tables[1].warm.ratio.value > 0
    assert measured.tables[0].cold.median_ms is None
    assert measured.command.startswith(f"db.measure('{folder}/w.sql', tables=['orders'], try_keys")


def test_parquet_is_read_in_place(folder):
    path = folder / "orders.parquet"
    for by, partitions in [("row-group", 40), ("file", 1)]:
        report = drumlin.clustering(path, "day", by=by, threads=1)
        assert report.to_dict() == cli_json("clustering", path, "--key=day", f"--by={by}")
        assert (report.table, report.total_partition_count) == (str(path), partitions)
    advice = drumlin.advise(str(path), "orders", STATEMENTS, max_candidates=3, queries_per_day=9)
    flags = ["--workload", folder / "w.sql", "--candidates=3", "--queries-per-day=9"]
    printed = cli_json("advise", path, "orders", *flags)
    assert without(advice.to_dict(), "elapsed_seconds") == without(printed, "elapsed_seconds")


def test_a_database_is_not_taken_for_parquet(shop):
    with pytest.raises(drumlin.UsageError, match=r"is a database.*\.clustering\("):
        drumlin.clustering(shop.path, "day")


def test_without_a_workload_the_query_history_is_used():
    with drumlin.connect() as db:
        db.load("orders", orders(), partition_rows=PARTITION_ROWS)
        with pytest.raises(drumlin.BindingError, match="workload="):
            db.advise("orders")
        for tenant in range(8):
            db.sql("SELECT SUM(amount) FROM orders WHERE tenant = ?", [tenant]).fetchall()
        advice = db.advise("orders")
    assert (advice.queries, advice.candidates[0].key) == (8, "tenant")


def test_every_form_of_a_workload_gives_the_same_statements(shop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    odd = tmp_path / "select a from b"
    odd.write_text(WORKLOAD, encoding="utf-16")
    ended = [f"-- weight: 2\n{statement}; -- the end" for statement in STATEMENTS]
    one_line = WORKLOAD.replace("\n", " ")
    for workload in (odd, str(odd), odd.name, WORKLOAD, one_line, ended, iter(STATEMENTS)):
        assert statements_of(shop, workload) == STATEMENTS


@pytest.mark.parametrize(
    "sql",
    [
        "select count(*) from orders",
        '/* a/b.sql */ (SELECT MAX(day) FROM"orders")',
        "WITH o AS (SELECT day FROM orders) SELECT MAX(day) FROM o",
        f"SELECT COUNT(*) FROM orders WHERE day IN ({'1, ' * 3000}2)",
    ],
    ids=lambda sql: sql[:20],
)
def test_one_line_of_sql_is_not_taken_for_a_path(shop, sql):
    assert len(statements_of(shop, sql)) == 1


@pytest.mark.parametrize(
    "path",
    ["w.sql", "queries", "select.sql", "my queries", "select from orders.sql", "a;b", "w.sql\n"],
)
def test_a_mistyped_path_is_not_taken_for_sql(shop, path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(drumlin.IoError, match=r"cannot read the workload '.*': No such file"):
        shop.advise("orders", workload=path)


@pytest.mark.parametrize(
    ("workload", "error", "words"),
    [
        ("", drumlin.DataError, "has no statement"),
        ([], drumlin.DataError, "has no statement"),
        (".", drumlin.IoError, "Is a directory"),
        (7, TypeError, "a path, SQL text or a list of statements, not int"),
        ({"a": STATEMENTS[0]}, TypeError, "not dict"),
        ([STATEMENTS[0], None], TypeError, r"workload\[1\] must be a statement"),
        (["a.sql", "b.sql"], drumlin.UsageError, "'a.sql', which is no statement"),
        (["SELECT 'a FROM orders", *STATEMENTS], drumlin.UsageError, r"\[0\] has a quote"),
        (["SELECT 1 /* FROM orders", *STATEMENTS], drumlin.UsageError, "not closed"),
    ],
)
def test_a_bad_workload_is_explained(shop, workload, error, words):
    with pytest.raises(error, match=words):
        shop.advise("orders", workload)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda db: db.clustering(None), "the table's name must be a str"),
        (lambda db: db.clustering("orders"), "has no clustering key"),
        (lambda db: db.clustering("orders", "tenat"), 'did you mean "tenant"'),
        (lambda db: db.clustering("sorted", filter=1), "filter must be a str"),
        (lambda db: db.clustering("sorted", by="file"), "is for Parquet"),
        (lambda db: db.advise("order", WORKLOAD), "order"),
        (lambda db: db.advise("orders", WORKLOAD, verify=-1), "verify must be at least 0"),
        (lambda db: db.advise("orders", WORKLOAD, rows_per_day=float("nan")), "rows_per_day must"),
        (lambda db: db.advise("orders", WORKLOAD, try_keys=[1]), "each item of try_keys"),
        (lambda db: db.measure(WORKLOAD, []), "no table to measure"),
        (lambda db: db.measure(WORKLOAD, "orders", runs=1.5), "runs must be an int"),
        (lambda db: db.measure(WORKLOAD, "orders", try_partition_rows="9"), "must be an int"),
        (lambda db: db.measure(WORKLOAD, "orders", try_compressions="zip"), "zip"),
    ],
)
def test_a_bad_argument_is_named(shop, call, words):
    with pytest.raises(drumlin.Error, match=words):
        call(shop)


def test_a_progress_callback_can_stop_the_work(shop):
    def stop(progress):
        raise TimeoutError

    with shop.connect(on_progress=stop) as session:
        with pytest.raises(TimeoutError):
            session.measure(WORKLOAD, "orders", try_keys="tenant", runs=1000)
        session.on_progress = None
        assert session.clustering("sorted").average_depth <= 2
    with pytest.raises(drumlin.UsageError, match="closed"):
        session.clustering("sorted")


def test_a_result_cannot_be_changed(result):
    name = next(iter(result.to_dict()))
    with pytest.raises(dataclasses.FrozenInstanceError):
        setattr(result, name, None)
    # Any list or dict within would make it unhashable.
    assert hash(result) == hash(copy.deepcopy(result))
    result.to_dict().clear()
    assert name in result.to_dict()


def test_a_result_survives_pickling_with_its_page(result):
    again = pickle.loads(pickle.dumps(result))
    assert again == result
    assert (again.to_html(), again._repr_html_()) == (result.to_html(), result._repr_html_())
    assert getattr(drumlin, type(result).__name__) is type(again)


def test_a_result_draws_itself_and_saves_its_page(result, tmp_path):
    assert result._repr_html_().startswith('<div class="drumlin-')
    result.save(tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text(encoding="utf-8") == result.to_html()
    assert result.to_html().startswith("<!DOCTYPE html>")
    with pytest.raises(drumlin.IoError, match="missing"):
        result.save(tmp_path / "missing" / "page.html")


def test_a_page_names_pythons_keywords(results):
    advice = results["advice"]
    assert any("--loads-per-day" in note for note in advice.notes)
    assert "loads_per_day=" in advice._repr_html_()
    assert "--loads-per-day" not in advice.to_html()


def test_a_name_that_looks_like_markup_stays_text():
    name = '<b id="x" href='
    with drumlin.connect() as db:
        db.load("t", pa.table({name: range(10)}), partition_rows=2)
        quoted = '"' + name.replace('"', '""') + '"'
        drawn = db.advise("t", [f"SELECT 1 FROM t WHERE {quoted} = 1"])._repr_html_()
    assert "&lt;b id=&quot;&quot;x&quot;&quot; href=&quot;" in drawn
    assert "<b id" not in drawn


def test_a_repr_is_one_short_line(shop, results):
    assert repr(results["clustering"]).startswith(
        "<ClusteringReport for 'orders': 40 partitions by 'tenant'; average depth 40; "
    )
    advice = shop.advise("orders", [*STATEMENTS, "SELECT no FROM orders"])
    best = f"{advice.candidates[0].scanned_fraction:.1%}"
    assert repr(advice) == (
        f"<Advice for 'orders': cluster by 'tenant', to scan {best}, not "
        f"{advice.baseline.scanned_fraction:.1%}; 1 query skipped>"
    )
    assert repr(results["measurement"]).startswith("<Measurement: 12 queries on 2 layouts; ")


def test_a_results_main_list_is_a_table(results):
    advice, measured = results["advice"], results["measurement"]
    best = advice.to_arrow().to_pylist()[0]
    assert next(iter(best.items())) == ("key", "tenant")
    assert best["held_out_fraction_low"] == advice.candidates[0].held_out_fraction.low
    assert best["verified_confirms"] is True
    assert list(measured.to_pandas()["warm_median_ms"]) == [
        t.warm.median_ms for t in measured.tables
    ]
    assert measured.to_polars()["name"].to_list() == ["orders", "sorted"]
    assert pl.DataFrame(results["clustering"]).filter(pl.col("partitions") > 0).rows() == [(64, 40)]


def test_advice_without_candidates_is_a_table_of_the_same_columns(shop, results):
    advice = shop.advise("orders", "SELECT COUNT(*) FROM orders")
    assert (advice.verdict, advice.to_arrow().num_rows) == ("keep", 0)
    assert advice.to_arrow().schema == results["advice"].to_arrow().schema
    assert "keep it as it is" in repr(advice)


def test_the_classes_are_made_only_when_they_are_asked_for():
    script = """if True:
        import sys, drumlin
        assert "drumlin.analysis.record" not in sys.modules
        from drumlin.analysis import *
        assert drumlin.Advice is Advice and not hasattr(drumlin.analysis, "Advise")"""
    subprocess.run([sys.executable, "-c", script], check=True)
