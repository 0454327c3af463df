"""Values keep every digit on their way in as parameters, and out as tuples and frames."""

import datetime as dt
import decimal
import enum
import math
import random
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from api_support import one

import drumlin

UTC = dt.timezone.utc
INDIA = dt.timezone(dt.timedelta(hours=5, minutes=30))
NANOSECONDS = 1_700_000_000_123_456_789


def every_type(rows=3000):
    """Each column's extremes, then random values and NULLs."""
    rng = random.Random(7)

    def column(kind, least, most, convert=lambda number: number):
        numbers = [least, most, *(rng.randint(least, most) for _ in range(rows - 2))]
        kept = [None if i > 1 and rng.random() < 0.2 else convert(n) for i, n in enumerate(numbers)]
        return pa.array(kept, kind)

    def decimals(digits, scale):
        most = 10**digits - 1
        return column(pa.decimal128(digits, scale), -most, most, lambda n: Decimal(f"{n}e-{scale}"))

    first, last = -62_135_596_800 * 10**6, 253_402_300_800 * 10**6 - 1
    return pa.table(
        {
            "flag": column(pa.bool_(), 0, 1, bool),
            **{
                f"int{bits}": column(f"int{bits}", -(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
                for bits in (8, 16, 32, 64)
            },
            "single": column(pa.float32(), -(10**6), 10**6, lambda n: n / 7),
            "double": column(pa.float64(), -(10**17), 10**17, lambda n: n / 7),
            "price": decimals(5, 2),
            "wide": decimals(38, 0),
            "share": decimals(37, 37),
            "text": column(pa.string(), 0, 20, lambda n: "é\0😀"[: n % 4] * n),
            "blob": column(pa.binary(), 0, 20, rng.randbytes),
            "day": column(pa.date32(), -719_162, 2_932_896),
            "clock": column(pa.time64("us"), 0, 86_400 * 10**6 - 1),
            "naive": column(pa.timestamp("us"), first, last),
            "aware": column(pa.timestamp("us", "UTC"), first, last),
        }
    )


def rows_of(table):
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def test_tuples_hold_what_pyarrow_reads_whatever_the_decimal_context(db):
    source = every_type()
    db.load("t", source, partition_rows=700)
    with decimal.localcontext(decimal.Context(prec=3)):
        rows = db.sql("SELECT * FROM t").fetchall()
    expected = rows_of(source)
    assert rows == expected
    assert [list(map(str, row)) for row in rows] == [list(map(str, row)) for row in expected]
    assert rows[0][-1].tzinfo is UTC


def test_what_was_fetched_binds_back_to_the_same_rows(db):
    source = every_type(200)
    db.load("t", source.slice(0, 0))
    marks = ", ".join("?" * source.num_columns)
    assert db.execute_many(f"INSERT INTO t VALUES ({marks})", iter(rows_of(source))) == 200
    assert db.table("t").to_arrow() == source


@pytest.mark.parametrize("taken", [0, 1, 13, 699, 700, 2999, 3000])
def test_frames_go_on_where_tuples_stopped(db, taken):
    source = every_type()
    db.load("t", source, partition_rows=700)

    def rest():
        result = db.sql("SELECT *, NULL AS nothing FROM t")
        assert len(result.fetchmany(taken)) == taken
        return result

    expected = source.append_column("nothing", pa.nulls(3000)).slice(taken)
    table = rest().to_arrow()
    table.validate(full=True)
    assert table == expected == pa.table(rest())
    assert rest().to_polars().equals(pl.DataFrame(expected))


@pytest.mark.filterwarnings("ignore:Series.values")  # From pyarrow, on the way back.
def test_pandas_keeps_every_value(db):
    source = every_type(300)
    db.load("t", source)
    frame = db.table("t").to_pandas()
    assert [str(frame[name].dtype) for name in ("flag", "int64", "double", "wide")] == [
        "boolean",
        "Int64",
        "float64",
        "object",
    ]
    assert pa.Table.from_pandas(frame, schema=source.schema).equals(source)
    exact = db.table("t").to_pandas(arrow_dtypes=True)
    assert [dtype.pyarrow_dtype for dtype in exact.dtypes] == source.schema.types


def test_pandas_turns_to_arrow_dtypes_where_its_own_would_lose_something(db):
    source = pa.table(
        {
            "x": [math.nan, None],
            "clock": pa.array([1, None], pa.time64("ns")),
            "day": pa.array([3_000_000, None], pa.date32()),
            "whole": [2**62 + 1, 0],
        }
    )
    db.load("t", source)
    frame = db.sql("SELECT *, whole FROM t").to_pandas()
    assert list(frame.columns) == ["x", "clock", "day", "whole", "whole"]
    assert pa.array(frame["x"]).is_null().to_pylist() == [False, True]
    assert pa.array(frame["clock"]) == source["clock"].chunk(0)
    assert pa.array(frame["day"]) == source["day"].chunk(0)
    assert frame.iloc[:, 4].dtype == "int64"
    assert db.sql("SELECT * FROM t WHERE FALSE").to_pandas().shape == (0, 4)


def test_nanoseconds_come_as_a_pandas_timestamp_or_an_error(db, monkeypatch):
    db.load("t", pa.table({"at": pa.array([-1000, -1, NANOSECONDS], pa.timestamp("ns", "UTC"))}))
    [(whole,), *finer] = db.sql("SELECT * FROM t").fetchall()
    assert (type(whole), whole) == (dt.datetime, dt.datetime(1969, 12, 31, 23, 59, 59, 999999, UTC))
    assert finer == [(pd.Timestamp(-1, tz="UTC"),), (pd.Timestamp(NANOSECONDS, tz="UTC"),)]
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(drumlin.DataError, match=r"23:59:59\.999999999.*install pandas"):
        db.sql("SELECT * FROM t").fetchall()


@pytest.mark.parametrize(
    ("kind", "ticks", "text"),
    [
        (pa.date32(), 2_932_897, "10000-01-01"),
        (pa.date32(), -719_163, "0000-12-31"),
        (pa.timestamp("us"), 253_402_300_800 * 10**6, "10000-01-01 00:00:00"),
        (pa.timestamp("us"), -62_135_596_800 * 10**6 - 1, "0000-12-31 23:59:59.999999"),
        (pa.time64("ns"), 1, "00:00:00.000000001"),
    ],
)
def test_a_value_beyond_python_is_an_error_that_loses_no_row(db, kind, ticks, text):
    source = pa.table({"odd": pa.array([0, ticks], kind)})
    db.load("t", source)
    result = db.sql("SELECT * FROM t")
    with pytest.raises(drumlin.DataError, match=f'"odd" holds {text}.*to_arrow'):
        result.fetchall()
    assert text in result._repr_html_()
    assert result.to_arrow() == source
    assert one(db, "SELECT COUNT(*) FROM t WHERE odd = ?", [source["odd"][1]]) == 1


class Level(enum.IntEnum):
    HIGH = 3


class Colour(str, enum.Enum):
    RED = "red"


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (None, None),
        (True, True),
        (-(2**63), -(2**63)),
        (2**63, Decimal(2**63)),
        (1 - 10**38, Decimal(1 - 10**38)),
        (-math.inf, -math.inf),
        ("'; --\0", "'; --\0"),
        (bytearray(b"\xff"), b"\xff"),
        (memoryview(b"abcd")[::2], b"ac"),
        (Decimal("-1.50"), Decimal("-1.50")),
        (Decimal("1.5E+3"), Decimal(1500)),
        (Level.HIGH, 3),
        (Colour.RED, "red"),
        (dt.datetime(2024, 1, 1, tzinfo=INDIA), dt.datetime(2023, 12, 31, 18, 30, tzinfo=UTC)),
        (np.bool_(True), True),
        (np.uint64(2**64 - 1), Decimal(2**64 - 1)),
        (np.float32(0.1), float(np.float32(0.1))),
        (np.float64(0.1), 0.1),
        (np.str_("a"), "a"),
        (np.datetime64("2024-02"), dt.date(2024, 2, 1)),
        (np.datetime64(3, "10m"), dt.datetime(1970, 1, 1, 0, 30)),
        (np.datetime64(NANOSECONDS, "ns"), pd.Timestamp(NANOSECONDS)),
        (np.datetime64("NaT", "ns"), None),
        (pd.NaT, None),
        (pd.NA, None),
        (pd.Timestamp(NANOSECONDS, tz=INDIA), pd.Timestamp(NANOSECONDS, tz="UTC")),
        (pd.Timestamp("9999-12-31"), dt.datetime(9999, 12, 31)),
        (pa.scalar(None, pa.int8()), None),
        (pa.scalar(Decimal("0.10")), Decimal("0.10")),
        (pa.scalar(-86_400_000, pa.date64()), dt.date(1969, 12, 31)),
        (pa.scalar(61, pa.time32("s")), dt.time(0, 1, 1)),
        (pa.scalar(1, pa.timestamp("s", "+01:00")), dt.datetime(1970, 1, 1, 0, 0, 1, tzinfo=UTC)),
        (pa.array(["a"]).dictionary_encode()[0], "a"),
    ],
    ids=repr,
)
def test_a_parameter_comes_back_as_its_value(db, given, expected):
    assert repr(one(db, "SELECT ?", [given])) == repr(expected)


