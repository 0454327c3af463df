"""A table as a DuckDB relation: what is pushed down, and what DuckDB keeps."""

import sys

import duckdb
import pytest
from host_support import (
    ODD_NAMES,
    SALES_PARTITIONS,
    SALES_ROWS,
    edge_rows,
    load_sales,
    odd_rows,
    sales_rows,
)

import drumlin

IS_DUCKDB_1 = duckdb.__version__.startswith("1.")
needs_duckdb_2 = pytest.mark.skipif(IS_DUCKDB_1, reason="DuckDB 1 keeps this to itself")


@pytest.fixture(scope="module")
def sales():
    with drumlin.connect() as db:
        yield load_sales(db)


@pytest.fixture(scope="module")
def duck(sales):
    with duckdb.connect() as connection:
        connection.execute("SET TimeZone = 'Asia/Tokyo'")
        connection.from_arrow(sales_rows()).create("native")
        sales.to_duckdb(connection).create_view("hosted")
        yield connection


def same_rows(duck, sql, parameters=()):
    """Runs it on the table and on DuckDB's copy, each in place of `$t`."""
    expected = duck.execute(sql.replace("$t", "native"), parameters).fetchall()
    found = duck.execute(sql.replace("$t", "hosted"), parameters).fetchall()
    assert sorted(found) == sorted(expected)
    return found


@pytest.mark.parametrize(
    ("condition", "partitions"),
    [
        ("id = 250", 1),
        ("id BETWEEN 150 AND 349", 3),
        ("id < 100 OR id >= 900", 2),
        ("id IN (1, 5, 777)", 2),
        ("id >= 300 AND small < 45", 2),
        ("id + 1 > 900", 1),
        ("id < 200 AND note LIKE '%ab%'", 2),
        ("weight > 89.95", 2),
        ("weight <= -0.0", 1),
        ("ratio < 0.1", 1),
        ("day = '2024-05-03'", 1),
        ("clock >= TIME '15:00'", 1),
        ("sold::DATE = '2024-05-03'", 1),
        ("zoned <= '2024-08-09 20:59:59'", 1),
        ("zoned <= '2024-08-09 21:00:00'", 2),
        ("code >= 'c900'", 1),
        ("tag = '\\xFF\\x00\\x07'::BLOB", 1),
        pytest.param("price BETWEEN 0.05 AND 0.07", 1, marks=needs_duckdb_2),
        pytest.param("code IS NULL", 1, marks=needs_duckdb_2),
        pytest.param("id = 5 OR small = 99", 2, marks=needs_duckdb_2),
        pytest.param("NOT (id >= 100 OR code IS NULL)", 1, marks=needs_duckdb_2),
        pytest.param("YEAR(day) = 2027", 1, marks=needs_duckdb_2),
    ],
)
def test_a_filter_prunes(duck, sales, condition, partitions):
    assert same_rows(duck, f"SELECT id FROM $t WHERE {condition}")
    assert sales.last_profile["partitions_scanned"] == partitions


@pytest.mark.parametrize(
    "condition",
    [
        "id % 7 = 0",
        "id > small",
        "code LIKE '%07'",
        "code LIKE 'c1%'",
        "code = 'C007' COLLATE NOCASE",
        "weight = 'NaN'",
        "ratio > 0.1::DOUBLE",
        "price > 1.234",
        "small < 1000",
        "id IN (1, 2, NULL)",
        "sold_ns > '2024-05-01 12:00:00.000000001'",
        "day < 'infinity'",
        "id = (SELECT MAX(id) FROM $t)",
    ],
)
def test_other_filters_are_applied_all_the_same(duck, condition):
    assert same_rows(duck, f"SELECT id FROM $t WHERE {condition}")


def test_each_run_of_a_prepared_statement_has_its_own_filter(duck, sales):
    for key in (5, 950):
        assert same_rows(duck, "SELECT id FROM $t WHERE id = ?", [key]) == [(key,)]
        assert sales.last_profile["partitions_scanned"] == 1


@needs_duckdb_2
def test_long_lists_and_chains(duck):
    keys = range(0, 4000, 2)
    assert len(same_rows(duck, f"SELECT id FROM $t WHERE id IN {tuple(keys)}")) == SALES_ROWS // 2
    chain = " OR ".join(f"(id = {key} AND small >= 0)" for key in keys[:300])
    assert len(same_rows(duck, f"SELECT id FROM $t WHERE {chain}")) == 300


