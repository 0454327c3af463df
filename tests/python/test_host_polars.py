"""A table as a Polars LazyFrame: what is pushed down, and what Polars keeps."""

import functools
import math
import operator
from datetime import date, datetime, time, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from host_support import (
    ODD_NAMES,
    SALES_PARTITIONS,
    SALES_ROWS,
    TWICE_ROUNDED,
    edge_rows,
    load_sales,
    odd_rows,
    sales_rows,
)
from polars import col
from polars.testing import assert_frame_equal

import drumlin

NATIVE = pl.DataFrame(sales_rows()).lazy()
TOKYO = ZoneInfo("Asia/Tokyo")


@pytest.fixture(scope="module")
def sales():
    with drumlin.connect() as db:
        yield load_sales(db)


def same_frame(table, query):
    for engine in ("streaming", "in-memory"):
        found = query(table.lazy()).collect(engine=engine)
        assert_frame_equal(found, query(NATIVE).collect(engine=engine), check_exact=True)
    return found


@pytest.mark.parametrize(
    ("predicate", "partitions"),
    [
        (col("id") == 250, 1),
        (pl.lit(100) > col("id"), 1),
        (col("id").is_between(100, 300, closed="left"), 2),
        (~col("id").is_between(100, 899), 2),
        (col("id").is_in([1, 5, None, 777]), 2),
        (col("id").is_in(pl.Series([1, 777]).implode()), 2),
        ((col("id") == 5) | (col("small") == 99), 2),
        (pl.any_horizontal(col("id") == 5, col("late")), 2),
        ((col("id") < 200) & (col("id") % 7 == 0), 2),
        (~((col("id") >= 200) | (col("id") % 7 == 0)), 2),
        ((col("small") > 1000) | (col("id") == 1), 1),
        (col("small") > 89.5, 1),
        (col("id").cast(pl.Int16, strict=False) < 50, 1),
        (col("id") <= col("small"), 1),
        (col("late"), 1),
        (col("late").not_().fill_null(False), 9),
        (pl.when(col("late")).then(col("id") % 2 == 0).otherwise(col("id") == 1), 2),
        (col("price") > Decimal("8.995"), 1),
        (col("price").is_between(0.05, 0.07), 1),
        (col("price") < 1, 1),
        (col("weight") > 89.95, 2),
        (col("weight") <= -0.0, 1),
        (col("weight") == math.nan, 1),
        (col("weight").is_nan(), 1),
        (~col("weight").is_finite(), 1),
        (col("weight").is_between(90.0, math.inf), 2),
        (col("ratio") < 0.1, 1),
        (col("ratio") < pl.lit(0.1, pl.Float64), 1),
        (col("day") == date(2024, 5, 3), 1),
        (col("day") < datetime(2024, 5, 3, 10), 1),
        (col("day").dt.year() == 2027, 1),
        (col("day").is_in([date(2024, 5, 3)]), 1),
        (col("clock") >= time(15), 1),
        (col("sold").dt.date() == date(2024, 5, 3), 1),
        (col("sold").dt.year() == 2027, 1),
        (col("sold_ns") < datetime(2024, 5, 3), 1),
        (col("zoned") < datetime(2024, 8, 9, 12, tzinfo=timezone.utc), 1),
        (col("zoned").dt.convert_time_zone(TOKYO.key) < datetime(2024, 8, 9, 21, tzinfo=TOKYO), 1),
        (col("code").is_null(), 1),
        (col("code").eq_missing("c007"), 1),
        (col("code").is_in(["c777", None], nulls_equal=True), 2),
        (col("code").str.starts_with("c1"), 1),
        (col("code").str.contains("^c1"), 1),
        (col("tag") == b"\xff\x00\x07", 1),
        (col("tag").bin.starts_with(b"\xff\x00"), 3),
    ],
    ids=lambda value: str(value)[:60],
)
def test_a_filter_prunes(sales, predicate, partitions):
    assert len(same_frame(sales, lambda frame: frame.filter(predicate).select("id")))
    assert sales.last_profile["partitions_scanned"] == partitions


@pytest.mark.parametrize(
    "predicate",
    [
        col("code").str.ends_with("007"),
        col("code").str.contains("007"),
        col("code").str.contains("007", literal=True),
    ],
    ids=str,
)
def test_a_search_that_cannot_prune_spares_the_other_columns(sales, predicate):
    sales.lazy().select("note").collect()
    whole = sales.last_profile["bytes_scanned"]
    assert len(same_frame(sales, lambda frame: frame.filter(predicate).select("note"))) == 1
    assert sales.last_profile["bytes_scanned"] < whole / 2


