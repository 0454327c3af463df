"""How a load treats the producer of its stream: failures, releases, threads and memory."""

import errno
import itertools
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from arrow_producer import Producer

import drumlin

BATCH = pa.record_batch({"n": range(2000), "s": [f"row {n}" for n in range(2000)]})
TOTALS = "SELECT COUNT(*), SUM(n), SUM(LENGTH(s)) FROM "


def totals(batches):
    return [(2000 * batches, 1_999_000 * batches, 14_890 * batches)]


def reader(batches):
    return pa.RecordBatchReader.from_batches(BATCH.schema, batches)


@pytest.fixture(params=[1, 2])
def db(request, tmp_path):
    with drumlin.connect(tmp_path, threads=request.param) as connection:
        connection.load("t", BATCH)
        yield connection


@pytest.fixture
def unchanged(db, tmp_path):
    """Fails the test if it leaves a trace in the table or in data/."""
    files = set((tmp_path / "data").rglob("*"))
    yield
    assert db.sql(TOTALS + "t").fetchall() == totals(1)
    assert set((tmp_path / "data").rglob("*")) == files


@pytest.mark.parametrize("options", [{}, {"cluster_by": "s"}])
def test_a_whole_stream_is_released_once_on_its_own_thread(db, options):
    producer = Producer(BATCH.schema, [BATCH, BATCH.slice(0, 0)] * 20)
    db.load("u", producer, partition_rows=9000, **options)
    producer.check()
    assert len(producer.releases) == 42
    assert db.sql(TOTALS + "u").fetchall() == totals(20)


