"""Progress and cancellation of queries and scans, and results that are open side by side."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from scan_support import numbers, read_splits

import drumlin

ROWS = numbers(500_000)
GROUPS = "SELECT k, SUM(v * id) FROM t GROUP BY k"


@pytest.fixture
def db(db):
    db.load("t", ROWS, partition_rows=50_000)
    db.sql("ALTER SESSION SET USE_CACHED_RESULT = FALSE")
    return db


def assert_rises_to_one(reports):
    fractions = [report.fraction for report in reports]
    assert fractions == sorted(fractions)
    assert 0 < fractions[0] < 1
    assert fractions.count(1) == 1
    assert [report.rows for report in reports] == sorted(report.rows for report in reports)


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        (GROUPS, 500_000),
        ("SELECT id FROM t WHERE id >= 300000", 200_000),
        ("SELECT COUNT(*) FROM t WHERE id > 5", 50_000),
        ("SELECT COUNT(*) FROM t a JOIN t b ON a.id = b.id WHERE b.id + 0 * b.k < 9", None),
    ],
)
def test_a_query_reports_the_rows_that_it_has_scanned(db, query, rows):
    reports = []
    db.on_progress = reports.append
    db.sql(query).to_arrow()
    assert_rises_to_one(reports)
    assert rows is None or reports[-1].rows == rows


def test_a_scan_reports_over_all_splits_and_counts_each_once(db):
    reports = []
    scan = db.table("t").scan(filter="id >= 100000", splits=4, on_progress=reports.append)
    for _ in range(3):
        scan.read_split(2).to_arrow()
    assert reports[-1] == (100_000, 0.25)
    read_splits(scan)
    assert_rises_to_one(reports)
    assert reports[-1].rows == 400_000


def test_a_callback_that_raises_fails_only_its_statement(db):
    def refuse(_):
        raise KeyError("enough")

    db.on_progress = refuse
    with pytest.raises(KeyError, match="enough"):
        db.sql(GROUPS).fetchall()
    with pytest.raises(KeyError, match="enough"):
        db.table("t").scan(on_progress=refuse).read_split(0).fetchall()
    db.on_progress = None
    assert len(db.sql(GROUPS).fetchall()) == 101


def test_cancelling_stops_an_aggregation_half_way(db):
    result = db.sql(GROUPS)
    db.on_progress = lambda _: result.cancel()
    with pytest.raises(drumlin.CancelledError):
        result.fetchall()
    assert result.profile["partitions_scanned"] < 10

    scan = db.table("t").scan(
        group_by=["k"], aggregates=["SUM(v)"], splits=2, on_progress=lambda _: scan.cancel()
    )
    waiting = scan.read_split(1)
    for result in (scan.read_split(0), waiting):
        with pytest.raises(drumlin.CancelledError):
            result.fetchall()
    with pytest.raises(drumlin.CancelledError):
        scan.read().fetchall()
    assert scan.profile["partitions_scanned"] == 1


def test_a_result_is_cancelled_alone(db):
    scan = db.table("t").scan()
    for make in (lambda: db.sql("SELECT * FROM t"), scan.read):
        cancelled, spared = make(), make()
        cancelled.cancel()
        assert spared.to_arrow().equals(ROWS)
        with pytest.raises(drumlin.CancelledError):
            cancelled.to_arrow()


def test_a_later_statement_neither_undoes_nor_inherits_a_cancel(db):
    earlier = db.sql("SELECT * FROM t")
    db.cancel()
    assert db.sql("SELECT * FROM t").to_arrow().equals(ROWS)
    with pytest.raises(drumlin.CancelledError):
        earlier.to_arrow()


def test_open_results_keep_their_rows_across_commits(db):
    db.sql("BEGIN")
    committed = db.sql("SELECT * FROM t").to_reader()
    first = committed.read_next_batch()
    db.sql("DELETE FROM t WHERE id >= 10")
    pending = db.sql("SELECT * FROM t")
    db.sql("COMMIT")
    db.sql("DROP TABLE t")
    assert pending.to_arrow().equals(ROWS.slice(0, 10))
    assert pa.Table.from_batches([first, *committed]).equals(ROWS)


def test_streams_are_read_and_released_on_other_threads_while_the_connection_works(db):
    db.sql("CREATE WAREHOUSE side")
    reports = []
    began = threading.Semaphore(0)

    def read(readers, whole):
        reader = readers.pop()
        began.release()
        return reader.read_all().equals(ROWS) if whole else reader.read_next_batch().num_rows > 0

    with ThreadPoolExecutor(3) as pool:
        reads = []
        for i in range(12):
            reads.append(pool.submit(read, [db.sql("SELECT * FROM t").to_reader()], i % 2))
            assert began.acquire(timeout=30)
            db.on_progress = reports.append if i % 3 else None
            db.sql("USE WAREHOUSE side")
            assert db.sql("SELECT k FROM t WHERE id = ?", [i]).fetchall() == [(i * 7919 % 101,)]
        db.close()
        assert all(each.result() for each in reads)