@pytest.mark.parametrize(
    "predicate",
    [
        col("id") % 7 == 0,
        (col("id") < 5) | (col("id") % 500 == 0),
        ~((col("id") > 5) & (col("id") % 2 == 0)),
        col("id") > col("id").mean(),
        col("code").str.contains(r"(?i)C\d+7$"),
        col("tag").bin.ends_with(b"\x00\x07"),
        col("code").str.to_uppercase() == "C007",
        col("zoned").dt.convert_time_zone("Pacific/Auckland").dt.date() == date(2024, 5, 2),
        col("price").cast(pl.Int32) == 1,
        functools.reduce(operator.or_, [col("id") == key for key in range(0, 200, 2)]),
    ],
    ids=lambda value: str(value)[:60],
)
def test_other_filters_are_applied_all_the_same(sales, predicate):
    assert len(same_frame(sales, lambda frame: frame.filter(predicate).select("id")))


def test_a_filter_that_polars_refuses_is_an_error_even_if_no_row_is_left(sales):
    predicate = (col("zoned") > datetime(2024, 1, 1, tzinfo=TOKYO)) & (col("id") < 0)
    for frame in (NATIVE, sales.lazy()):
        with pytest.raises(pl.exceptions.PolarsError, match="Asia/Tokyo"):
            frame.filter(predicate).collect()


def test_only_the_columns_of_the_query_are_read(sales):
    def bytes_read(expression):
        same_frame(sales, lambda frame: frame.select(expression))
        return sales.last_profile["bytes_scanned"]

    assert 0 < bytes_read(col("id").sum()) < bytes_read(col("note").max()) / 5
    assert bytes_read(pl.len()) == 0
    assert sales.last_profile["partitions_from_statistics"] == SALES_PARTITIONS


@pytest.mark.parametrize(
    ("predicate", "rows"),
    [
        ((col("code") == "c007") & (col("tag") == b"\xff\x00\x07"), 1),
        ((col("code") == "c007") & (col("code") == "c008"), 0),
        ((col("code") == "c007") | (col("id") == 9), 2),
        (col("code").is_in(["c007", None], nulls_equal=True), 2),
        (col("code") != "c007", SALES_ROWS - 2),
    ],
    ids=str,
)
def test_a_column_that_the_filter_holds_to_one_string_has_its_values(sales, predicate, rows):
    for names in (["code"], ["tag", "id", "code"]):
        assert len(same_frame(sales, lambda f, n=names: f.filter(predicate).select(n))) == rows


def test_a_limit_stops_the_scan(sales):
    sales.lazy().collect()
    whole = sales.last_profile["bytes_scanned"]
    assert len(same_frame(sales, lambda frame: frame.head(3))) == 3
    assert sales.last_profile["bytes_scanned"] < whole / 2


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        (lambda f: f, SALES_ROWS),
        (lambda f: f.head(150).filter(col("id") >= 140), 10),
        (lambda f: f.filter(col("id") >= 140).head(150), 150),
        (lambda f: f.filter(col("id") < 0), 0),
        (lambda f: f.head(0), 0),
        (lambda f: f.slice(250, 3), 3),
        (lambda f: f.tail(3), 3),
        (lambda f: f.head(7).select(pl.len()), 1),
        (lambda f: f.filter(col("id") > 123).select(pl.len()), 1),
        (lambda f: f.with_row_index().filter(col("id") > 990), 9),
        (lambda f: f.select("code", "id").top_k(3, by="id").sort("id"), 3),
        (lambda f: pl.concat([f.filter(col("id") < 2), f.filter(col("id") > 997)]), 4),
        (lambda f: f.filter(col("id") < 3).join(f, on="small").sort("id", "id_right"), 30),
    ],
)
def test_limits_counts_joins_and_two_scans_in_one_query(sales, query, rows):
    assert len(same_frame(sales, query)) == rows


def test_two_versions_of_a_table_are_not_taken_for_one(db):
    db.sql("CREATE TABLE t AS SELECT 1 AS n")
    before = db.table("t").lazy()
    db.sql("UPDATE t SET n = 2")
    assert pl.concat([before, db.table("t").lazy()]).collect()["n"].to_list() == [1, 2]


def test_every_type_and_value_arrives(db):
    db.load("edges", edge_rows())
    frame, native = db.table("edges").lazy(), pl.DataFrame(edge_rows())
    assert frame.collect_schema() == native.schema
    assert_frame_equal(frame.collect(), native, check_exact=True)
    found = frame.filter(col("float32") == TWICE_ROUNDED).collect()
    assert set(found["float32"]) == {TWICE_ROUNDED}


def test_odd_column_names(db):
    db.load("odd", odd_rows())
    frame = db.table("odd").lazy()
    assert frame.collect_schema().names() == ODD_NAMES
    for number in range(len(ODD_NAMES)):
        found = frame.filter(pl.nth(number) > 99).select(pl.nth(number)).collect()
        assert found.rows() == [(number + 100,)]
    assert frame.filter(pl.nth(0) > 99).select(pl.len()).collect().item() == 1


def test_odd_names_beside_a_column_that_is_held_to_one_string(db):
    native = pl.DataFrame({"^a.*$": ["x", "y"], "*": [1, 2], "ab": [3, 4]})
    db.load("odd", native)
    found = db.table("odd").lazy().filter(pl.nth(0) == "y").collect()
    assert (found.columns, found.rows()) == (native.columns, [("y", 2, 4)])
