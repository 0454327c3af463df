"""drumlin.dbapi against PEP 249, and as pandas and Polars use it."""

import datetime as dt
import pickle
import time
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import drumlin
from drumlin import dbapi

ROWS = [(1, "a"), (2, None), (3, "é")]
ALL = "SELECT * FROM t ORDER BY id"


@pytest.fixture
def con(db):
    db.sql("CREATE TABLE t (id INTEGER NOT NULL, name VARCHAR)")
    db.execute_many("INSERT INTO t VALUES (?, ?)", ROWS)
    connection = dbapi.connect(db)
    yield connection
    connection.close()


@pytest.fixture
def committed(db):
    return lambda: db.sql(ALL).fetchall()


@pytest.fixture
def many(db):
    """A table of more rows than a query computes ahead of its reader."""
    db.load("many", pa.table({"n": pa.arange(0, 1_000_000)}), partition_rows=250_000)


def test_the_module_has_the_peps_globals_and_classes(con):
    assert (dbapi.apilevel, dbapi.threadsafety, dbapi.paramstyle) == ("2.0", 1, "qmark")
    bases = {"Error": drumlin.Error, "InterfaceError": dbapi.Error, "DatabaseError": dbapi.Error}
    for name in ("Data", "Operational", "Integrity", "Internal", "Programming", "NotSupported"):
        bases[f"{name}Error"] = dbapi.DatabaseError
    for name, base in {**bases, "Warning": Warning}.items():
        assert getattr(dbapi, name).__bases__ == (base,)
        assert getattr(con, name) is getattr(dbapi, name)


def test_constructed_values_come_back(con):
    ticks = time.mktime((2002, 12, 25, 13, 45, 30, 0, 0, -1))
    moment = dbapi.Timestamp(2002, 12, 25, 13, 45, 30)
    given = [
        dbapi.DateFromTicks(ticks),
        dbapi.TimeFromTicks(ticks),
        dbapi.TimestampFromTicks(ticks),
    ]
    row = con.execute("SELECT ?, ?, ?, ?", [*given, dbapi.Binary(bytearray(b"\0\xff"))]).fetchone()
    assert row == (dbapi.Date(2002, 12, 25), dbapi.Time(13, 45, 30), moment, b"\0\xff")


@pytest.mark.parametrize(
    ("kind", "group", "size", "precision", "scale"),
    [
        ("BOOLEAN", dbapi.NUMBER, None, None, None),
        ("TINYINT", dbapi.NUMBER, 1, 3, 0),
        ("SMALLINT", dbapi.NUMBER, 2, 5, 0),
        ("INTEGER", dbapi.NUMBER, 4, 10, 0),
        ("BIGINT", dbapi.NUMBER, 8, 19, 0),
        ("DECIMAL(15,2)", dbapi.NUMBER, None, 15, 2),
        ("FLOAT", dbapi.NUMBER, 4, None, None),
        ("DOUBLE", dbapi.NUMBER, 8, None, None),
        ("DATE", dbapi.DATETIME, None, None, None),
        ("TIME", dbapi.DATETIME, None, None, 6),
        ("TIMESTAMP", dbapi.DATETIME, None, None, 6),
        ("TIMESTAMP_TZ(9)", dbapi.DATETIME, None, None, 9),
        ("VARCHAR", dbapi.STRING, None, None, None),
        ("BINARY", dbapi.BINARY, None, None, None),
    ],
)
def test_description(kind, group, size, precision, scale):
    with dbapi.connect() as con:
        (column,) = con.execute(f"SELECT NULL::{kind} AS v WHERE FALSE").description
    assert column == ("v", kind, None, size, precision, scale, None)
    groups = [dbapi.STRING, dbapi.BINARY, dbapi.NUMBER, dbapi.DATETIME, dbapi.ROWID]
    assert [other for other in groups if column.type_code == other] == [group]
    assert sum(other != column.type_code for other in groups) == 4


