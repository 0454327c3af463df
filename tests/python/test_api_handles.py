"""Connections, results, tables and scans: what they tell, how they fail, and how they end."""

import copy
import gc
import pickle
import re
import sys
import weakref

import polars as pl
import pyarrow as pa
import pytest
from api_support import ROOT, ROWS, load_numbers, one

import drumlin
from drumlin import errors

FAILS_LATE = "SELECT 'é', 1 / (n - 99999) AS x FROM numbers"


@pytest.fixture
def db(db):
    load_numbers(db)
    return db


def test_connect_takes_limits_and_a_path(tmp_path):
    with drumlin.connect(tmp_path / "db", threads=1, memory_limit="1GB") as db:
        assert (db.path, db.threads, db.memory_limit) == (str(tmp_path / "db"), 1, 10**9)
        db.sql("CREATE TABLE t AS SELECT 7 AS n")
        db.sql("CREATE WAREHOUSE other")
    with drumlin.connect(tmp_path / "db", warehouse="other", device="cuda-host") as db:
        result = db.sql("SELECT n FROM t")
        assert (result.fetchall(), result.profile["warehouse"]) == ([(7,)], "other")


@pytest.mark.parametrize(
    ("keyword", "value"),
    [
        ("threads", 0),
        ("threads", 1.5),
        ("threads", True),
        ("threads", 2**64),
        ("memory_limit", "plenty"),
        ("memory_limit", -1),
        ("device", "gpu"),
        ("warehouse", 1),
        ("on_progress", 1),
        ("path", ""),
    ],
)
def test_connect_names_a_wrong_argument(keyword, value):
    with pytest.raises(drumlin.UsageError, match=f"{keyword} must"):
        drumlin.connect(**{keyword: value})


def test_sessions_share_tables_but_not_transactions(db):
    with db.connect() as other:
        other.sql("BEGIN")
        result = other.sql("DELETE FROM numbers WHERE n < ?", [10])
        assert (result.is_status, result.rows_changed) == (True, 10)
        assert (other.in_transaction, db.in_transaction) == (True, False)
        assert one(other, "SELECT MIN(n) FROM numbers") == 10
    assert one(db, "SELECT MIN(n) FROM numbers") == 0


def test_a_result_and_its_plan_agree(db):
    query = "SELECT n, n * 1.5 AS x FROM numbers WHERE n BETWEEN ? AND ?"
    plan, result = db.plan(query, [9_999, 10_000]), db.sql(query, [9_999, 10_000])
    assert [column.family for column in result.columns] == ["integer", "decimal"]
    assert result.columns[0] == ("n", "BIGINT", "integer")
    assert plan["columns"] == [column._asdict() for column in result.columns]
    assert (result.schema.names, result.rows_changed) == (["n", "x"], None)
    assert [row[0] for row in result] == [9_999, 10_000]
    assert result.profile["partitions_scanned"] == plan["partitions_scanned"] == 2
    assert plan["scans"][0]["rows_scanned"] == 20_000
    assert result.statement_id == one(db, "SELECT LAST_QUERY_ID()")


def test_every_way_of_reading_shares_one_position(db):
    result = db.sql("SELECT n FROM numbers")
    result.__arrow_c_stream__()
    seen = [*result.fetchone(), *next(result), *(n for (n,) in result.fetchmany(5))]
    assert result.fetchmany(0) == []
    assert "<td" in result._repr_html_()
    seen += result.to_reader().read_next_batch()["n"].to_pylist()
    seen += [n for (n,) in result.fetchmany(3)]
    seen += [n for batch in result.batches() for n in batch["n"].to_pylist()]
    assert seen == list(range(ROWS))
    assert (result.fetchone(), result.fetchall(), result.to_arrow().num_rows) == (None, [], 0)


def test_a_consumer_casts_to_the_schema_that_it_asked_for(db):
    schema = pa.schema({"n": pa.int32()})
    assert pa.table(db.sql("SELECT n FROM numbers"), schema=schema).schema == schema


def test_a_table_is_pinned_and_scans_in_splits(db):
    table = db.table("numbers")
    db.sql("DELETE FROM numbers")
    assert (table.name, table.rows, table.partitions) == ("numbers", ROWS, 10)
    assert db.table("numbers", at=f"AT(VERSION => {table.version})").rows == ROWS
    scan = table.scan("n", "n >= :least", {"least": 70_000}, splits=3)
    parts = [scan.read_split(i).to_arrow() for i in range(scan.splits)]
    assert len(parts) == 3
    assert pa.concat_tables(parts) == pa.table({"n": range(70_000, ROWS)}) == pa.table(scan)
    assert scan.plan["partitions_scanned"] == scan.profile["partitions_scanned"] == 3
    counts = table.scan(group_by="n % 2 AS odd", aggregates="COUNT(*) AS c")
    assert (sorted(counts.read()), counts.merge_functions) == ([(0, 50_000), (1, 50_000)], ["SUM"])
    assert table.scan([], limit=2).read().fetchall() == [(), ()]
    assert table.last_profile is None
    assert pl.DataFrame(table).height == ROWS
    assert table.last_profile["partitions_scanned"] == 10
    scan.cancel()
    with pytest.raises(drumlin.CancelledError):
        scan.to_arrow()


def test_an_error_shows_its_place_in_characters(db):
    sql = "SELECT 'é😀',\n  nn FROM numbers"
    with pytest.raises(drumlin.BindingError) as caught:
        db.sql(sql)
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert (error.kind, error.sql, error.position) == ("binding", sql, sql.index("nn"))
        assert str(error).startswith(error.message + "\n  at line 2, column 3:")
    with pytest.raises(drumlin.SqlSyntaxError, match=r"n = = 1\n +\^"):
        db.table("numbers").scan(filter="n = = 1")
    with pytest.raises(TypeError, match="the SQL must be a str, not NoneType"):
        db.sql(None)


