"""Rows on their way to Arrow: their values, their validity and the size of their batches."""

import pyarrow.compute as pc
import pytest
from scan_support import every_type, numbers, union

import drumlin

ROWS = 9000
ENCODINGS = ["AUTO", "PLAIN", "DICTIONARY", "RUN_LENGTH", "SYMBOL_TABLE"]


@pytest.fixture(scope="module")
def source():
    return every_type(ROWS, seed=1)


def assert_same(exported, expected):
    exported.validate(full=True)
    assert exported.schema == expected.schema
    assert [name for name in expected.column_names if exported[name] != expected[name]] == []


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_type_comes_back_at_every_density(db, source, encoding):
    db.sql(f"ALTER SESSION SET FORCE_ENCODING = '{encoding}'")
    db.load("t", source, partition_rows=4000)
    table = db.table("t")
    for step in (1, 2, 7, 100, 5000):
        expected = source.take(list(range(0, ROWS, step)))
        assert_same(table.scan(filter="id % ? = 0", parameters=[step]).to_arrow(), expected)
        assert_same(union(table.scan(filter=f"id % {step} = 0", splits=4)), expected)
    for limit in (1, 63, 1025, 4001):
        assert_same(table.scan(limit=limit).to_arrow(), source.slice(0, limit))


def test_sorted_joined_and_reused_rows_come_back_too(db, source):
    db.load("t", source, partition_rows=4000)
    backwards = source.take(list(reversed(range(ROWS))))
    assert_same(db.sql("SELECT * FROM t ORDER BY id DESC").to_arrow(), backwards)
    joined = "SELECT b.* FROM t a JOIN t b ON a.id = b.id ORDER BY b.id DESC"
    assert_same(db.sql(joined).to_arrow(), backwards)
    for is_reused in (False, True):
        result = db.sql("SELECT * FROM t WHERE id % 50 = 0")
        assert_same(result.to_arrow(), source.take(list(range(0, ROWS, 50))))
        assert result.profile["result_reused"] == is_reused


def test_computed_columns_and_bare_nulls(db):
    db.load("t", numbers(3000))
    rows = db.sql("SELECT NULL, 'same', 'n' || id, NULLIF(id % 3, 0) = 1 FROM t").to_arrow()
    rows.validate(full=True)
    assert [column.to_pylist() for column in rows] == [
        [None] * 3000,
        ["same"] * 3000,
        [f"n{i}" for i in range(3000)],
        [None, True, False] * 1000,
    ]


def test_a_selective_filter_gives_few_batches(db):
    rows = numbers(1_000_000)
    db.load("t", rows, partition_rows=20_000)
    batches = list(db.table("t").scan(["id", "v"], "k = 3").read().batches())
    assert len(batches) == 1
    assert batches[0].to_pydict() == rows.filter(pc.field("k") == 3).drop("k").to_pydict()


def test_a_stream_reads_little_ahead_of_its_reader_and_spills_nothing():
    rows = numbers(3_000_000)
    with drumlin.connect(threads=2, memory_limit="64MB") as db:
        db.load("t", rows, partition_rows=50_000)
        scan = db.table("t").scan()
        taken = 0
        for batch in scan.read().batches():
            assert batch.equals(rows.slice(taken, batch.num_rows).to_batches()[0])
            taken += batch.num_rows
            assert scan.profile["partitions_scanned"] * 50_000 < taken + 1_000_000
        assert taken == rows.num_rows
        assert scan.profile["bytes_spilled_to_local_storage"] == 0