def test_fetches_share_one_position(con):
    cursor = con.execute(f"{ALL} LIMIT :most", {"most": 9})
    assert (cursor.rowcount, cursor.rownumber, cursor.connection) == (-1, 0, con)
    assert cursor.fetchmany(0) == []
    assert cursor.fetchmany() == ROWS[:1]
    assert (next(cursor), cursor.rowcount, cursor.rownumber) == (ROWS[1], -1, 2)
    cursor.arraysize = 5
    assert (cursor.fetchmany(), cursor.rowcount) == (ROWS[2:], 3)
    assert (cursor.fetchone(), cursor.fetchmany(), cursor.fetchall()) == (None, [], [])
    assert list(cursor.execute(ALL)) == ROWS


def test_only_a_query_has_rows(con):
    cursor = con.cursor()
    steps = [(None, -1), ("CREATE TABLE u (a INT)", -1), ("DELETE FROM t WHERE id > 1", 2)]
    for statement, rowcount in steps:
        if statement:
            cursor.execute(ALL).execute(statement)
        assert (cursor.description, cursor.rowcount, cursor.rownumber) == (None, rowcount, None)
        for fetch in (cursor.fetchone, cursor.fetchmany, cursor.fetchall, cursor.fetch_arrow_table):
            with pytest.raises(dbapi.ProgrammingError, match="no rows to fetch"):
                fetch()
    assert len(cursor.execute("SHOW TABLES").fetchall()) == 2


def test_a_failed_statement_leaves_no_earlier_rows_to_fetch(con):
    cursor = con.execute(ALL)
    with pytest.raises(dbapi.ProgrammingError):
        cursor.execute("SELECT nothing")
    with pytest.raises(dbapi.ProgrammingError, match="no rows to fetch"):
        cursor.fetchall()


def test_executemany_is_all_or_nothing(con):
    cursor = con.executemany("INSERT INTO t VALUES (?, ?)", ((n, "x") for n in range(4, 9)))
    assert (cursor.rowcount, cursor.description) == (5, None)
    with pytest.raises(dbapi.IntegrityError):
        cursor.executemany(
            "UPDATE t SET id = :new WHERE id = :old",
            [{"old": 1, "new": 0}, {"old": 2, "new": None}],
        )
    assert cursor.executemany("DELETE FROM t WHERE id = ?", []).rowcount == 0
    assert [row[0] for row in cursor.execute(ALL)] == list(range(1, 9))


@pytest.mark.parametrize(
    "change",
    [
        "insert into t values (4, 'd')",
        "-- why\n /* how\n ** / */ // more\n\ufeff\xa0UPDATE t SET id = id + 1",
        "/**/DELETE/**/FROM t",
        "MERGE INTO t USING (SELECT 1 AS k) s ON id = k WHEN MATCHED THEN DELETE",
        "TRUNCATE t",
        "INSERT OVERWRITE INTO t VALUES (4, 'd')",
    ],
)
def test_a_change_waits_for_its_commit(con, committed, change):
    changed = con.execute(change).execute(ALL).fetchall()
    assert changed != ROWS == committed()
    con.rollback()
    assert con.execute(ALL).fetchall() == ROWS
    con.execute(change)
    con.commit()
    assert committed() == changed


@pytest.mark.filterwarnings("error")
def test_a_query_opens_no_transaction(con, db):
    db.sql("CREATE STREAM news ON TABLE t")
    assert con.execute("/* no */ SELECT id FROM news -- */ INSERT").fetchall() == []
    assert not con.in_transaction
    db.sql("INSERT INTO t VALUES (4, 'd')")
    assert con.execute("SELECT id FROM news").fetchall() == [(4,)]
    con.commit()
    con.rollback()


def test_ddl_commits_and_the_next_change_begins_anew(con, committed):
    con.execute("DELETE FROM t WHERE id = 3")
    con.execute("CREATE TABLE u (a INT)")
    con.execute("DELETE FROM t")
    con.rollback()
    assert committed() == ROWS[:2]