def test_each_kind_of_error_has_its_class():
    header = (ROOT / "include/drumlin/error.h").read_text()
    kinds = {int(number): name.lower() for name, number in re.findall(r"k(\w+) = (\d+),", header)}
    assert {number: c.kind.replace("_", "") for number, c in errors._CLASSES.items()} == kinds


@pytest.mark.parametrize("way", ["fetchall", "to_arrow", "to_polars", "to_pandas", "batches"])
def test_an_error_in_mid_stream_is_drumlins_and_never_passes_for_the_end(db, way):
    result = db.sql(FAILS_LATE)
    for _ in range(2):
        with pytest.raises(drumlin.DataError, match="division by zero"):
            list(getattr(result, way)())
    with pytest.raises(pa.ArrowInvalid, match="division by zero"):
        pa.table(result)


def test_polars_is_told_of_repeated_names_before_any_row_is_lost(db):
    result = db.sql("SELECT 1 AS a, 2 AS a")
    with pytest.raises(drumlin.UsageError, match='two columns named "a"'):
        result.to_polars()
    assert result.fetchall() == [(1, 2)]


def handles(db):
    table = db.table("numbers")
    return [db.sql("SELECT n FROM numbers"), table.scan(), table, db]


def test_what_is_closed_says_so(db):
    uses = {
        drumlin.Result: ["fetchone", "to_arrow", "profile", "schema", "__arrow_c_stream__"],
        drumlin.Scan: ["read", "plan"],
        drumlin.Table: ["scan", "rows", "to_arrow", "last_profile"],
        drumlin.Connection: ["connect", "in_transaction"],
    }
    for handle in handles(db):
        with handle:
            assert not handle.closed
        handle.close()
        assert handle.closed
        assert repr(handle).endswith(", closed>")
        for name in uses[type(handle)]:
            with pytest.raises(
                drumlin.UsageError, match=f"{type(handle).__name__.lower()} is closed"
            ):
                getattr(handle, name)()
    db.cancel()


def test_results_and_streams_outlive_what_made_them(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    db = drumlin.connect()
    load_numbers(db)
    result, scan, table, _ = handles(db)
    reader, unread = db.sql("SELECT n FROM numbers").to_reader(), scan.__arrow_c_stream__()
    late = result.to_reader()
    assert result.fetchone() == (0,)
    db.close()
    table.close()
    assert len(result.fetchall()) + 1 == reader.read_all().num_rows == ROWS
    kept = scan.to_arrow()
    result.close()
    with pytest.raises(pa.ArrowInvalid, match="the result is closed"):
        late.read_all()
    del reader, scan
    assert list(tmp_path.iterdir())
    del unread
    assert not list(tmp_path.iterdir())
    assert kept["n"].to_pylist() == list(range(ROWS))


def test_a_handle_is_neither_pickled_nor_copied(db):
    for handle in handles(db):
        for duplicate in (pickle.dumps, copy.copy):
            with pytest.raises(TypeError, match=f"{type(handle).__name__} cannot be pickled"):
                duplicate(handle)


def test_how_they_print(db):
    assert list(map(repr, handles(db))) == [
        "<drumlin.Result (n BIGINT)>",
        f"<drumlin.Scan 'numbers' partitions=10/10 splits={handles(db)[1].splits} (n BIGINT)>",
        f"<drumlin.Table 'numbers' version={handles(db)[2].version} rows={ROWS} partitions=10 "
        "(n BIGINT)>",
        "<drumlin.Connection (temporary)>",
    ]
    page = db.table("numbers")._repr_html_()
    assert (page.count("<td"), "100,000 rows in 10 partitions" in page) == (10, True)
    page = db.sql("SELECT '<b>' AS \"<i>\", NULL AS nothing")._repr_html_()
    assert all(part in page for part in ("&lt;b&gt;", "&lt;i&gt;", "NULL</span>", "1 row<"))


def test_progress_is_reported_and_its_exception_stops_the_work(db):
    seen = []
    db.on_progress = seen.append
    load_numbers(db)
    assert max(progress.rows for progress in seen) == ROWS
    seen.clear()
    db.table("numbers").scan(on_progress=seen.append).to_arrow()
    assert seen[-1] == (2 * ROWS, 1.0)

    db.on_progress = lambda progress: 1 / 0
    with pytest.raises(ZeroDivisionError):
        load_numbers(db)
    with pytest.raises(ZeroDivisionError):
        db.sql("SELECT n FROM numbers").to_arrow()
    db.on_progress = lambda progress: db.sql("SELECT 1")
    with pytest.raises(drumlin.UsageError, match="busy"):
        load_numbers(db)
    db.on_progress = lambda progress: db.cancel()
    with pytest.raises(drumlin.CancelledError):
        load_numbers(db)
    db.on_progress = None
    assert one(db, "SELECT COUNT(*) FROM numbers") == 2 * ROWS


def test_a_cycle_through_the_callback_is_collected(db):
    holder = []
    holder.append(db.connect(on_progress=holder.append))
    alive = weakref.ref(holder[0])
    del holder
    gc.collect()
    assert alive() is None


def test_a_missing_library_is_named_before_any_row_is_lost(db, monkeypatch):
    monkeypatch.setitem(sys.modules, "polars", None)
    result = db.sql("SELECT 1")
    with pytest.raises(ImportError, match=r"to_polars\(\) needs polars"):
        result.to_polars()
    assert result.fetchall() == [(1,)]
