"""Selective filters and sums on TPC-H's lineitem, each in DuckDB's SQL and as a Polars query."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import polars as pl

ORDER_KEYS_PER_SCALE = 6_000_000


@dataclass(frozen=True)
class HostQuery:
    name: str
    sql: str
    polars: Callable[[pl.LazyFrame], pl.LazyFrame]


def _price_where(name: str, condition: str, predicate: pl.Expr) -> HostQuery:
    return HostQuery(
        name,
        f"SELECT SUM(l_extendedprice) FROM lineitem WHERE {condition}",
        lambda frame: frame.filter(predicate).select(pl.col("l_extendedprice").sum()),
    )


def _q6() -> HostQuery:
    return HostQuery(
        "unsorted/Q6",
        "SELECT SUM(l_extendedprice * l_discount) FROM lineitem "
        "WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01' "
        "AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24",
        lambda frame: frame.filter(
            pl.col("l_shipdate").is_between(date(1994, 1, 1), date(1995, 1, 1), closed="left"),
            pl.col("l_discount").is_between(Decimal("0.05"), Decimal("0.07")),
            pl.col("l_quantity") < 24,
        ).select((pl.col("l_extendedprice") * pl.col("l_discount")).sum()),
    )


def _month_by_mode() -> HostQuery:
    return HostQuery(
        "unsorted/a month, by mode",
        "SELECT l_shipmode, SUM(l_extendedprice) FROM lineitem WHERE l_shipdate "
        "BETWEEN DATE '1995-03-01' AND DATE '1995-03-31' GROUP BY l_shipmode ORDER BY l_shipmode",
        lambda frame: (
            frame.filter(pl.col("l_shipdate").is_between(date(1995, 3, 1), date(1995, 3, 31)))
            .group_by("l_shipmode")
            .agg(pl.col("l_extendedprice").sum())
            .sort("l_shipmode")
        ),
    )


def host_queries(scale: float) -> list[HostQuery]:
    """The rows are in the order of l_orderkey, so both sides can prune by it, and by no other."""

    def keys(name: str, share: float) -> HostQuery:
        first, last = (int(ORDER_KEYS_PER_SCALE * scale * end) for end in (0.4, 0.4 + share))
        between = pl.col("l_orderkey").is_between(first, last)
        return _price_where(f"sorted/{name}", f"l_orderkey BETWEEN {first} AND {last}", between)

    part, suppliers = int(100_000 * scale), [int(n * 900 * scale) + 1 for n in range(10)]
    return [
        _q6(),
        _month_by_mode(),
        _price_where(
            "unsorted/two strings",
            "l_shipmode = 'AIR' AND l_shipinstruct = 'DELIVER IN PERSON'",
            (pl.col("l_shipmode") == "AIR") & (pl.col("l_shipinstruct") == "DELIVER IN PERSON"),
        ),
        _price_where("unsorted/one part", f"l_partkey = {part}", pl.col("l_partkey") == part),
        _price_where(
            "unsorted/ten suppliers",
            f"l_suppkey IN {tuple(suppliers)}",
            pl.col("l_suppkey").is_in(suppliers),
        ),
        _price_where(
            "unsorted/text search",
            "l_comment LIKE '%special requests%'",
            pl.col("l_comment").str.contains("special requests", literal=True),
        ),
        keys("10% of keys", 0.1),
        keys("1% of keys", 0.01),
        keys("0.01% of keys", 0.0001),
    ]