def test_autocommit(con, committed):
    con.execute("DELETE FROM t WHERE id = 3")
    con.autocommit = True
    assert committed() == ROWS[:2]
    con.execute("DELETE FROM t WHERE id = 2")
    assert committed() == ROWS[:1]
    con.begin()
    con.session.load("t", pa.table({"id": [9], "name": ["i"]}))
    con.rollback()
    con.autocommit = False
    con.execute("DELETE FROM t")
    con.close()
    assert committed() == ROWS[:1]


def test_with_commits_or_rolls_back_and_closes(con, db, committed):
    with pytest.raises(ZeroDivisionError), dbapi.connect(db) as failing:
        failing.execute("DELETE FROM t")
        raise ZeroDivisionError
    with con, con.cursor() as cursor:
        cursor.execute("DELETE FROM t WHERE id = 3")
    assert (failing.closed, con.closed, cursor.closed, db.closed) == (True, True, True, False)
    assert committed() == ROWS[:2]


@pytest.mark.parametrize("end", ["commit", "rollback"])
def test_open_cursors_outlive_the_transaction_that_they_read(con, many, end):
    con.execute("UPDATE many SET n = n + 1")
    first, second = (con.execute(f"SELECT n * {k} FROM many") for k in (1, 2))
    assert (first.fetchone(), second.fetchone(), first.fetchone()) == ((1,), (2,), (2,))
    getattr(con, end)()
    assert first.fetch_arrow_table().column(0).combine_chunks() == pa.arange(3, 1_000_001)
    assert second.fetch_polars().to_series().max() == 2_000_000


def test_closed_objects_are_errors(con):
    closed, orphan = con.execute(ALL), con.execute(ALL)
    closed.close()
    closed.close()
    with pytest.raises(dbapi.InterfaceError, match="cursor is closed"):
        closed.fetchone()
    with pytest.raises(dbapi.InterfaceError, match="cursor is closed"):
        closed.execute(ALL)
    con.close()
    for call in (
        con.cursor,
        con.commit,
        con.rollback,
        con.begin,
        con.cancel,
        con.__enter__,
        orphan.fetchall,
        orphan.fetch_record_batch,
        orphan.__enter__,
    ):
        with pytest.raises(dbapi.InterfaceError, match="connection is closed"):
            call()


@pytest.mark.parametrize(
    ("statement", "parameters", "cls", "kind"),
    [
        ("SELEC 1", None, dbapi.ProgrammingError, "syntax"),
        ("SELECT nme FROM t", None, dbapi.ProgrammingError, "binding"),
        ("SELECT ?", [], dbapi.ProgrammingError, "usage"),
        ("SELECT ?", [object()], dbapi.ProgrammingError, "usage"),
        (None, None, dbapi.ProgrammingError, "usage"),
        ("INSERT INTO t VALUES (?, 'x')", [2**40], dbapi.DataError, "data"),
        ("INSERT INTO t VALUES (?, 'x')", [None], dbapi.IntegrityError, "data"),
        ("UPDATE t SET id = NULL", None, dbapi.IntegrityError, "data"),
        ("ALTER TABLE t ALTER COLUMN name SET NOT NULL", None, dbapi.IntegrityError, "data"),
        ("GRANT ALL ON t TO someone", None, dbapi.NotSupportedError, "unsupported"),
    ],
)
def test_errors_have_the_peps_class_and_the_engines_details(
    con, db, statement, parameters, cls, kind
):
    with pytest.raises(drumlin.Error) as plain:
        db.sql(statement, parameters)
    with pytest.raises(drumlin.Error) as raised:
        con.execute(statement, parameters)
    for error in (raised.value, pickle.loads(pickle.dumps(raised.value))):
        assert (type(error), error.kind, str(error)) == (cls, kind, str(plain.value))


def test_a_conflict_is_operational(con, db):
    con.execute("DELETE FROM t")
    with dbapi.connect(db) as other:
        other.execute("ALTER SESSION SET LOCK_TIMEOUT = 0")
        with pytest.raises(dbapi.OperationalError) as raised:
            other.execute("DELETE FROM t")
    assert raised.value.kind == "conflict"


def test_a_database_in_memory_leaves_no_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with dbapi.connect(":memory:") as con:
        con.execute("CREATE TABLE t (a INT)")
    assert list(tmp_path.iterdir()) == []