def test_only_the_columns_of_the_query_are_read(duck, sales):
    def bytes_read(select):
        same_rows(duck, f"SELECT {select} FROM $t")
        return sales.last_profile["bytes_scanned"]

    assert 0 < bytes_read("SUM(id)") < bytes_read("MAX(note)") / 5
    assert bytes_read("COUNT(*)") == 0
    assert sales.last_profile["partitions_from_statistics"] == SALES_PARTITIONS


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT COUNT(*) FROM $t WHERE id > 123",
        "SELECT COUNT(*) FROM $t WHERE id > 5000",
        "SELECT 1 FROM $t LIMIT 3",
        "SELECT id FROM $t LIMIT 3 OFFSET 250",
        "SELECT id, code FROM $t WHERE id > 10 ORDER BY weight DESC LIMIT 3",
        "SELECT a.id, b.id FROM $t a JOIN $t b ON a.id = b.small WHERE a.id < 3 AND b.id > 10",
        "SELECT id FROM $t JOIN (VALUES (7), (400), (NULL)) AS v(id) USING (id)",
        "SELECT id FROM $t WHERE day IN (SELECT day FROM native WHERE id IN (1, 800))",
        "SELECT id FROM $t WHERE id < 2 UNION ALL SELECT small FROM $t WHERE id > 997",
    ],
)
def test_counts_limits_joins_and_two_scans_in_one_query(duck, sql):
    assert same_rows(duck, sql)


def test_without_the_optimizer_every_column_is_asked_for(sales):
    duck = duckdb.connect()
    duck.execute("PRAGMA disable_optimizer")
    assert sales.to_duckdb(duck).filter("id = 7").select("code").fetchall() == [("c007",)]


def test_a_default_collation_holds(sales):
    duck = duckdb.connect(config={"default_collation": "nocase"})
    assert sales.to_duckdb(duck).filter("code = 'C007'").select("id").fetchall() == [(7,)]


def test_every_type_and_value_arrives(db):
    db.load("edges", edge_rows())
    duck = duckdb.connect()
    hosted, native = db.table("edges").to_duckdb(duck), duck.from_arrow(edge_rows())
    assert (hosted.columns, hosted.types) == (native.columns, native.types)
    assert hosted.count("*").fetchall() == [(len(edge_rows()),)]
    assert hosted.except_(native).count("*").fetchall() == [(0,)]


def test_odd_column_names(db):
    db.load("odd", odd_rows())
    relation = db.table("odd").to_duckdb(duckdb.connect())
    assert relation.columns == ODD_NAMES
    for number, name in enumerate(ODD_NAMES):
        quoted = '"' + name.replace('"', '""') + '"'
        assert relation.filter(f"{quoted} > 99").select(quoted).fetchall() == [(number + 100,)]


def test_drumlins_own_connection_is_refused(sales, db):
    with pytest.raises(TypeError, match=r"DuckDB connection, not drumlin\..*Connection"):
        sales.to_duckdb(db)


@needs_duckdb_2
def test_a_duckdb_with_another_protocol_gets_every_row_and_a_warning(sales, monkeypatch):
    monkeypatch.setitem(sys.modules, "drumlin.hosts.duckdb2", None)
    with pytest.warns(RuntimeWarning, match="whole table"):
        relation = sales.to_duckdb(duckdb.connect())
    assert relation.filter("id = 7").select("code").fetchall() == [("c007",)]


@needs_duckdb_2
def test_a_term_of_an_unknown_form_is_refused(sales):
    from duckdb._sources.nodes import Binary, Col, Lit, Unary

    from drumlin.hosts.duckdb2 import Source
    from drumlin.hosts.feed import Feed

    accepts = Source(Feed(sales)).accepts
    known = Binary("=", Col(("id",)), Lit(1, "BIGINT"))
    assert accepts(known)
    for unknown in [
        Binary("LIKE", Col(("code",)), Lit("c%", "VARCHAR")),
        Binary("=", Col(("id",)), Lit(1.5, "DOUBLE")),
        Binary("=", Col(("id",)), Col(("small",))),
        Binary("=", Col(("sold_ns",)), Lit(1, "TIMESTAMP_NS")),
    ]:
        assert not accepts(unknown)
        assert not accepts(Unary("NOT", Binary("AND", known, unknown)))
