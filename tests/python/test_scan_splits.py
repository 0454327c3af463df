"""A scan's splits, columns, filter and partial aggregates, against SQL's own answers."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import pyarrow as pa
import pytest
from scan_support import numbers, read_splits, union

import drumlin

FILTERS = [
    None,
    "k < 50",
    "id = {a}",
    "id BETWEEN {a} AND {b}",
    "id >= {a} AND k IN (3, 5, 100)",
    "id < {a} OR id > {b}",
    "v % 7 = 0 AND 1000 / (k + 1) > 20",
    "FALSE",
    "id < 0",
]
AGGREGATES = {
    "COUNT(*)": "SUM",
    "COUNT(v)": "SUM",
    "COUNT_IF(v > 500)": "SUM",
    "SUM(v)": "SUM",
    "SUM(v * k)": "SUM",
    "MIN(id)": "MIN",
    "max(DISTINCT v)": "MAX",
    "ANY_VALUE(v)": "MIN",
    "BOOLAND_AGG(v > 0)": "MIN",
    "BOOLOR_AGG(v = 0)": "MAX",
}


def uneven_table(db, seed):
    """Partitions of one row, of either side of a block, and of several morsels."""
    chance = random.Random(seed)
    sizes = chance.choices([1, 1023, 1024, 1025, 5000, 40_000, 70_001], k=chance.randint(1, 6))
    rows = numbers(sum(sizes))
    for i, size in enumerate(sizes):
        db.load("t", rows.slice(sum(sizes[:i]), size))
    return chance, rows.num_rows


def random_filter(chance, rows):
    a, b = sorted(chance.randrange(rows) for _ in range(2))
    text = chance.choice(FILTERS)
    return (text.format(a=a, b=b), f"WHERE {text.format(a=a, b=b)}") if text else (None, "")


@pytest.mark.parametrize("seed", range(8))
def test_the_splits_in_order_are_the_answer_of_sql(db, seed):
    chance, rows = uneven_table(db, seed)
    table = db.table("t")
    for _ in range(12):
        condition, where = random_filter(chance, rows)
        columns = chance.sample(["id", "k", "v"], chance.randint(1, 3))
        most = chance.choice([None, 1, 2, 3, 7, 40])
        result = db.sql(f"SELECT {', '.join(columns)} FROM t {where}")
        expected = result.to_arrow()
        scan = table.scan(columns, condition, splits=most)
        assert 1 <= scan.splits <= (most or 4 * db.threads)
        assert union(scan).equals(expected), (condition, most)
        assert scan.read().to_arrow().equals(expected)
        if not result.profile["result_reused"]:
            for count in ("partitions_total", "partitions_scanned", "bytes_scanned"):
                assert scan.profile[count] == result.profile[count], (count, condition, most)
        assert scan.plan["partitions_scanned"] == scan.profile["partitions_scanned"]


@pytest.mark.parametrize("device", ["cpu", "cuda-host"])
@pytest.mark.parametrize("seed", range(4))
def test_partial_aggregates_merge_to_the_answer_of_sql(seed, device):
    with drumlin.connect(device=device) as db:
        chance, rows = uneven_table(db, seed)
        table = db.table("t")
        for keys in ([], [], ["k"], ["k % 3 AS r", "v < 9 AS few"], ["id"]):
            condition, where = random_filter(chance, rows)
            calls = chance.sample(sorted(AGGREGATES), chance.randint(0 if keys else 1, 3))
            items = [f"{call} AS a{i}" for i, call in enumerate(calls)]
            most = chance.choice([None, 2, 5])
            scan = table.scan(filter=condition, group_by=keys, aggregates=items, splits=most)
            assert scan.merge_functions == [AGGREGATES[call] for call in calls]

            names = scan.schema.names[: len(keys)]
            merged = [f"{merge}(a{i})" for i, merge in enumerate(scan.merge_functions)]
            db.load("parts", union(scan), replace=True)
            tail = "GROUP BY ALL ORDER BY ALL"
            expected = db.sql(f"SELECT {', '.join(keys + items)} FROM t {where} {tail}").fetchall()
            assert db.sql(f"SELECT {', '.join(names + merged)} FROM parts {tail}").fetchall() == (
                expected
            ), (condition, keys, items)
            assert sorted(scan.read().fetchall()) == expected


@pytest.mark.parametrize(
    ("partition_rows", "splits"), [(200_000, 8), (70_000, 5), (3000, 4), (200_000, 150)]
)
def test_splits_are_of_about_equal_size(db, partition_rows, splits):
    db.load("t", numbers(200_000), partition_rows=partition_rows)
    sizes = [part.num_rows for part in read_splits(db.table("t").scan(splits=splits))]
    assert len(sizes) == splits
    assert all(abs(size - 200_000 / splits) <= 200_000 / splits / 4 + 1024 for size in sizes)


def test_only_surviving_partitions_count_towards_the_balance(db):
    db.load("t", numbers(100_000), partition_rows=5000)
    scan = db.table("t").scan(filter="id >= 80000", splits=4)
    assert [part.num_rows for part in read_splits(scan)] == [5000] * 4


def test_statistics_answer_the_partitions_that_pass_whole(db):
    db.load("t", numbers(100_000), partition_rows=10_000)
    scan = db.table("t").scan(filter="id >= 5", aggregates=["COUNT(*)", "SUM(id)"], splits=7)
    parts = union(scan)
    assert [sum(column.to_pylist()) for column in parts] == [99_995, sum(range(5, 100_000))]
    assert scan.splits == 7
    assert scan.profile["partitions_scanned"] == 10
    assert scan.profile["partitions_from_statistics"] == 9


def test_each_split_is_read_by_its_reader_alone_and_many_at_once():
    with drumlin.connect(threads=2) as db:
        db.load("t", numbers(600_000))
        reporters = set()
        scan = db.table("t").scan(
            splits=8, on_progress=lambda _: reporters.add(threading.get_ident())
        )
        together = threading.Barrier(8)

        def read(split):
            reader = scan.read_split(split).to_reader()
            first = reader.read_next_batch()
            together.wait(timeout=30)
            return threading.get_ident(), [first, *reader]

        with ThreadPoolExecutor(8) as pool:
            readers, parts = zip(*pool.map(read, range(8)), strict=True)
        assert pa.Table.from_batches(chain(*parts)).equals(numbers(600_000))
        assert reporters and reporters <= set(readers)


def test_a_limit_holds_for_each_split_and_stops_the_scan(db):
    db.load("t", numbers(100_000), partition_rows=1000)
    scan = db.table("t").scan(["id"], "id % 2 = 1", limit=3, splits=2)
    assert scan.read().fetchall() == [(1,), (3,), (5,)]
    assert scan.profile["partitions_scanned"] == 1
    assert scan.read_split(1).fetchall() == [(50_001,), (50_003,), (50_005,)]
    assert db.table("t").scan(limit=0).read().fetchall() == []


def test_no_columns_give_counted_rows_without_reading(db):
    db.load("t", numbers(50_000), partition_rows=10_000)
    scan = db.table("t").scan([], splits=3)
    assert [part.num_columns for part in read_splits(scan)] == [0] * 3
    assert sum(part.num_rows for part in read_splits(scan)) == 50_000
    assert scan.profile["bytes_scanned"] == 0
    assert db.table("t").scan([], "id % 10 = 3").read().to_arrow().num_rows == 5000


def test_an_empty_table_has_one_split(db):
    db.sql("CREATE TABLE t (a INT)")
    scan = db.table("t").scan(splits=4)
    assert (scan.splits, scan.read_split(0).fetchall()) == (1, [])
    assert db.table("t").scan(aggregates=["COUNT(*)", "MIN(a)"]).read_split(0).fetchall() == [
        (0, None)
    ]
    with pytest.raises(drumlin.UsageError, match="no split 1"):
        scan.read_split(1)


def test_column_names_are_plain_whatever_they_hold(db):
    names = ['say "hi"', "a.b", "select", "*", "x, y", "1", "größe", "null", "a -- b", "?"]
    db.load("odd name", pa.table({name: [i] for i, name in enumerate(names)}))
    table = db.table("odd name")
    result = table.scan([*reversed(names), "SELECT"]).read()
    assert [column.name for column in result.columns] == [*reversed(names), "select"]
    rows = result.fetchall()
    assert rows == [(*reversed(range(len(names))), 2)]
    history = "SELECT query_text FROM INFORMATION_SCHEMA.QUERY_HISTORY WHERE query_id = ?"
    [(text,)] = db.sql(history, [result.statement_id]).fetchall()
    assert db.sql(text).fetchall() == rows
    with pytest.raises(drumlin.BindingError, match='no column "selct"; did you mean "select"'):
        table.scan(["selct"])


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"filter": "id = 1 UNION ALL SELECT * FROM t"}, drumlin.SqlSyntaxError, "UNION"),
        ({"filter": "id = 1) OR (TRUE"}, drumlin.SqlSyntaxError, r"\)"),
        ({"filter": "TRUE ORDER BY id"}, drumlin.SqlSyntaxError, "ORDER"),
        ({"filter": "TRUE; DROP TABLE t"}, drumlin.SqlSyntaxError, ";"),
        ({"filter": "id IN (SELECT 1)"}, drumlin.UnsupportedError, "subquery"),
        ({"filter": "1 + (SELECT MAX(id) FROM t) > 0"}, drumlin.UnsupportedError, "subquery"),
        ({"filter": "SUM(id) > 0"}, drumlin.BindingError, "not allowed"),
        ({"filter": "id = ?"}, drumlin.UsageError, "value"),
        ({"parameters": [1]}, drumlin.UsageError, "no filter"),
        ({"group_by": ["k, v"]}, drumlin.SqlSyntaxError, 'in "k, v"'),
        ({"group_by": ["RANK() OVER (ORDER BY k)"]}, drumlin.UnsupportedError, "window"),
        ({"aggregates": ["COUNT(*) FROM t"]}, drumlin.SqlSyntaxError, "FROM"),
        ({"aggregates": ["MIN(k)", "SUM(vv)"]}, drumlin.BindingError, r'in "SUM\(vv\)"'),
        ({"aggregates": ["AVG(v)"]}, drumlin.UnsupportedError, "SUM and COUNT"),
        ({"aggregates": ["COUNT(DISTINCT v)"]}, drumlin.UnsupportedError, "group_by"),
        ({"aggregates": ["STDDEV(v)"]}, drumlin.UnsupportedError, r"SUM\(x \* x\)"),
        ({"aggregates": ["SUM(v) / 2"]}, drumlin.BindingError, "after merging"),
        ({"aggregates": ["SUM(v)"], "limit": 1}, drumlin.UsageError, "no limit"),
        ({"aggregates": ["SUM(v)"], "columns": ["k"]}, drumlin.UsageError, "columns unset"),
    ],
)
def test_a_text_is_one_expression_of_its_kind(db, settings, error, message):
    db.load("t", numbers(10))
    with pytest.raises(error, match=message):
        db.table("t").scan(**settings)
