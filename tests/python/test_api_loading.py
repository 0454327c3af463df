"""Connection.load, from files and from Arrow data."""

import datetime as dt
import signal
import sqlite3
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from api_support import ROWS, load_numbers, one, sigint_handler

import drumlin

SOURCE = pa.table({"n": [3, 1, 2], "s": ["c", None, "b"]})
EXPECTED = [(3, "c"), (1, None), (2, "b")]


class OnlyArray:
    def __arrow_c_array__(self, requested_schema=None):
        return SOURCE.to_batches()[0].__arrow_c_array__()


@pytest.mark.parametrize(
    "make",
    [
        lambda: SOURCE,
        SOURCE.to_reader,
        SOURCE.to_pandas,
        lambda: pl.DataFrame(SOURCE),
        lambda: pl.DataFrame(SOURCE).lazy(),
        lambda: ds.dataset(SOURCE),
        lambda: ds.dataset(SOURCE).scanner(),
        OnlyArray,
    ],
)
def test_each_library_loads(db, make):
    report = db.load("t", make())
    assert (report.table, report.created, report.rows, report.files_loaded) == ("t", True, 3, [])
    assert db.sql("SELECT * FROM t").fetchall() == EXPECTED


def test_a_lazy_frame_may_read_the_table_that_it_replaces(db):
    db.load("t", SOURCE)
    db.load("t", db.table("t").lazy().filter(pl.col("n") > 1), replace=True)
    assert db.sql("SELECT * FROM t").fetchall() == [(3, "c"), (2, "b")]


def test_a_lazy_frame_that_fails_loads_nothing(db):
    db.load("t", SOURCE)
    with pytest.raises(drumlin.DataError, match="the source raised InvalidOperationError"):
        db.load("t", pl.DataFrame(SOURCE).lazy().with_columns(n=pl.col("s").cast(pl.Int64)))
    assert db.sql("SELECT * FROM t").fetchall() == EXPECTED


def test_only_a_named_pandas_index_becomes_a_column(db):
    frame = pd.DataFrame({"n": [5, 6, 7]})
    db.load("plain", frame[frame.n != 6])
    db.load("named", frame.rename_axis("id"))
    assert db.table("plain").to_arrow().to_pydict() == {"n": [5, 7]}
    assert db.table("named").to_arrow().to_pydict() == {"id": [0, 1, 2], "n": [5, 6, 7]}


def test_paths_lists_and_globs(db, tmp_path):
    files = [tmp_path / "a.parquet", tmp_path / "b é.parquet"]
    for rows, file in enumerate(files, 1):
        pq.write_table(SOURCE.slice(0, rows), file)
    sources = [
        files[0],
        bytes(files[1]),
        files,
        tmp_path.glob("*.parquet"),
        f"{tmp_path}/*.parquet",
    ]
    assert [db.load("t", source, replace=True).rows for source in sources] == [1, 2, 3, 3, 3]
    again = db.load("t", tmp_path, skip_loaded=True)
    assert (again.rows, again.created, again.files_skipped) == (0, False, list(map(str, files)))


def test_an_s3_url(db, s3):
    pq.write_table(SOURCE, s3.path("t.parquet"), filesystem=s3.files)
    db.load("t", s3.url("t.parquet"))
    assert db.sql("SELECT * FROM t").fetchall() == EXPECTED


def test_layout_keywords(db):
    report = db.load("t", SOURCE, cluster_by=["n", "s"], partition_rows=1, compression="zstd")
    assert report.partitions == 3
    assert db.sql("SELECT n FROM t").fetchall() == [(1,), (2,), (3,)]
    with pytest.raises(drumlin.BindingError, match="replace=True would replace it"):
        db.load("t", SOURCE, append=False)