@pytest.mark.parametrize(
    ("parameters", "error", "words"),
    [
        ("SEA", TypeError, r"not str; for one value, give \[value\]"),
        (b"S", TypeError, "not bytes"),
        (7, TypeError, "not int"),
        ({7}, TypeError, "not set"),
        ({1: 7}, TypeError, "name must be a str"),
        ([[1]], TypeError, "parameter 1: no SQL type holds a value of type list"),
        ({"a": dt.timedelta(1)}, TypeError, "parameter 'a'.*timedelta"),
        ([np.timedelta64(1, "ns")], TypeError, "timedelta64"),
        ([np.datetime64(1, "ps")], TypeError, r"datetime64\[ps\]"),
        ([pa.scalar([1])], TypeError, "pyarrow list"),
        ([10**38], drumlin.DataError, "38 digits"),
        ([Decimal("NaN")], drumlin.DataError, "cannot be NaN"),
        (["\ud800"], drumlin.DataError, "surrogate"),
        ([dt.time(1, tzinfo=UTC)], drumlin.DataError, "no time zone"),
        ([np.datetime64(2**40, "D")], drumlin.DataError, "out of range"),
        ([np.datetime64(2**60, "s")], drumlin.DataError, "out of range"),
    ],
    ids=ascii,
)
def test_a_bad_parameter_is_named(db, parameters, error, words):
    with pytest.raises(error, match=words) as caught:
        db.sql("SELECT ?", parameters)
    assert isinstance(caught.value, drumlin.Error)


def test_parameters_come_by_position_or_by_name(db):
    assert one(db, "SELECT ? - ?", np.array([5, 3])) == 2
    assert one(db, "SELECT :2 - :1", range(3, 6, 2)) == 2
    assert one(db, "SELECT :a - :b", {"b": 3, "a": 5}) == 2
    with pytest.raises(TypeError, match="parameter set 2: parameters must be a sequence"):
        db.execute_many("INSERT INTO t VALUES (?)", [["a"], "b"])