def test_connect_raises_the_peps_errors(db, tmp_path):
    with pytest.raises(dbapi.ProgrammingError, match="too low"):
        dbapi.connect(tmp_path / "new", memory_limit=10)
    with pytest.raises(dbapi.ProgrammingError, match="threads="):
        dbapi.connect(db, threads=1)


FETCHES = {
    "all": lambda cursor: cursor.fetchall(),
    "many": lambda cursor: cursor.fetchmany(10**6),
    "iteration": list,
    "table": lambda cursor: cursor.fetch_arrow_table(),
    "reader": lambda cursor: list(cursor.fetch_record_batch()),
    "polars": lambda cursor: cursor.fetch_polars(),
    "pandas": lambda cursor: cursor.fetch_df(),
}


@pytest.mark.parametrize("fetch", FETCHES)
def test_an_error_in_mid_fetch_has_the_peps_class(con, many, fetch):
    cursor = con.execute("SELECT 1 / (200000 - n) FROM many")
    assert cursor.fetchone() == (1 / 200_000,)
    with pytest.raises(dbapi.DataError, match="division by zero"):
        FETCHES[fetch](cursor)


def test_cancelling_is_operational(con, many):
    cursor = con.execute("SELECT * FROM many")
    con.cancel()
    with pytest.raises(dbapi.OperationalError, match="cancelled"):
        cursor.fetchall()


def test_arrow_fetches_give_the_rows_that_are_left(con):
    left = [{"id": 2, "name": None}, {"id": 3, "name": "é"}]
    fetches = [
        lambda cursor: cursor.fetch_arrow_table(),
        lambda cursor: cursor.fetch_record_batch().read_all(),
        lambda cursor: cursor.fetch_polars(),
        lambda cursor: cursor.fetch_df(),
        lambda cursor: cursor,
    ]
    for fetch in fetches:
        cursor = con.execute(ALL)
        cursor.fetchone()
        assert pa.table(fetch(cursor)).to_pylist() == left
        assert cursor.rowcount == (-1 if fetch is fetches[-1] else 3)


@pytest.mark.filterwarnings("ignore:pandas only supports")
def test_pandas_reads_through_it(con):
    frame = pd.read_sql("SELECT id, id * 1.5 AS x FROM t WHERE id > ? ORDER BY id", con, params=[1])
    assert frame.to_dict("list") == {"id": [2, 3], "x": [3.0, 4.5]}
    assert [len(chunk) for chunk in pd.read_sql(ALL, con, chunksize=2)] == [2, 1]


def test_polars_reads_through_it_with_the_right_types(con):
    values = {
        "TINYINT": (1, pl.Int8),
        "SMALLINT": (1, pl.Int16),
        "INTEGER": (1, pl.Int32),
        "BIGINT": (1, pl.Int64),
        "DECIMAL(15,2)": (Decimal("1.50"), pl.Decimal(15, 2)),
        "FLOAT": (0.5, pl.Float32),
        "DOUBLE": (0.1, pl.Float64),
        "BOOLEAN": (True, pl.Boolean),
        "DATE": (dt.date(2024, 2, 29), pl.Date),
        "TIME": (dt.time(1, 2), pl.Time),
        "TIMESTAMP": (dt.datetime(2024, 2, 29, 1), pl.Datetime("us")),
        "TIMESTAMP_TZ": (dt.datetime(2024, 1, 1, tzinfo=dt.timezone.utc), pl.Datetime("us", "UTC")),
        "VARCHAR": ("é", pl.String),
        "BINARY": (b"\0", pl.Binary),
    }
    query = "SELECT " + ", ".join(f'?::{kind} AS "{kind}"' for kind in values)
    row, dtypes = zip(*values.values(), strict=True)
    frame = pl.read_database(query, con, execute_options={"parameters": row})
    assert (frame.rows(), tuple(frame.dtypes)) == ([row], dtypes)
    assert [len(part) for part in pl.read_database(ALL, con, iter_batches=True, batch_size=2)] == [
        2,
        1,
    ]
