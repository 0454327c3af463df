"""A bound value gives the rows, and does the work, of the same value written out."""

import datetime
import json
import random
from decimal import Decimal

import pytest

import drumlin

START = datetime.datetime(2024, 1, 1)
# Each column's value in row i, and how a literal of it is written.
COLUMNS = {
    "n BIGINT": (lambda i: i * 2**32 - 7, "{}"),
    "d DECIMAL(30,3)": (lambda i: Decimal(i * 1001).scaleb(-3), "{}"),
    "f DOUBLE": (lambda i: i / 3, "{!r}e0"),
    "s VARCHAR": (lambda i: f"k{i:05}", "'{}'"),
    "day DATE": (lambda i: START.date() + datetime.timedelta(i), "DATE '{}'"),
    "ts TIMESTAMP": (lambda i: START + datetime.timedelta(microseconds=i), "TIMESTAMP '{}'"),
}
CONDITIONS = ["{c} = {0}", "{0} < {c}", "{c} BETWEEN {0} AND {1}", "{c} NOT IN ({0}, {1})"]
ROWS = 5000


@pytest.fixture
def filled(db):
    db.sql(f"CREATE TABLE t ({', '.join(COLUMNS)}) PARTITION_ROWS = 2048")
    rows = ([value(i) for value, _ in COLUMNS.values()] for i in range(ROWS))
    assert db.execute_many("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?)", rows) == ROWS
    return db


def rows_and_work(result):
    return result.fetchall(), [
        (scan["partitions_scanned"], scan["bytes_scanned"], scan["predicates"])
        for scan in result.profile["scans"]
    ]


def test_a_value_prunes_and_filters_as_its_literal(filled):
    generator = random.Random(1)
    for column, (value, literal) in COLUMNS.items():
        name = column.split()[0]
        for condition in CONDITIONS:
            count = 2 if "{1}" in condition else 1
            values = [value(i) for i in sorted(generator.sample(range(ROWS), count))]
            sql = "SELECT n FROM t WHERE " + condition
            bound = sql.format("?", "?", c=name)
            rows, work = rows_and_work(filled.sql(bound, values))
            written = sql.format(*map(literal.format, values), c=name)
            assert rows
            assert (rows, work) == rows_and_work(filled.sql(written)), written
            plan = filled.plan(bound, values)
            assert (plan["partitions_scanned"], plan["bytes_scanned"]) == work[0][:2], written


def test_many_point_queries_are_each_reused_by_another_database(tmp_path):
    sql = "SELECT k * 2 FROM t WHERE k = ?"
    keys = range(600)
    with drumlin.connect(tmp_path / "db") as db:
        db.sql("CREATE TABLE t (k INT)")
        db.execute_many("INSERT INTO t VALUES (?)", [[k] for k in keys])
        for k in keys:
            db.sql(sql, [k]).fetchall()
        with drumlin.connect(tmp_path / "db") as other:
            for k in keys:
                result = other.sql(sql, [k])
                assert (result.fetchall(), result.profile["result_reused"]) == ([(2 * k,)], True)


def test_the_history_keeps_the_values_of_a_failed_statement(filled):
    with pytest.raises(drumlin.BindingError):
        filled.sql("SELECT * FROM t WHERE day = :day", {"day": "soon"}).fetchall()
    [(values,)] = filled.sql(
        "SELECT bind_values FROM information_schema.query_history WHERE execution_status = ?",
        ["FAIL"],
    )
    assert json.loads(values) == {"day": {"type": "VARCHAR", "value": "soon"}}
