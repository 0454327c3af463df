"""The Parquet file that every engine loads, and what a user would know of its columns."""

from dataclasses import dataclass
from pathlib import Path

LAYOUTS = ("unsorted", "sorted")


@dataclass(frozen=True)
class Column:
    name: str
    type: str  # As DuckDB spells it.
    has_nulls: bool
    bits: int | None  # Of the narrowest signed integer that holds an integer column.
    values: list[str] | None  # Of a string column that has few, in order.
    is_whole_seconds: bool  # Of a timestamp column.


@dataclass(frozen=True)
class Source:
    table: str
    parquet: Path
    rows: int
    columns: list[Column]
    order: tuple[str, ...]  # The columns that the file is sorted by, if any.
    is_order_selective: bool  # Whether that order spares most queries most of the rows.


def quoted(value: object) -> str:
    """As a string in SQL."""
    return "'" + str(value).replace("'", "''") + "'"
