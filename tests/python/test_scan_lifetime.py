"""What a pinned table survives, and where its scans run and are recorded."""

import subprocess
import sys

import pytest
from scan_support import numbers, union

import drumlin

ROWS = numbers(20_000)
HISTORY = """SELECT query_text, execution_status, rows_produced, partitions_scanned, warehouse_name
FROM INFORMATION_SCHEMA.QUERY_HISTORY WHERE query_id = ?"""


def make_unretained(db, kind="TRANSIENT"):
    options = "DATA_RETENTION_TIME_IN_DAYS = 0 PARTITION_ROWS = 5000"
    db.sql(f"CREATE {kind} TABLE t (id BIGINT, k BIGINT, v BIGINT) {options}")
    db.load("t", ROWS)


def maintain_elsewhere(folder):
    script = "import drumlin, sys; drumlin.connect(sys.argv[1]).maintain()"
    subprocess.run([sys.executable, "-c", script, folder], check=True)


def files_of(folder):
    return set((folder / "data").iterdir())


@pytest.mark.parametrize(
    "change", ["DROP TABLE t", "DELETE FROM t", "ALTER TABLE t CLUSTER BY (k)"]
)
def test_a_pin_keeps_its_files_until_its_last_result_is_gone(tmp_path, change):
    with drumlin.connect(tmp_path) as db:
        make_unretained(db)
        pinned = files_of(tmp_path)
        result = db.table("t").scan().read()
        db.sql(change)
    maintain_elsewhere(tmp_path)
    assert result.to_arrow().equals(ROWS)
    result.close()
    drumlin.connect(tmp_path).maintain()
    assert not pinned & files_of(tmp_path)


@pytest.mark.parametrize("end", ["COMMIT", "ROLLBACK"])
def test_a_pin_sees_its_open_transaction_and_outlasts_it(tmp_path, end):
    with drumlin.connect(tmp_path) as db:
        make_unretained(db)
        db.sql("BEGIN")
        db.sql("UPDATE t SET v = -1 WHERE id = 7")
        table = db.table("t")
        assert db.connect().table("t").scan(filter="v < 0").read().fetchall() == []
        db.sql(end)
        db.sql("DELETE FROM t")
        db.maintain()
        assert table.scan(["id", "k"]).to_arrow().sort_by("id").equals(ROWS.select(["id", "k"]))
        assert table.scan(["id"], "v < 0").read().fetchall() == [(7,)]
        table.close()
        db.maintain()
        assert not files_of(tmp_path)


def test_a_pin_outlives_a_temporary_table_and_a_temporary_database():
    with drumlin.connect() as db:
        with db.connect() as other:
            make_unretained(other, "TEMPORARY")
            table = other.table("t")
        db.maintain()
    assert union(table.scan(splits=3)).equals(ROWS)


def test_a_table_is_pinned_at_a_point_in_its_history(db):
    db.load("t", ROWS)
    first = db.table("t")
    deletion = db.sql("DELETE FROM t WHERE id >= 10").statement_id
    assert db.table("t").rows == 10
    assert db.table("t", at=f"AT(VERSION => {first.version})").to_arrow().equals(ROWS)
    assert db.table("t", at="BEFORE(STATEMENT => LAST_QUERY_ID())").rows == ROWS.num_rows
    assert db.sql("SELECT LAST_QUERY_ID()").fetchall() == [(deletion,)]
    with pytest.raises(drumlin.SqlSyntaxError, match="such as AT"):
        db.table("t", at="yesterday")
    with pytest.raises(drumlin.SqlSyntaxError, match="WHERE"):
        db.table("t", at="AT(OFFSET => 0) WHERE id = 1")


@pytest.mark.parametrize("at", [None, "AT(OFFSET => 0)"])
def test_only_a_table_can_be_pinned(db, at):
    db.load("orders", ROWS)
    db.sql("CREATE VIEW v AS SELECT id FROM orders")
    db.sql("CREATE STREAM s ON TABLE orders")
    for name, message in [("v", "is a view"), ("s", "is a stream"), ("order", "did you mean")]:
        with pytest.raises(drumlin.BindingError, match=message):
            db.table(name, at=at)


def test_a_scan_is_recorded_once_as_its_select(db):
    db.load("t", ROWS, partition_rows=5000)
    scan = db.table("t").scan(["id"], "id < ? -- the first", [6000], limit=9000, splits=5)
    key = [scan.read_split(0).statement_id]
    for split in reversed(range(scan.splits)):
        assert db.sql(HISTORY, key).fetchall() == []
        scan.read_split(split).to_arrow()
    scan.read().to_arrow()
    text = "SELECT id FROM t WHERE id < ? -- the first\n LIMIT 9000"
    assert [row[:4] for row in db.sql(HISTORY, key)] == [(text, "SUCCESS", 6000, 2)]


def test_a_failed_and_an_abandoned_scan_are_recorded(db):
    db.load("t", ROWS)
    failed = db.table("t").scan(group_by=["k"], aggregates=["SUM(1 / v)"]).read()
    with pytest.raises(drumlin.DataError, match=r'in "SUM\(1 / v\)": division by zero'):
        failed.fetchall()
    assert db.sql(HISTORY, [failed.statement_id]).fetchone()[:2] == (
        "SELECT k, SUM(1 / v) FROM t GROUP BY 1",
        "FAIL",
    )
    abandoned = db.table("t").scan(splits=2).read_split(1)
    key = [abandoned.statement_id]
    abandoned.fetchone()
    abandoned.close()
    assert db.sql(HISTORY, key).fetchone()[:2] == ("SELECT * FROM t", "SUCCESS")


def test_scans_use_the_warehouse_of_the_connection_that_opened_the_table(db):
    db.load("t", ROWS)
    db.sql("CREATE WAREHOUSE side AUTO_RESUME = FALSE")
    other = db.connect()
    other.sql("USE WAREHOUSE side")
    table = other.table("t")
    other.close()

    def cached_share():
        table.to_arrow()
        assert table.last_profile["warehouse"] == "side"
        return table.last_profile["percentage_scanned_from_cache"]

    assert [cached_share(), cached_share()] == [0, 100]
    db.sql("ALTER WAREHOUSE side SUSPEND")
    with pytest.raises(drumlin.BindingError, match="suspended"):
        table.to_arrow()
    db.sql("ALTER WAREHOUSE side RESUME")
    db.sql("ALTER WAREHOUSE side SET MEMORY_LIMIT = '64MB'")
    assert cached_share() == 0
    db.sql("USE WAREHOUSE side")
    result = db.sql("SELECT * FROM t")
    result.to_arrow()
    assert result.profile["percentage_scanned_from_cache"] == 100