BAD_TEXT = pa.record_batch({"n": [1], "s": pa.array([b"\xff"]).view(pa.string())})
FAULTS = {
    "from row 6001 on: the disk is on fire": (errno.EIO, drumlin.IoError),
    "from row 6001 on: the disk": (errno.ENOMEM, drumlin.OutOfMemoryError),
    "from row 6001 on: the": (-1, drumlin.DataError),
    "the batch has 1 columns, but the schema has 2": (BATCH.select([0]), drumlin.DataError),
    'column "n": Expected 2 buffers': (BATCH.select([1, 0]), drumlin.DataError),
    'column "s": the array is not of the schema': (
        pa.record_batch({"n": [1], "s": [["a"]]}),
        drumlin.DataError,
    ),
    'row 6001, column "s"': (BAD_TEXT, drumlin.DataError),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_stream_that_fails_half_way_changes_nothing(db, unchanged, message):
    fault, error = FAULTS[message]
    for options in ({}, {"replace": True}, {"cluster_by": "s"}):
        batches = [BATCH] * 3 + [fault] + [BATCH] * 3
        producer = Producer(BATCH.schema, batches, message=b"the disk is on fire")
        with pytest.raises(error, match=message):
            db.load("t", producer, partition_rows=2048, **options)
        producer.check()


def shorten(batch):
    batch.children[0].contents.length -= 1


EARLY_FAULTS = {
    "the Arrow stream: .*failed": lambda: ("t", Producer(errno.EINVAL, []), {}),
    "bare string values": lambda: ("t", Producer(pa.string(), []), {}),
    'no column "x"': lambda: ("t", Producer.of(pa.table({"x": [1]})), {}),
    "name is empty": lambda: ("", Producer(BATCH.schema, [BATCH]), {}),
    "nowhere": lambda: ("u", Producer(BATCH.schema, [BATCH]), {"cluster_by": "nowhere"}),
    'column "n": it has 1999 rows': lambda: ("t", Producer(BATCH.schema, [BATCH], shorten), {}),
}


@pytest.mark.parametrize("message", EARLY_FAULTS)
def test_a_stream_that_is_refused_at_once_is_released(db, unchanged, message):
    table, producer, options = EARLY_FAULTS[message]()
    with pytest.raises(drumlin.Error, match=message):
        db.load(table, producer, **options)
    producer.check()


@pytest.mark.parametrize("endless", [BATCH, BATCH.slice(0, 0)], ids=["rows", "empty"])
def test_cancelling_stops_an_endless_stream(db, unchanged, endless):
    batches = itertools.chain(
        [BATCH] * 3, [lambda: db.cancel() or BATCH], itertools.repeat(endless)
    )
    producer = Producer(BATCH.schema, batches)
    with pytest.raises(drumlin.CancelledError):
        db.load("t", producer, partition_rows=2048)
    producer.check()


def test_a_generators_exception_is_shown(db, unchanged):
    def batches():
        yield from [BATCH] * 3
        raise LookupError("no such page")

    with pytest.raises(drumlin.DataError, match="LookupError: no such page"):
        db.load("t", reader(batches()), partition_rows=2048)


def test_a_generator_that_changes_its_schema_is_refused(db, unchanged):
    narrower = BATCH.cast(pa.schema({"n": pa.int32(), "s": pa.string()}))
    changes = {
        r'"n" \(int32\) where .* "n" \(int64\)': narrower,
        '"m" .* "n"': BATCH.rename_columns(["m", "s"]),
        'no column where .* "s"': BATCH.select(["n"]),
    }
    for message, changed in changes.items():
        with pytest.raises(drumlin.DataError, match=message):
            db.load("t", reader([BATCH, changed]))


def test_ctrl_c_within_a_generator_stays_an_interrupt(db, unchanged):
    def batches():
        yield BATCH
        signal.raise_signal(signal.SIGINT)
        yield from itertools.repeat(BATCH)

    with pytest.raises(KeyboardInterrupt):
        db.load("t", reader(batches()))


def test_a_sqlite_cursor_stays_on_its_thread(db):
    source = sqlite3.connect(":memory:")
    source.execute("CREATE TABLE t (n, s)")
    source.executemany("INSERT INTO t VALUES (:n, :s)", BATCH.to_pylist())
    cursor = source.execute("SELECT * FROM t")
    pages = iter(lambda: cursor.fetchmany(50), [])
    db.load(
        "u",
        reader(
            pa.record_batch(list(map(list, zip(*page, strict=True))), BATCH.schema)
            for page in pages
        ),
    )
    source.close()
    assert db.table("u").to_arrow().to_pylist() == BATCH.to_pylist()


def through_duckdb(db):
    return duckdb.connect().from_arrow(db.table("t"))


OWN_SOURCES = {
    "result": lambda db: db.sql("SELECT * FROM t"),
    "sorted": lambda db: db.sql("SELECT * FROM t ORDER BY s"),
    "table": lambda db: db.table("t"),
    "generator": lambda db: reader(batch for batch in db.sql("SELECT * FROM t").to_reader()),
    "queries": lambda db: reader(
        batch
        for session in [db.connect()]
        for k in range(3)
        for batch in session.sql("SELECT * FROM t WHERE n % 3 = ?", [k]).to_reader()
    ),
    "duckdb": through_duckdb,
}


@pytest.mark.parametrize("source", OWN_SOURCES)
def test_a_table_loads_its_own_rows(db, source):
    db.load("t", reader([BATCH] * 63), partition_rows=32_000)
    db.load("t", OWN_SOURCES[source](db))
    assert db.sql(TOTALS + "t").fetchall() == totals(128)


def test_more_such_loads_than_threads_do_not_wait_for_each_other(db):
    db.load("t", reader([BATCH] * 31), partition_rows=16_000)

    def copy(i):
        with db.connect() as session:
            session.load(f"u{i}", session.sql("SELECT * FROM t"))
            return session.sql(TOTALS + f"u{i}").fetchall()

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(copy, range(6))) == [totals(32)] * 6


def repeated(values, rows):
    return pa.DictionaryArray.from_arrays(np.arange(rows, dtype=np.int32) % len(values), values)


HUGE_COLUMNS = {
    "narrow": lambda: pa.array(np.ones(3_000_000, np.bool_)),
    "skewed": lambda: pa.array([""] * 100_000 + ["x" * 10_000] * 2000),
    "dictionary": lambda: repeated(["a" * 5000, "b" * 5000], 6000),
    "runs": lambda: pa.RunEndEncodedArray.from_arrays([10, 6000], ["", "b" * 5000]),
    "views": lambda: pa.concat_arrays([pa.array(["v" * 5000] * 6, pa.string_view())] * 1000),
    "lists": lambda: pa.ListArray.from_arrays(range(0, 6001, 3), repeated(["a" * 5000], 6000)),
}


@pytest.mark.parametrize("column", HUGE_COLUMNS)
@pytest.mark.filterwarnings("ignore::drumlin.Notice")
def test_one_batch_may_be_larger_than_the_memory_limit(column):
    array = HUGE_COLUMNS[column]()
    with drumlin.connect(None, memory_limit="16MiB") as db:
        db.load("t", pa.record_batch({"v": array}))
        assert db.sql("SELECT COUNT(v) FROM t").fetchall() == [(len(array),)]