def test_csv_keywords(db, tmp_path):
    file = tmp_path / "t.csv"
    file.write_bytes("title\né|03/04/2026|1,500\n-|05/06/2026|2,250\n".encode("cp1252"))
    layout = {"delimiter": "|", "header": False, "skip_rows": 1, "encoding": "Windows-1252"}
    with pytest.raises(drumlin.DataError, match='date_order="dmy" or date_order="mdy"'):
        db.load("t", file, **layout, decimal_mark="comma")
    db.load("t", file, **layout, null="-", date_order="dmy", decimal_mark="comma")
    assert db.sql("SELECT * FROM t").fetchall() == [
        ("é", dt.date(2026, 4, 3), Decimal("1.5")),
        (None, dt.date(2026, 6, 5), Decimal("2.25")),
    ]
    db.load("text", file, **layout, all_text=True)
    assert db.sql("SELECT * FROM text").fetchone() == ("é", "03/04/2026", "1,500")


@pytest.mark.parametrize(
    ("source", "keywords", "words"),
    [
        ({"n": [1]}, {}, "the source must be a path.*not dict"),
        (None, {}, "not NoneType"),
        ([SOURCE], {}, "each item of a list of files"),
        ("a\0.csv", {}, "NUL"),
        (SOURCE, {"partition_rows": 0}, "partition_rows must be at least 1"),
        (SOURCE, {"delimiter": "||"}, "one ASCII character"),
        (SOURCE, {"encoding": "latin9"}, "encoding must be one of"),
        (SOURCE, {"header": 0}, "True or False"),
        (SOURCE, {"compression": 1}, "compression must be a str"),
        (SOURCE, {"skip_loaded": True}, "passes over files"),
    ],
)
def test_a_wrong_argument_is_named(db, source, keywords, words):
    with pytest.raises(drumlin.UsageError, match=words):
        db.load("t", source, **keywords)


def test_a_notice_is_a_warning_from_the_callers_line(db):
    with pytest.warns(drumlin.Notice, match="JSON") as caught:
        db.load("t", pa.table({"tags": [[1, 2]]}))
    assert [warning.filename for warning in caught] == [__file__]


def reader_of(generator):
    return pa.RecordBatchReader.from_batches(SOURCE.schema, generator)


def test_the_exception_of_a_source_surfaces_and_nothing_changes(db):
    def batches(error):
        yield from SOURCE.to_batches()
        raise error

    db.load("t", SOURCE)
    original = ZeroDivisionError("half way")
    with pytest.raises(drumlin.DataError, match="ZeroDivisionError: half way") as caught:
        db.load("t", reader_of(batches(original)))
    assert caught.value.__cause__ is original
    with pytest.raises(SystemExit):
        db.load("t", reader_of(batches(SystemExit())))
    assert one(db, "SELECT COUNT(*) FROM t") == 3


@pytest.mark.parametrize("handler", [signal.default_int_handler, lambda *_: None])
def test_a_source_may_be_tied_to_its_thread(db, handler):
    other = sqlite3.connect(":memory:")

    def batches():
        for n in range(20):
            yield pa.record_batch([other.execute("SELECT ?", [n]).fetchone(), ["a"]], SOURCE.schema)

    with sigint_handler(handler):
        assert db.load("t", reader_of(batches())).rows == 20
    other.close()


def test_a_source_may_read_the_same_connection_but_not_call_it(db):
    load_numbers(db)
    assert db.load("odd", db.sql("SELECT n FROM numbers WHERE n % 2 = 1")).rows == ROWS // 2
    assert db.load("numbers", db.table("numbers")).rows == ROWS

    def batches():
        yield from db.sql("SELECT 1 AS n, 'a' AS s").batches()

    with pytest.raises(drumlin.UsageError, match="the connection is busy"):
        db.load("t", reader_of(batches()))


def test_a_capsule_is_consumed_once_and_released_on_every_path(db):
    class Fixed:
        def __init__(self):
            self.capsule = pa.table({"n": range(1000)}).__arrow_c_stream__()

        def __arrow_c_stream__(self, requested_schema=None):
            return self.capsule

    before = pa.total_allocated_bytes()
    source = Fixed()
    assert pa.total_allocated_bytes() > before
    db.load("t", source)
    with pytest.raises(drumlin.UsageError, match="consumed already"):
        db.load("t", source)
    with pytest.raises(drumlin.BindingError):
        db.load("t", Fixed(), append=False)
    db.close()
    with pytest.raises(drumlin.UsageError, match="closed"):
        db.load("t", Fixed())
    assert pa.total_allocated_bytes() <= before
