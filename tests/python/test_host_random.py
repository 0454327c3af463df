"""Random filters give the rows that each host finds in its own copy of a table of edge values."""

import math
import operator
import random
import re
from decimal import Decimal

import duckdb
import polars as pl
import pyarrow as pa
import pytest
from host_support import EDGE_PARTITION_ROWS, EDGES, edge_rows

import drumlin

FILTERS = 250
FAMILIES = {
    "number": [name for name in EDGES if name.startswith(("int", "decimal", "float"))],
    "instant": [name for name in EDGES if name.startswith(("day", "naive", "zoned"))],
    "time": ["time_us", "time_ns"],
}
COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@pytest.fixture(scope="module")
def table():
    with drumlin.connect() as db:
        db.load("edges", edge_rows(), partition_rows=EDGE_PARTITION_ROWS)
        yield db.table("edges")


def relative(chance, name):
    """Mostly the column itself, and otherwise one whose type the host must convert."""
    family = next((names for names in FAMILIES.values() if name in names), [name])
    return name if chance.random() < 0.65 else chance.choice(family)


def was_pruned(table):
    profile = table.last_profile
    return profile is not None and profile["partitions_scanned"] < profile["partitions_total"]


class SqlFilters:
    def __init__(self, chance, duck):
        self.chance = chance
        self.types = {row[0]: row[1] for row in duck.sql("DESCRIBE native").fetchall()}
        self.texts = {name: self.texts_of(duck, name) for name in EDGES}

    @staticmethod
    def texts_of(duck, name):
        # DuckDB cannot print the furthest timestamps.
        select = f"SELECT DISTINCT TRY({name}::VARCHAR) AS t FROM native ORDER BY t"
        return [text for (text,) in duck.sql(select).fetchall() if text is not None]

    def constant(self, name):
        chance, other = self.chance, relative(self.chance, name)
        text = chance.choice(self.texts[other])
        if chance.random() < 0.03:
            return "NULL"
        if name in FAMILIES["number"] and text[-1].isdigit() and chance.random() < 0.3:
            return text
        quoted = "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"
        return f"CAST({quoted} AS {self.types[other]})"

    def term(self):
        chance = self.chance
        name, negation = chance.choice(list(EDGES)), chance.choice(["", "NOT"])
        constants = [self.constant(name) for _ in range(4)]
        sign = chance.choice(list(COMPARISONS))
        forms = [
            *[f"{name} {sign} {constants[0]}"] * 4,
            f"{constants[0]} {sign} {name}",
            f"{name} {sign} {relative(chance, name)}",
            f"{name} IS {negation} NULL",
            f"{name} IS {negation} DISTINCT FROM {constants[0]}",
            f"{name} {negation} BETWEEN {constants[0]} AND {constants[1]}",
            *[f"{name} {negation} IN ({', '.join(constants[: chance.randint(1, 4)])})"] * 2,
        ]
        if name == "text":
            forms += [f"text {negation} LIKE '{like}'" for like in ("a%", "%a", "é%", "%\\%")]
        return chance.choice(forms)

    def filter(self, depth):
        if depth == 0:
            return self.term()
        parts = [self.filter(self.chance.randrange(depth)) for _ in range(2)]
        joined = self.chance.choice([" AND ", " OR "]).join(f"({part})" for part in parts)
        return f"NOT ({joined})" if self.chance.random() < 0.3 else joined


@pytest.mark.parametrize(("seed", "zone"), [(1, "UTC"), (2, "America/New_York")])
def test_duckdb_finds_the_rows_that_it_finds_in_its_own_table(table, seed, zone):
    chance, duck = random.Random(seed), duckdb.connect(config={"threads": 1})
    duck.execute(f"SET TimeZone = '{zone}'")
    duck.from_arrow(edge_rows()).create("native")
    table.to_duckdb(duck).create_view("hosted")
    filters = SqlFilters(chance, duck)
    compared = pruned = 0
    for _ in range(FILTERS):
        condition = filters.filter(chance.choice([0, 0, 1, 2]))
        select = f"SELECT {chance.choice(['id', 'id', 'COUNT(*)'])} FROM {{}} WHERE "
        try:
            # Whether a value that a cast refuses is ever reached depends on statistics.
            duck.execute(f"SELECT {condition} FROM native").fetchall()
        except duckdb.Error:
            continue
        expected = duck.execute(select.format("native") + condition).fetchall()
        try:
            found = duck.execute(select.format("hosted") + condition).fetchall()
        except duckdb.Error as error:
            if duckdb.__version__.startswith("1.") and re.search("TIME_NS|<= 'NaN'", str(error)):
                continue
            raise
        assert sorted(found) == sorted(expected), condition
        compared += 1
        pruned += was_pruned(table)
    assert compared > FILTERS * 0.6
    assert pruned > FILTERS * 0.15


