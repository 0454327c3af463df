"""The forecasts, and the calls that look after a database, beside the command line's JSON."""

import datetime
import json
import pickle
import shutil
from decimal import Decimal

import pyarrow.parquet as pq
import pytest
from analysis_support import PARTITION_ROWS, ROWS, WORKLOAD, cli_json, orders, without

import drumlin

TIMES = ("elapsed_ms", "cpu_seconds", "credits_used")


@pytest.fixture
def shop(tmp_path):
    with drumlin.connect(tmp_path / "db") as db:
        db.load("orders", orders(), partition_rows=PARTITION_ROWS)
        yield db


@pytest.fixture
def twin(shop, tmp_path):
    """Gives the table a key, and then copies the database for the command line."""
    shop.sql("ALTER TABLE orders CLUSTER BY (tenant)")
    return shutil.copytree(shop.path, tmp_path / "twin")


def test_export_writes_the_rows(shop, tmp_path):
    path = tmp_path / "out.parquet"
    report = shop.export("orders", path)
    assert pq.read_table(path) == orders()
    assert (report.rows, report.bytes) == (ROWS, path.stat().st_size)
    printed = cli_json("export", shop.path, "orders", path)
    assert without(report.to_dict(), *TIMES) == without(printed, *TIMES)


def test_check_is_true_until_a_file_is_damaged(shop, tmp_path):
    report = shop.check()
    assert report
    assert report.to_dict() == cli_json("check", shop.path)
    assert repr(report) == "<CheckReport: OK; 1 table, 40 partitions>"
    file = min((tmp_path / "db" / "data").iterdir())
    file.chmod(0o600)
    file.write_bytes(file.read_bytes()[:-1])
    damaged = shop.check()
    assert not damaged
    assert file.name in damaged.problems[0].message


def test_recluster_keeps_to_its_budget_and_then_finishes(shop, twin):
    some = shop.recluster("orders", budget="20KB")
    assert some.stopped_by_budget
    assert some.bytes_rewritten <= 20_000
    printed = cli_json("recluster", twin, "orders", "--budget=20KB")
    assert without(some.to_dict(), *TIMES) == without(printed, *TIMES)
    rest = shop.recluster("orders")
    assert rest.depth_after == shop.clustering("orders").average_depth <= 2
    assert repr(rest).startswith("<ReclusterReport for 'orders': rewrote ")


def test_maintain_tells_of_each_rewrite(shop, twin):
    report = shop.maintain()
    assert report.rows_rewritten == report.rewrites[0].rows_rewritten > 0
    assert without(report.to_dict(), *TIMES) == without(cli_json("maintain", twin), *TIMES)
    assert pickle.loads(pickle.dumps(report)) == report


def test_recover_takes_a_datetime_in_any_zone(shop):
    then = datetime.datetime.now(datetime.timezone(datetime.timedelta(hours=5, minutes=30)))
    shop.sql("DELETE FROM orders")
    report = shop.recover("orders", at=then, new_table="before")
    assert shop.sql("SELECT COUNT(*) FROM before").fetchall() == [(ROWS,)]
    printed = cli_json("recover", shop.path, "orders", "--at", then.isoformat(), "--as=again")
    own = ("table", "statement_id")
    assert without(report.to_dict(), *own) == without(printed, *own)
    with pytest.raises(TypeError, match="at must be a datetime, a date or a str"):
        shop.recover("orders", 1.5, "other")


def test_repair_previews_and_then_applies(shop):
    shop.sql("CREATE TABLE t (i INT, d DECIMAL(30, 2), f DOUBLE, b BOOLEAN, ts TIMESTAMP, s TEXT)")
    shop.sql(
        "INSERT INTO t VALUES (1, 12345678901234567890.10, 0.5, TRUE, '2024-02-29 13:00:00', NULL),"
        "(2, 2, '-inf', FALSE, NULL, 'a b'), (3, 3, 'NaN', NULL, NULL, '')"
    )
    mistake = shop.sql("UPDATE t SET d = 0, f = 0").statement_id
    shop.sql("DELETE FROM t WHERE i = 3")
    preview = shop.repair("t", mistake)
    assert (preview.ready, preview.missing_target, preview.applied) == (2, 1, False)
    assert preview.rows[0].before["d"] == Decimal("12345678901234567890.10")
    printed = cli_json("repair", shop.path, "t", "--statement", mistake, parse_float=Decimal)
    assert preview.to_dict() == printed
    assert pickle.loads(pickle.dumps(preview)) == preview

    with pytest.raises(TypeError, match="apply must be True or False"):
        shop.repair("t", mistake, apply="no")
    applied = shop.repair("t", mistake, apply=True, max_listed_rows=1)
    assert (applied.applied, len(applied.rows)) == (True, 1)
    assert shop.sql("SELECT d FROM t WHERE i = 2").fetchall() == [(2,)]


def test_retention_is_forecast_for_a_table_and_for_a_model(shop):
    shop.sql("UPDATE orders SET amount = 0 WHERE day = 3")
    forecast = shop.forecast_retention("orders", days=[3, 14])
    assert forecast.to_arrow()["days"].to_pylist() == [1, 3, 14]
    assert forecast.history.dml_commits == 1
    printed = cli_json("forecast", "retention", shop.path, "orders")
    assert forecast.to_dict().keys() == printed.keys()

    model = {"partitions": 100, "changed_rows": 300, "pattern": "clustered", "partition_rows": 50}
    forecast = drumlin.forecast_retention(**model, table_bytes="1GB", transient=True, days=1)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in model.items()]
    flags += ["--table-size=1GB", "--transient", "--days=1"]
    assert forecast.to_dict() == cli_json("forecast", "retention", *flags)
    assert repr(forecast).endswith("x at 1 day>")


def test_suspend_is_forecast_from_every_form_of_arrivals(shop, tmp_path):
    seconds = [0, 10.5, 400, 5000]
    path = tmp_path / "arrivals.txt"
    path.write_text("".join(f"{each}\n" for each in seconds))
    flags = ["--cold=7", "--warm=2", "--auto-suspend=30,600", "--credits-per-hour=4"]
    printed = cli_json("forecast", "suspend", path, *flags)
    times = [datetime.datetime(2026, 3, 1) + datetime.timedelta(seconds=each) for each in seconds]
    settings = {"cold_seconds": 7, "warm_seconds": 2, "credits_per_hour": 4}
    for arrivals in (path, str(path), path.read_text(), seconds, times):
        forecast = shop.forecast_suspend(arrivals, auto_suspend_seconds=[30, 600], **settings)
        assert forecast.to_dict() == printed
    assert list(forecast.to_pandas()["cold_starts"]) == [3, 2]
    with pytest.raises(drumlin.IoError, match="cannot read the arrivals"):
        shop.forecast_suspend(tmp_path / "none.txt", **settings)
    with pytest.raises(drumlin.UsageError, match="cold_seconds= and warm_seconds="):
        shop.forecast_suspend(seconds)


def test_suspend_takes_its_times_from_a_measurement(shop, tmp_path):
    measured = shop.measure(WORKLOAD, "orders", try_keys="tenant", runs=1, cold=False)
    (tmp_path / "m.json").write_text(json.dumps(measured.to_dict()))
    copy = measured.tables[1]
    for given in (measured, tmp_path / "m.json"):
        forecast = shop.forecast_suspend(
            [0, 100], cold_seconds=1, measurement=given, measured_table=copy.name
        )
        assert forecast.warm_seconds == pytest.approx(copy.warm.median_ms / 1000)