class PolarsFilters:
    def __init__(self, chance, native):
        self.chance = chance
        self.schema = native.schema
        self.values = {
            name: pl.Series(pa.array(values, kind)) for name, (kind, values) in EDGES.items()
        }

    def constant(self, name):
        chance, other = self.chance, relative(self.chance, name)
        values = self.values[other]
        row = chance.randrange(len(values))
        if values.dtype.is_temporal():
            return pl.lit(values.to_physical()[row], values.dtype)
        if chance.random() < 0.03:
            return pl.lit(None, values.dtype)
        value = values[row]
        if isinstance(value, Decimal) and chance.random() < 0.3:
            return pl.lit(float(value))
        return pl.lit(value, values.dtype if chance.random() < 0.5 else None)

    def operand(self, name):
        """It comes with the name of a column of its type."""
        chance, column = self.chance, pl.col(name)
        if chance.random() < 0.7:
            return column, name
        if name in FAMILIES["instant"] and chance.random() < 0.5:
            if name.startswith("zoned") and chance.random() < 0.5:
                column = column.dt.convert_time_zone("America/New_York")
            return chance.choice([(column.dt.date(), "day"), (column.dt.year(), "year")])
        other = relative(chance, relative(chance, relative(chance, name)))
        mode = chance.choice([{"strict": False}, {"wrap_numerical": True}])
        return column.cast(self.schema[other], **mode), other

    def term(self):
        chance = self.chance
        column, name = self.operand(chance.choice(list(EDGES)))
        compare = chance.choice(list(COMPARISONS.values()))
        if name == "year":
            years = chance.sample([-5, 0, 1, 1969, 1970, 2023, 2023.5, 2024, 9999, 10_000], 2)
            return chance.choice([compare(column, years[0]), column.is_in(list(map(int, years)))])
        first, second = self.constant(name), self.constant(name)
        listed = self.values[relative(chance, name)].extend_constant(None, 1)
        listed = listed.gather([chance.randrange(len(listed)) for _ in range(chance.randrange(4))])
        forms = [
            *[compare(column, first)] * 4,
            compare(first, column),
            compare(column, pl.col(relative(chance, name))),
            chance.choice([column.is_null(), column.is_not_null()]),
            chance.choice([column.eq_missing, column.ne_missing])(first),
            column.eq_missing(pl.col(relative(chance, name))),
            column.is_between(first, second, chance.choice(["both", "left", "right", "none"])),
            *[column.is_in(listed.implode(), nulls_equal=chance.random() < 0.5)] * 2,
        ]
        if name.startswith("float"):
            forms += [column.is_nan(), column.is_not_nan(), column.is_finite()]
            forms += [column.is_infinite(), column.is_in([0.0, math.nan])]
        if name in ("text", "bytes"):
            space = column.str if name == "text" else column.bin
            forms += [space.starts_with(first), space.ends_with(first)] * 3
        if name == "text":
            pattern = chance.choice(["a", "^a", "a$", "^a$", "a.c", "", "é|b", "(?i)a", "%"])
            forms += [column.str.contains(pattern), column.str.contains(first, literal=True)] * 4
        if name == "bytes":
            forms += [column.bin.contains(first)] * 3
        if name == "flag":
            forms += [column] * 3
        return chance.choice(forms)

    def filter(self, depth):
        chance = self.chance
        if depth == 0:
            whole = self.term()
        else:
            a, b = (self.filter(chance.randrange(depth)) for _ in range(2))
            forms = [a & b, a & b, a | b, a | b, a ^ b, pl.when(a).then(b)]
            whole = chance.choice([*forms, pl.when(a).then(b).otherwise(self.term())])
        if chance.random() < 0.1:
            whole = whole.fill_null(chance.random() < 0.5)
        return ~whole if chance.random() < 0.3 else whole


@pytest.mark.parametrize(("seed", "engine"), [(1, "in-memory"), (2, "streaming")])
def test_polars_finds_the_rows_that_it_finds_in_its_own_frame(table, seed, engine):
    chance, native, hosted = random.Random(seed), pl.DataFrame(edge_rows()), table.lazy()
    filters = PolarsFilters(chance, native)
    compared = pruned = 0
    for _ in range(FILTERS):
        predicate = filters.filter(chance.choice([0, 0, 1, 2]))
        try:
            expected = native.lazy().filter(predicate).select("id").collect(engine=engine)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            continue
        found = hosted.filter(predicate).select("id").collect(engine=engine)
        assert found["id"].to_list() == expected["id"].to_list(), predicate.meta.serialize(
            format="json"
        )
        compared += 1
        pruned += was_pruned(table)
    assert compared > FILTERS * 0.6
    assert pruned > FILTERS * 0.25
